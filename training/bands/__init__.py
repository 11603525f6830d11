"""Choosing bands, intervals, or filters for a cheaper multispectral camera."""
