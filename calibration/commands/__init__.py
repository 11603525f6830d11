"""The calibration commands."""
