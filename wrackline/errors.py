"""Failures that a user can mend. Each message is one sentence that names the file and the cause."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class WracklineError(Exception):
    """The root of all of wrackline's errors; the command line shows it without a traceback."""


class FormatError(WracklineError):
    """A file is damaged, past a limit, or not what it should be."""


class UnsuitableInputError(WracklineError):
    """The input is well formed, but cannot do this job."""


class OutputExistsError(WracklineError):
    """A result is already there, and overwriting it was not asked for."""


class DeviceError(WracklineError):
    """A camera, navigation source or radio is missing or refuses a request."""


def first_problem(error: "ValidationError") -> str:
    """A validation failure as a clause, such as "mount.fov_deg: Input should be greater than 0"."""
    problem = error.errors()[0]
    field = ".".join(str(part) for part in problem["loc"])
    cause = problem["msg"].removeprefix("Value error, ")
    return f"{field}: {cause}" if field else cause
