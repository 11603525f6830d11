"""Survey files for GIS, spreadsheets, handheld GPS and people."""
