"""What the loop makes of the cameras: exposure, the light, and a picture and colour for each item."""
