# On top of the config upsa: the search that the guides were measured on, with a sentence's first nouns as keywords.
objective: {keyword_share: 0.5, noun_keywords: true}
edits: {positions: uniform}
search: {steps: 100}
vectors: {size: 300}
