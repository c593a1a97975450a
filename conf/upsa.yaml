# Recipe: UPSA with the published weights, and the sweep, length limit and fixed first word of its authors' code. That
# skips a tenth of its 100 steps. 600 whitened dimensions stand in for their GloVe vectors.
task: paraphrase
method: upsa
vectors: {size: 600, whiten: true}
objective: {fluency: 1, keywords: 8, sentence: 1, diversity: 1, keyword_share: 1, noun_keywords: false, idf: false}
edits: {insert: 1, replace: 1, delete: 1, top_k: 50, common_words: null, positions: sweep, keep_first: true, max_words: 14}
search: {steps: 90, temperature: 0.03, chains: 1, result: last, by_sentence: false, rescore: 3, margin: 3}
guide: {mix: sum}
