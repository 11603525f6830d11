"""What the board, the ground station and the analyst's tools share."""
