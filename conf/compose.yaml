# Recipe: a sentence around keywords. Its word search anneals, since sampling gave twice the perplexity on validation rows.
task: compose
method: writer
objective: {per_word: false}
edits: {insert: 1, replace: 1, delete: 1, common_words: 4096}
search: {rule: annealing, temperature: 3, steps: 200, chains: 2, result: best, margin: null}
guide: {mix: product}
if_pretrained:
  compose: {words: 5, reward: 5.5}
  search: {temperature: 2, steps: 60, chains: 1}
