"""The flight folder."""

from wrackline.formats.flights.manifest import Launch, Manifest
from wrackline.formats.flights.reader import Flight

__all__ = ["Flight", "Launch", "Manifest"]
