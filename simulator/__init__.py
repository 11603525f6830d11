"""Simulated scenes and devices, and the demo."""
