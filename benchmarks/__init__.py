"""Timings against peers, side by side in one run. `python -m benchmarks [NAME...]` runs them."""
