"""All that needs Lightning: training, the one DataModule, the Searcher, and work on many devices."""
