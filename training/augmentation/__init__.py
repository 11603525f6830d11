"""Physical augmentation: library spectra as they would look outdoors, through cameras that we have never met."""
