# From the paper's text towards its authors' code, a change at a time. Run it from the repository's root.
as the paper: &paper
  {objective.noun_keywords: false, edits.max_words: null, edits.keep_first: false, vectors: {size: 128, whiten: false}}
their shortlist: {<<: *paper, method: experiments.authors.with_history, edits.top_k: 56}
their keywords: &keywords {<<: *paper, objective.noun_keywords: true}
and their length limit: &limit {<<: *keywords, edits.max_words: 14}
and a fixed first word: &first {<<: *limit, edits.keep_first: true}
and no word added at the end: {<<: *first, method: experiments.authors.closed_end}
upsa: {}
