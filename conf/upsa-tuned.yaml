# Recipe: the same method, tuned on Quora's validation pairs.
# Whitened vectors, idf and heavier similarity terms keep a content word from drifting to a merely related one.
# Diversity, temperature and insertions are lower, since most further changes cost more BLEU than they save in self-BLEU.
# The shortlist comes from the commonest words, and fewer candidates are scored in full, for speed.
task: paraphrase
method: upsa
vectors: {whiten: true}
objective: {fluency: 1, keywords: 16, sentence: 30, diversity: 0.5, keyword_share: 0.5, idf: true}
edits: {insert: 0.3, replace: 1, delete: 1, top_k: 50, common_words: 4096, positions: uniform, keep_first: false}
search: {steps: 100, temperature: 0.01, chains: 1, result: last, by_sentence: false, rescore: 2, margin: 2, int8: true}
guide: {mix: product}
