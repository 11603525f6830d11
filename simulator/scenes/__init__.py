"""The simulated world, with its own spectra and forward geometry."""
