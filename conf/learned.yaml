# Recipe: a writer learned from the corpus, and a choice by consensus. recipes/learned.py explains it.
recipe: learned
search: {steps: 0, chains: 1, by_sentence: true}
consensus: {caution: 0.3}
