"""The trained models, as LightningModules, and their adapters for the search."""
