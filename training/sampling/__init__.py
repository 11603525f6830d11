"""From labelled cubes, flights and spectral libraries to rows of spectra."""
