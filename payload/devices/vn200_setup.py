"""Finds a VN-200's baud rate and sets up its output. Nothing is saved, so its stored settings stay as they were."""

import math
from collections.abc import Iterator

from payload.devices.clocks import TimeSource
from payload.devices.ports import Port
from payload.devices.settings import VN200_BAUDS, VN200_TICK_HZ, Vn200Settings
from wrackline.errors import DeviceError
from wrackline.formats.vectornav import Packet, Parser, Sentence, encode_sentence
from wrackline.formats.vectornav.packets import selection

OUTPUT_FIELDS = (
    *("time.startup_ns", "time.gps_ns", "time.since_sync_ns", "time.utc", "time.sync_count", "time.sync_out_count"),
    *("time.status", "attitude.yaw_pitch_roll", "attitude.quaternion", "attitude.yaw_pitch_roll_sd"),
    *("ins.status", "ins.lat_lon_height", "ins.velocity_ned", "ins.position_sd"),
)
MODEL, BAUD, ASCII_OUTPUT, SYNC_CONTROL, ANTENNA_OFFSET, BINARY_OUTPUT = 1, 5, 6, 32, 57, 75
SPARE_BINARY_OUTPUTS = (76, 77)
COUNT_PULSES, PULSE_ON_IMU_READY = 3, 2
PULSE_WIDTH_NS = 1_000_000
REPLY_TIMEOUT_S = 0.25  # a reply can queue behind a packet, which takes 0.14 s at 9600 baud
BAUD_SWITCH_S = 0.05
ATTEMPTS = 3
REFUSALS = {"too few values", "too many values", "bad value", "unknown register", "not allowed", "baud rate too low"}


class Vn200Setup:
    def __init__(self, port: Port, settings: Vn200Settings, clock: TimeSource) -> None:
        self._port = port
        self._settings = settings
        self._clock = clock

    def run(self) -> None:
        settings = self._settings
        baud = self._find_baud()
        model = "".join(self._ask("VNRRG", MODEL))
        if model.startswith("VN-1"):
            raise DeviceError(f"The {model} on {settings.port} has no GNSS, so it cannot place an alert.")
        # Whatever another program left on could fill the line. Port mask, divisor, groups:
        for register in (BINARY_OUTPUT, *SPARE_BINARY_OUTPUTS):
            self._ask("VNWRG", register, 0, 0, "00")
        self._set(ASCII_OUTPUT, 0)
        if baud != settings.baud:
            self._ask("VNWRG", BAUD, settings.baud)
            list(self._messages(BAUD_SWITCH_S))
            self._port.set_baud(settings.baud)
        skip = round(VN200_TICK_HZ / settings.trigger_hz) - 1 if settings.trigger_hz else 0
        pulse_mode = PULSE_ON_IMU_READY if settings.trigger_hz else 0
        self._set(SYNC_CONTROL, COUNT_PULSES, 0, 0, 0, pulse_mode, 1, skip, PULSE_WIDTH_NS, 0)
        if any(settings.antenna_offset_m):
            self._set(ANTENNA_OFFSET, *(f"{metres:.3f}" for metres in settings.antenna_offset_m))
        self._start_output()

    def _find_baud(self) -> int:
        # The wanted rate has a second turn, as noise sent at another rate may have swallowed a command.
        for baud in (*dict.fromkeys((self._settings.baud, *VN200_BAUDS)), self._settings.baud):
            self._port.set_baud(baud)
            self._port.send(b"\r\n")
            if self._try("VNASY", 0) is not None:
                return baud
        raise DeviceError(f"No VectorNav answers on {self._settings.port} at any baud rate.")

    def _start_output(self) -> None:
        """A device cannot say which of its two ports the cable is on, so each is tried."""
        groups, *words = selection(OUTPUT_FIELDS)
        divisor = round(VN200_TICK_HZ / self._settings.rate_hz)
        for port_mask in (1, 2):
            self._set(BINARY_OUTPUT, port_mask, divisor, f"{groups:02X}", *(f"{word:04X}" for word in words))
            self._ask("VNASY", 1)
            if any(isinstance(message, Packet) for message in self._messages(2 * REPLY_TIMEOUT_S)):
                return
        raise DeviceError(f"The VectorNav on {self._settings.port} accepts its settings but sends no packets.")

    def _set(self, register: int, *values: object) -> None:
        self._ask("VNWRG", register, *values)
        found = self._ask("VNRRG", register)[: len(values)]  # register 30 can make it append counters
        wanted = [str(value) for value in values]
        if _numbers(register, found) != _numbers(register, wanted):
            raise DeviceError(
                f"The VectorNav on {self._settings.port} holds {','.join(found)} in register {register}, "
                f"not {','.join(wanted)}."
            )

    def _ask(self, command: str, number: int, *values: object) -> list[str]:
        for _ in range(ATTEMPTS):
            if (reply := self._try(command, number, *values)) is not None:
                return reply
        raise DeviceError(f"The VectorNav on {self._settings.port} does not answer {command},{number}.")

    def _try(self, command: str, number: int, *values: object) -> list[str] | None:
        """The values in the reply to a command, or None if there is no reply."""
        self._port.send(encode_sentence(command, number if command == "VNASY" else f"{number:02}", *values))
        for message in self._messages(REPLY_TIMEOUT_S):
            if not isinstance(message, Sentence) or not message.words:
                continue
            if message.kind == command and message.words[0].isdigit() and int(message.words[0]) == number:
                return list(message.words[1:])
            if message.error in REFUSALS and command != "VNASY":
                raise DeviceError(f"The VectorNav on {self._settings.port} refuses register {number}: {message.error}.")
        return None

    def _messages(self, timeout_s: float) -> Iterator[Packet | Sentence]:
        parser = Parser()
        deadline_s = self._clock() + timeout_s
        while received := self._port.receive(deadline_s - self._clock()):
            yield from parser.feed(received)
            if self._clock() >= deadline_s:
                break
        yield from parser.finish()


def _numbers(register: int, words: list[str]) -> list[float]:
    """A reply may pad or sign a number differently. The field selection of an output register is hexadecimal."""
    try:
        return [
            int(word, 16) if register == BINARY_OUTPUT and index >= 2 else round(float(word), 3)
            for index, word in enumerate(words)
        ]
    except ValueError:
        return [math.nan]
