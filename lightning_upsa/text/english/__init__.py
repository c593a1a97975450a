"""What is known about English without a corpus: rewrites that are safe, and rules that tell when another one is."""
