"""Searching a whole recording, and the files that come of it."""
