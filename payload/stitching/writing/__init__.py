"""The files that stitching makes."""
