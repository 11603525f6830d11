"""A picture and a colour for each item, from the RGB camera: in flight, and after detecting again."""
