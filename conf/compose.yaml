# Recipe: a sentence around keywords. docs/tasks.md explains it.
recipe: compose
objective: {per_word: false}
edits: {insert: 1, replace: 1, delete: 1, common_words: 4096}
search: {rule: sampling, temperature: 1, steps: 200, chains: 2, result: best, margin: null}
guide: {mix: product}
if_pretrained:
  search: {steps: 60, chains: 1}
