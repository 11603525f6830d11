"""Procedures that make or check a sensor profile."""
