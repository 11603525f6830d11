"""Tells which sightings on different passes are the same item."""
