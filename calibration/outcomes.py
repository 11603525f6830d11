"""What a procedure found, and keeping that: the new profile, the one before it, and a plot."""

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from calibration.plots import Panel, render
from wrackline.formats.outputs import write_atomically
from wrackline.spectra.profile import SensorProfile, save_profile

RECORDS_FOLDER = "calibration"  # beside the profile


@dataclass(frozen=True)
class Outcome:
    procedure: str
    problems: Sequence[str]  # clauses; none means that it passed
    findings: str
    figures: Mapping[str, Any]  # kept in the profile, and printed by --json
    panels: Sequence[Panel]
    profile: SensorProfile | None  # with what was measured; None leaves the profile alone

    @property
    def passed(self) -> bool:
        return not self.problems

    @property
    def summary(self) -> str:
        return "; ".join(self.problems) or self.findings

    @property
    def verdict(self) -> str:
        return f"{'PASS' if self.passed else 'FAIL'} {self.procedure}: {self.summary}."

    def record(self) -> dict[str, Any]:
        figures = {
            name: None if isinstance(value, float) and not math.isfinite(value) else value
            for name, value in self.figures.items()
        }
        return {"passed": self.passed, "summary": self.summary, **figures}


def keep(outcome: Outcome, profile_file: Path) -> Path:
    """Write the plot, and return its path. Only a pass changes the profile, though a failed check is noted in it."""
    folder = profile_file.parent / RECORDS_FOLDER
    numbers = (path.name.partition("-")[0] for path in folder.glob("*-*"))
    stem = f"{max((int(each) for each in numbers if each.isdecimal()), default=0) + 1:03}-{outcome.procedure}"
    write_atomically(plot := folder / f"{stem}.png", render(outcome.verdict, outcome.passed, outcome.panels))
    if outcome.profile and (outcome.passed or outcome.procedure == "check"):
        if profile_file.exists() and outcome.procedure not in ("check", "focus"):  # these only add their note
            write_atomically(profile_file.with_suffix(".previous.npz"), profile_file.read_bytes())
        record = {"unix_s": time.time(), **outcome.record()}
        calibrations = outcome.profile.calibrations | {outcome.procedure: record}
        save_profile(outcome.profile.replace(calibrations=calibrations), profile_file)
    return plot
