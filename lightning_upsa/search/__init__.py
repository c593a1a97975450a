"""The batched search over words: edits, acceptance rules and strategies."""
