"""Drivers for the cameras and the navigation sources."""
