"""Sentences as tensors: sources, search states, candidates and their randomness."""
