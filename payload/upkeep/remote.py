"""Runs wrackline on a board over SSH, with the user's own keys and SSH settings."""

import re
import shlex
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from tempfile import TemporaryDirectory

from wrackline.errors import DeviceError, UnsuitableInputError

_HOST = re.compile(r"(\w[\w.-]*@)?\w[\w.-]*", re.ASCII)  # so that neither ssh nor rsync takes it for an option
_NOT_FOUND = 127
_SSH_OPTIONS = ("ControlMaster=auto", "ControlPersist=600", "ConnectTimeout=15", "ServerAliveInterval=10")


@dataclass(frozen=True)
class Remote:
    host: str
    state: str | None  # None leaves it to the board
    ssh: tuple[str, ...]

    def run(self, *arguments: str, given: bytes = b"") -> str:
        """What the command prints."""
        command = shlex.join(["wrackline", *arguments, *(("--state", self.state) if self.state else ())])
        result = subprocess.run([*self.ssh, self.host, command], input=given, capture_output=True, check=False)
        if result.returncode == _NOT_FOUND:
            raise DeviceError(f"{self.host} has no wrackline command; install the bundle there.")
        if result.returncode:
            raise DeviceError(f"{self.host}: {_last_words(result.stderr)}.")
        return result.stdout.decode(errors="replace")


@contextmanager
def connected(host: str, state: str | None = None) -> Iterator[Remote]:
    if not _HOST.fullmatch(host):
        raise UnsuitableInputError(f"{host} is not of the form USER@HOST; give a folder on the board with --state.")
    # One connection serves every call, so a password is asked for once. A socket's path must be short.
    with TemporaryDirectory(dir="/tmp") as folder:
        options = *_SSH_OPTIONS, f"ControlPath={folder}/ssh"
        ssh = "ssh", *(f"-o{option}" for option in options)
        try:
            yield Remote(host, state, ssh)
        finally:
            subprocess.run([*ssh, "-Oexit", host], stdin=subprocess.DEVNULL, capture_output=True, check=False)


def _last_words(complaints: bytes) -> str:
    lines = complaints.decode(errors="replace").strip().splitlines() or ["it failed without saying why"]
    return lines[-1].removeprefix("Error: ").rstrip(".")
