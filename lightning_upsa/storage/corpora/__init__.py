"""Load corpora and benchmarks from a file, the hub or the bundled sample."""
