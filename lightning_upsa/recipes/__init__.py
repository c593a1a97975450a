"""One file a method: its objective, its edits and its acceptance rule."""
