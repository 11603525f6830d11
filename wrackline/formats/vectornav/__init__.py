"""The VectorNav serial protocol, shared by the VN-100, 200, 300 and 310: binary packets and ASCII sentences."""

from wrackline.formats.vectornav.captures import describe_capture, read_capture
from wrackline.formats.vectornav.packets import Packet, encode_packet
from wrackline.formats.vectornav.sentences import Sentence, encode_sentence
from wrackline.formats.vectornav.stream import Parser

__all__ = ["Packet", "Parser", "Sentence", "describe_capture", "encode_packet", "encode_sentence", "read_capture"]
