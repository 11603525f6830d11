"""The operator's web page: its routes, and what they tell it."""
