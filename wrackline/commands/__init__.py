"""The core's commands, and the options that every package's commands share."""
