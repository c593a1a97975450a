"""Split text into sentences and words, and turn rewritten words back into text."""
