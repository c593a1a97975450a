# Recipe: UPSA with the published weights.
task: paraphrase
method: upsa
vectors: {whiten: false}
objective: {fluency: 1, keywords: 8, sentence: 1, diversity: 1, keyword_share: 0.5, idf: false}
edits: {insert: 1, replace: 1, delete: 1, top_k: 50, common_words: null, positions: uniform, keep_first: false}
search: {steps: 100, temperature: 0.03, chains: 1, result: last, by_sentence: false, rescore: 3, margin: 3}
guide: {mix: sum}
