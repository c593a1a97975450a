# Recipe: the default. docs/engineer.md explains it.
# The settings are the word search's, which edits by a corpus's phrases. They were tuned on Quora.
task: paraphrase
method: writer
vectors: {whiten: true}
objective: {fluency: 1.5, keywords: 0, sentence: 0, diversity: 0, keyword_share: 0.5, per_word: false}
edits: {insert: 0, replace: 0, delete: 0, top_k: 24, common_words: 4096, positions: uniform, keep_first: false}
search: {steps: 8, temperature: 0.5, chains: 1, result: best, by_sentence: true, rescore: 6, margin: null, batch_size: 192}
guide: {mix: product}
if_pretrained:
  search: {rescore: 2, margin: 1}
