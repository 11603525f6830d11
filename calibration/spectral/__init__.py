"""Measuring which wavelength each pixel sees."""
