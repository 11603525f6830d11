"""Labels: the label image, polygons from a GIS, and the reviews of alerts."""
