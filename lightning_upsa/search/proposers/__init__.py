"""Proposers, which offer whole sentences to the pipeline."""
