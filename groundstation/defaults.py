"""Names and places that the commands' help shows, kept apart from the code that is slow to load."""

from pathlib import Path

HOME = Path("~/wrackline")  # where `wrackline init` writes too
STORE = HOME / "station.sqlite"
KEY = HOME / "link.key"
PORT = 8642

FORMAT_FILES = {
    "report": "report.html",
    "summary": "survey.json",
    "geojson": "items.geojson",
    "gpkg": "survey.gpkg",
    "csv": "items.csv",
    "kml": "items.kml",
    "gpx": "route.gpx",
    "density": "density.geojson",
    "reviews": "reviews.json",
}
