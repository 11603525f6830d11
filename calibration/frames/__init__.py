"""Measuring the sensor itself: dark level, flat field, bad pixels, focus, and the field check."""
