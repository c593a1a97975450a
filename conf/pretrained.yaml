# Models: those used with no run. docs/pretrained.md gives the reasons.
models:
  fluency: distilbert/distilgpt2
  proposals: distilbert/distilroberta-base
  similarity: sentence-transformers/all-MiniLM-L6-v2
vectors: {source: "hub:sentence-transformers/all-MiniLM-L6-v2"}
