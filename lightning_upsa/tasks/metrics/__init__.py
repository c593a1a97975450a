"""Scores for outputs and trajectories, as plain functions."""
