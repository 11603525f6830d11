"""What the payload says of itself: to the radio, to its flight log, and to `wrackline doctor`."""

from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict

from payload.onboard.navigation.phases import Phase
from wrackline.link.messages import Health

STATUS_VERSION = 1


@dataclass
class Counts:
    """Since the loop started. Each is changed by one thread only."""

    lines: int = 0  # received from the camera
    recorded: int = 0
    paired_by_pulse: int = 0
    lost_by_camera: int = 0  # gaps in its frame numbers
    not_recorded: int = 0
    not_searched: int = 0
    pictures_not_recorded: int = 0
    navigation_not_recorded: int = 0
    poses_out_of_order: int = 0
    alerts_not_recorded: int = 0
    crops_not_recorded: int = 0

    @property
    def dropped_lines(self) -> int:
        return self.lost_by_camera + self.not_recorded + self.not_searched


class Status(BaseModel):
    model_config = ConfigDict(frozen=True)

    version: int = STATUS_VERSION
    time_s: float  # on the loop's steady clock
    unix_s: float | None
    phase: Phase
    flight: str | None  # the name of the one being recorded
    health: Health
    counts: Counts
    link_problem: str | None = None  # the one thing that the radio cannot tell

    def summary(self, separator: str = " ") -> str:
        """It changes only when there is something new to tell."""
        headline = "NOT READY" if self.health.problems else "READY"
        doing = f"{self.phase}, {self.flight}" if self.flight else str(self.phase)
        findings = *self.health.problems, *self.health.warnings, self.link_problem
        return separator.join([f"{headline} ({doing}).", *filter(None, findings)])
