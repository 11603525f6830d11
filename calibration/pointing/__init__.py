"""Measuring where the cameras point."""
