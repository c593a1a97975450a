"""Files, corpora, the run directory and the DataModule."""
