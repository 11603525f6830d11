"""The survey report: one HTML file with maps, tables and pictures."""
