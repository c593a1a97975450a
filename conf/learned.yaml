# Recipe: a writer learned from the corpus, and a choice by consensus. search/methods/learned.py explains it.
task: paraphrase
method: learned
search: {steps: 0, chains: 1, by_sentence: true}
consensus: {caution: 0.3}
