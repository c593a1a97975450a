"""The batched local search: edits, acceptance rules, the loop and its Lightning driver."""
