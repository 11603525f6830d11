"""A VN-200 as its serial port shows it: registers, commands, a baud rate, ASCII from the factory, binary on request."""

import math
import struct
from collections.abc import Callable
from typing import Any

from payload.devices.ports import BITS_PER_BYTE
from simulator.devices.vn200_solution import NO_ERRORS, PUBLISHED_ERRORS, InsErrors, Solution, Truth
from wrackline.formats.vectornav import Parser, Sentence, encode_packet, encode_sentence
from wrackline.formats.vectornav.packets import SYNC, selected_fields

__all__ = ["NO_ERRORS", "PUBLISHED_ERRORS", "InsErrors", "Truth", "Vn200Peer"]

TICK_HZ = 800
ASCII_PERIOD_S = 1 / 40
MAX_BACKLOG_S = 10.0  # what a host does not collect in this time is lost, as in a full serial buffer
MIDSUMMER_NOON_UNIX_S = 1_718_969_400.0  # 2024-06-21 11:30 UTC
FACTORY_REGISTERS = {
    1: "VN-200T-CR",
    5: "115200",
    6: "22",
    32: "3,0,0,0,0,1,0,100000000,0",
    57: "+0.000,+0.000,+0.000",
    **dict.fromkeys((75, 76, 77), "0,0,00"),
}
UNKNOWN_COMMAND, TOO_FEW_VALUES, UNKNOWN_REGISTER, NOT_ALLOWED, BAUD_TOO_LOW = "04", "05", "08", "09", "0C"


class Vn200Peer:
    """Times are on the host's clock. Trigger pulses fall on whole multiples of `pulse_period_s`."""

    def __init__(
        self,
        truth: Callable[[float], Truth],
        errors: InsErrors = PUBLISHED_ERRORS,
        seed: int = 0,
        unix_at_zero_s: float = MIDSUMMER_NOON_UNIX_S,
        pulse_period_s: float | None = None,
        stored_baud: int = 115200,
        wired_port: int = 1,
    ) -> None:
        self.plugged = True
        self._solution = Solution(truth, errors, seed, unix_at_zero_s)
        self._external_period_s = pulse_period_s
        self._stored_baud = stored_baud
        self._wired_port = wired_port
        self.reboot(-1.0)

    def reboot(self, now_s: float) -> None:
        self.registers = {number: values.split(",") for number, values in FACTORY_REGISTERS.items()}
        self.registers[5] = [str(self._stored_baud)]
        self._solution.restart()
        self._started_s = self._sent_until_s = now_s
        self._pulses_before = self._pulse_index(now_s)
        self._paused = False
        self._commands = Parser()
        self._replies: list[tuple[int, bytes]] = []  # with the baud rate of each
        self._select_output()

    @property
    def baud(self) -> int:
        return int(self.registers[5][0])

    @property
    def pulse_period_s(self) -> float | None:
        """SyncOut is wired to SyncIn; when it is off, the pulses are those of an external trigger."""
        _, _, _, _, mode, _, skip, *_ = map(int, self.registers[32])
        return (skip + 1) / TICK_HZ if mode else self._external_period_s

    def hear(self, data: bytes, baud: int, now_s: float) -> None:
        for command in self._commands.feed(data if baud == self.baud else b"\0" * len(data)):
            if isinstance(command, Sentence):
                self._replies.append((self.baud, self._obey(command, now_s)))
                self._select_output()
                self._sent_until_s = now_s

    def speak(self, baud: int, now_s: float) -> bytes:
        """All that has reached the host since the last call. At the wrong baud rate it is noise."""
        messages, self._replies = self._replies, []
        self._sent_until_s = max(self._sent_until_s, now_s - MAX_BACKLOG_S)
        while self.next_due_s() <= now_s + 1e-9:
            self._sent_until_s = self._next_sample_s()
            messages.append((self.baud, self._output(self._sent_until_s)))
        return b"".join(data if sent == baud else bytes(37 * byte % 256 for byte in data) for sent, data in messages)

    def next_due_s(self) -> float:
        """When the last byte of the next output will have crossed the wire."""
        return self._next_sample_s() + self._output_bytes * BITS_PER_BYTE / self.baud if self._period_s else math.inf

    def _next_sample_s(self) -> float:
        return (math.floor(self._sent_until_s / self._period_s + 1e-6) + 1) * self._period_s

    def _obey(self, command: Sentence, now_s: float) -> bytes:
        if command.kind not in ("VNASY", "VNRRG", "VNWRG"):
            return encode_sentence("VNERR", UNKNOWN_COMMAND)
        number, values = int(command.words[0]), list(command.words[1:])
        if command.kind == "VNASY":
            self._paused = not number
            return encode_sentence("VNASY", number)
        if number not in self.registers:
            return encode_sentence("VNERR", UNKNOWN_REGISTER)
        if command.kind == "VNWRG":
            if code := self._refusal(number, values):
                return encode_sentence("VNERR", code)
            pulses = self._pulse_index(now_s) - self._pulses_before
            self.registers[number] = [f"{float(value):+.3f}" for value in values] if number == 57 else values
            self._pulses_before = self._pulse_index(now_s) - pulses
        return encode_sentence(command.kind, f"{number:02}", *self.registers[number])

    def _refusal(self, number: int, values: list[str]) -> str | None:
        if number == 1:
            return NOT_ALLOWED
        if len(values) < len(FACTORY_REGISTERS[number].split(",")):
            return TOO_FEW_VALUES
        if number == 75 and int(values[0]):
            bits_per_s = len(encode_packet(_blank_packet(values))) * BITS_PER_BYTE * TICK_HZ / int(values[1])
            return BAUD_TOO_LOW if bits_per_s > self.baud else None
        return None

    def _select_output(self) -> None:
        binary = self.registers[75]
        self._blank = _blank_packet(binary) if int(binary[0]) & self._wired_port else {}
        if self._blank:
            self._period_s, self._output_bytes = int(binary[1]) / TICK_HZ, len(encode_packet(self._blank))
        else:
            self._period_s, self._output_bytes = ASCII_PERIOD_S if int(self.registers[6][0]) else 0, 142
        if self._paused:
            self._period_s = 0

    def _pulse_index(self, time_s: float) -> int:
        return math.floor(time_s / period_s + 1e-6) if (period_s := self.pulse_period_s) else 0

    def _output(self, time_s: float) -> bytes:
        values = self._solution.at(time_s)
        if not self._blank:
            return _ins_sentence(values)
        index = self._pulse_index(time_s)
        pulses = index - self._pulses_before
        last_pulse_s = index * (self.pulse_period_s or 0) if pulses else self._started_s
        values["time.startup_ns"] = round((time_s - self._started_s) * 1e9)
        values["time.since_sync_ns"] = max(round((time_s - last_pulse_s) * 1e9), 0)
        values["time.sync_count"] = pulses
        return encode_packet({name: values.get(name, blank) for name, blank in self._blank.items()})


def _blank_packet(register: list[str]) -> dict[str, Any]:
    """Zeros for each field that an output register selects."""
    groups, *words = (int(word, 16) for word in register[2:])
    header = SYNC + struct.pack(f"<B{len(words)}H", groups, *words)
    return {field.name: field.fixed.unpack(bytes(field.fixed.size)) for field in selected_fields(header)}


def _ins_sentence(values: dict[str, Any]) -> bytes:
    week, time_of_week_s = divmod(values["time.gps_ns"] / 1e9, 7 * 86400)
    lat_deg, lon_deg, height_m = values["ins.lat_lon_height"]
    return encode_sentence(
        "VNINS",
        f"{time_of_week_s:013.6f},{week:04.0f},{values['ins.status']:04X}",
        *(f"{angle:+08.3f}" for angle in values["attitude.yaw_pitch_roll"]),
        f"{lat_deg:+012.8f},{lon_deg:+013.8f},{height_m:+010.3f}",
        *(f"{speed:+08.3f}" for speed in values["ins.velocity_ned"]),
        f"{values['attitude.yaw_pitch_roll_sd'][0]:04.1f},{values['ins.position_sd']:04.1f},0.05",
    )
