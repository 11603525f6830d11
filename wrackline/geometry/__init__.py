"""From poses and samples to places on the ground."""
