"""Builds and validates the starter models: `python -m training.starters DATA`."""
