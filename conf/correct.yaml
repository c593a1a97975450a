# Recipe: minimal corrections. The settings are the word search's.
task: correct
method: writer
models: {fluency: distilbert/distilgpt2}  # with a run too: an LSTM makes as many errors as it mends
objective: {per_word: false}
edits: {top_k: 400}
search: {rule: hill-climbing, greedy: true, steps: 30, by_sentence: true, rescore: 400, margin: null}
guide: {mix: product}
if_pretrained:
  search: {rescore: 2, margin: 0}
