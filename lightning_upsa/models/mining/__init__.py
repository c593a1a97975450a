"""What unpaired sentences say about each other: who is near whom, and the phrase edits that lie between them."""
