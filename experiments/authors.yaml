# From the paper's text towards its authors' code, a change at a time. Run it from the repository's root.
as the paper: &paper
  objective.keyword_share: 0.5
  edits: {max_words: null, keep_first: false, positions: uniform}
  search.steps: 100
  vectors: {size: 128, whiten: false}
their shortlist: {<<: *paper, method: experiments.authors.with_history, edits.top_k: 56}
nouns as keywords: &keywords {<<: *paper, objective.noun_keywords: true}
and their length limit: &limit {<<: *keywords, edits: {max_words: 14, keep_first: false, positions: uniform}}
and a fixed first word: &first {<<: *limit, edits: {positions: uniform}}
and no word added at the end: {<<: *first, method: experiments.authors.closed_end}
upsa: {}
