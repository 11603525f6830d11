"""The files that wrackline reads and writes."""
