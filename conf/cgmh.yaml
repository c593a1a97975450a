# Recipe: CGMH, which paraphrases by sampling. It is UPSA's objective with no diversity term and no length norm.
task: paraphrase
method: cgmh
vectors: {whiten: true}
objective: {keywords: 8, sentence: 8, diversity: 0, idf: true, per_word: false}
edits: {common_words: 4096}
search: {temperature: 1, result: first}
guide: {mix: product}
