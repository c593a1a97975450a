"""Where corpora and benchmarks come from: a file, the hub or the bundled sample."""
