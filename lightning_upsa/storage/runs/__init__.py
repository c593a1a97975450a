"""The run directory, and what is stored in it."""
