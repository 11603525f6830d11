"""Simulated devices, and peers that speak the real protocols to the real drivers."""
