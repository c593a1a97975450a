"""Score batches of candidates with a model, using caches that last for one search."""
