"""What the loop makes of navigation: take-offs and landings, the ground level, and the time and pose of a line."""
