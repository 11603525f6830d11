"""From a link's address to a port that carries whole packets."""

from wrackline.link.settings import LinkSettings
from wrackline.link.transports.ports import Port, SerialPort, UdpPort
from wrackline.link.transports.reopening import ReopeningPort
from wrackline.link.transports.slip import SlipPort


def channel(settings: LinkSettings, on_board: bool) -> ReopeningPort:
    """Not yet open. Over UDP the ground listens and the drone calls."""
    transport, _, address = settings.address.partition(":")

    def open_port() -> Port:
        if transport == "udp":
            return UdpPort(address, listen=not on_board)
        if transport == "serial":
            return SlipPort(SerialPort(address, settings.baud))
        from wrackline.link.mavlink import TunnelPort  # its message definitions take a while to load

        return TunnelPort(address, settings, on_board)

    return ReopeningPort(settings.address, open_port)
