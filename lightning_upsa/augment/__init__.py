"""Grow a labelled data set: draft new rows, keep their annotations right, and choose among them."""
