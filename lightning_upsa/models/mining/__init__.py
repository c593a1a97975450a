"""Mine unpaired sentences for nearest neighbours, and for the phrase edits between them."""
