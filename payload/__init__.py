"""The software on the drone."""
