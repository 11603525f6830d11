"""From lines to maps: place each line on the ground, grid the samples, and write the rasters."""
