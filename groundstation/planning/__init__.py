"""Flight planning: from an area and the smallest item wanted, to routes for the pilot to review."""
