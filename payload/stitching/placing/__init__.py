"""Where each line lay on the ground: by navigation over a plane or a DEM, or by registering RGB pictures."""
