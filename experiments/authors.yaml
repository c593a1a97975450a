# What the code of UPSA's authors does and their paper leaves out. Run it from the repository's root.
as the paper: {objective.noun_keywords: false, edits.max_words: null}
their keywords: {objective.noun_keywords: true, edits.max_words: null}
their length limit: {objective.noun_keywords: false, edits.max_words: 14}
their shortlist: {objective.noun_keywords: false, edits.max_words: null, method: experiments.authors.with_history, edits.top_k: 56}
