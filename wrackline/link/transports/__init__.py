"""What carries sealed packets: UDP, a serial radio, or MAVLink."""
