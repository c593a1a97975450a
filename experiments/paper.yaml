# On top of the config upsa: the paper's text alone, without what its authors' code adds, and with smaller vectors.
objective: {keyword_share: 0.5}
edits: {max_words: null, keep_first: false, positions: uniform}
search: {steps: 100}
vectors: {size: 128, whiten: false}
