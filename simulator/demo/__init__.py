"""A simulated survey through the real loop, link and ground station."""
