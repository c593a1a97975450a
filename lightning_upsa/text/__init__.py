"""From text to words and back."""
