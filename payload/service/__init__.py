"""`wrackline fly`: the onboard loop on real devices, as a service of the board."""
