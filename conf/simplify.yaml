# Recipe: plainer sentences. In the word search, a lower `remove` raises SARI, but by removing words that are needed.
task: simplify
method: writer
objective: {fluency: 0.5, idf: true, per_word: false}
search: {rule: hill-climbing, greedy: true, steps: 24, by_sentence: true, rescore: 50, margin: null}
guide: {mix: product}
if_pretrained:
  simplify: {remove: 1.03}
  search: {rescore: 3, margin: 0.3}
