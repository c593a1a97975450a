- id: upsa-check
  name: upsa correct --check
  description: List the mistakes of spelling and grammar in documents.
  entry: upsa correct --check
  language: python
  additional_dependencies: [".[documents]"]
  files: (?i)\.(md|markdown|mdx|html?|rst|tex|po|srt)$
  require_serial: true  # so that the models are loaded once
- id: upsa-correct
  name: upsa correct --in-place
  description: Correct the spelling and grammar of documents.
  entry: upsa correct --in-place
  language: python
  additional_dependencies: [".[documents]"]
  files: (?i)\.(md|markdown|mdx|html?|rst|tex|po|srt)$
  require_serial: true
