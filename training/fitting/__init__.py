"""Fitting models to labelled spectra."""
