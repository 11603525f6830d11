"""The operator's station: live map, reviews, exports and flight plans."""
