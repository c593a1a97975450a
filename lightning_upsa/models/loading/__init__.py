"""The models that a config names, loaded once and shared. Nothing here trains."""
