"""From spectra to pixel classes, items and alerts."""
