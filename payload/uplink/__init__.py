"""The drone's end of the link."""
