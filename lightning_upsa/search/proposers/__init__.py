"""What offers whole sentences to the pipeline."""
