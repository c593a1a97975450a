"""Rewrite sentences by local search, with no parallel data."""
