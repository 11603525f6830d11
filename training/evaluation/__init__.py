"""Scores models on what they never saw, and reports it."""
