"""A model as one search sees it: scores for batches of candidates, with caches that end with the search."""
