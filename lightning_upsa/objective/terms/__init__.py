"""The factors of an objective, one kind in each file."""
