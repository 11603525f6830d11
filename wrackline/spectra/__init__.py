"""From raw frames to spectra on the standard bands."""
