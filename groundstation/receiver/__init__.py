"""The ground's end of the link."""

from groundstation.receiver.receiver import Receiver

__all__ = ["Receiver"]
