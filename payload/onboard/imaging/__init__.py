"""What the loop makes of the line camera's frames: their brightness, the exposure and the light."""
