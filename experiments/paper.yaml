# On top of the config upsa: the paper's text alone, without what its authors' code adds, and with smaller vectors.
objective: {noun_keywords: false}
edits: {max_words: null, keep_first: false}
vectors: {size: 128, whiten: false}
