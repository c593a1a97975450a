# Recipe: summaries. The settings are the word search's, which search/methods/summarize.py explains.
task: summarize
method: writer
data: {max_words: 400}
vectors: {whiten: true}
objective: {fluency: 1, sentence: 30, idf: true, per_word: false}
search: {rule: hill-climbing, temperature: 1, steps: 25, chains: 2, result: best, rescore: 6, margin: null}
guide: {mix: product}
if_pretrained:
  summarize: {exhaustive: 20}
  search: {steps: 20, chains: 1, rescore: 2}
