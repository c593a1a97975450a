# Models: those used with no run.
# No small language model was clearly best in experiments/models.py, and every threshold is tuned with this one.
# The other two were chosen for their size. MiniLM was trained on paraphrase pairs, Quora's among them.
models:
  fluency: distilbert/distilgpt2
  proposals: distilbert/distilroberta-base
  similarity: sentence-transformers/all-MiniLM-L6-v2
vectors: {source: "hub:sentence-transformers/all-MiniLM-L6-v2"}
