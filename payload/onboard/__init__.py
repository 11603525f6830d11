"""The onboard loop: devices in; flight folders, alerts and health out."""
