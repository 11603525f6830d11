"""Each procedure from start to end: get its frames, measure, and keep the result."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from calibration.captures import Capture, read_captures
from calibration.frames.check import check_frames
from calibration.frames.dark import calibrate_dark
from calibration.frames.flat import calibrate_flat
from calibration.frames.focus import judge_focus
from calibration.live import NAME, live_camera
from calibration.outcomes import Outcome
from calibration.spectral.wavelength import calibrate_wavelength
from payload.onboard.imaging.exposure import longest_exposure_us
from payload.state import StateFolder
from wrackline.errors import UnsuitableInputError
from wrackline.formats.recordings import ReadOptions, Recording
from wrackline.spectra.profile import SensorProfile, load_profile

CHECK_LINES = 48
MAX_CHECK_VALUES = 30_000_000

CAP_THE_LENS = "Let the sensor's temperature settle, and put the lens cap on."
SHOW_THE_TILE = "Take the cap off. Fill the view with a white tile, evenly lit by the sun, with no shadow on it."
SHOW_A_LAMP = (
    "Light the tile with an argon or neon lamp alone. With no lamp, put the tile in the sun, and lay a PET bottle and a"
    " PE cap in the view, leaving most of the tile bare."
)
SHOW_SUNLIGHT = "Take the cap off, and fill the view with the white tile in the sun."
SHOW_STRIPES = "Lay black and white stripes across the view, as far away as you will fly high."


@dataclass(frozen=True)
class Bench:
    """Frames come from `inputs`, or with none from the live camera, once `ask` has told the user what to do."""

    state: StateFolder
    profile_file: Path
    inputs: Sequence[Path] = ()
    exposures_us: Sequence[float] = ()  # of the inputs that are cubes, or for the live camera
    ask: Callable[[str], None] = lambda instruction: None

    def __post_init__(self) -> None:
        if self.inputs and len(self.exposures_us) not in (0, len(self.inputs)):
            raise UnsuitableInputError(f"{self.inputs[0]}: give --exposure-us once for each input, in their order.")
        if not all(0 < exposure_us < math.inf for exposure_us in self.exposures_us):
            raise UnsuitableInputError("--exposure-us must be a number above 0.")

    def profile_if_any(self) -> SensorProfile | None:
        return load_profile(self.profile_file) if self.profile_file.exists() else None

    def profile(self) -> SensorProfile:
        if not (profile := self.profile_if_any()):
            raise UnsuitableInputError(f"{self.profile_file} is missing; `wrackline calibrate dark` starts a profile.")
        return profile

    def dark(self) -> Outcome:
        profile = self.profile_if_any()
        if self.inputs:
            return calibrate_dark(self._recorded(), profile)
        with live_camera(self.state) as camera:
            self.ask(CAP_THE_LENS)
            return calibrate_dark(camera.darks(self.exposures_us), profile)

    def flat(self, fov_deg: float | None = None) -> Outcome:
        profile = self.profile()
        return calibrate_flat(self._lit(SHOW_THE_TILE, profile), profile, fov_deg)

    def wavelength(self, range_nm: tuple[float, float] | None = None) -> Outcome:
        profile = self.profile()
        return calibrate_wavelength(self._lit(SHOW_A_LAMP, profile), profile, range_nm)

    def focus(self, keep_looking: Callable[[Capture, SensorProfile | None], bool] = lambda *_: False) -> Outcome:
        """`keep_looking` is shown each live frame, until it says False."""
        profile = self.profile_if_any()
        if self.inputs:
            return judge_focus(self._recorded()[0], profile)
        with live_camera(self.state) as camera:
            self.ask(SHOW_STRIPES)
            exposure_us = self.exposures_us[0] if self.exposures_us else camera.best_exposure_us(profile)
            while keep_looking(capture := camera.capture(exposure_us, 1), profile):
                pass
        return judge_focus(capture, profile)

    def check(self, *, own_profile: bool = False, dark: str | None = None) -> Outcome:
        """With `own_profile`, the input is checked against what it states itself, and no profile changes."""
        if not self.inputs:
            profile = self.profile()
            with live_camera(self.state) as camera:
                self.ask(SHOW_SUNLIGHT)
                flown_us = longest_exposure_us(self.state.load_settings(), profile)
                frames, stamps = camera.frames(self.exposures_us[0] if self.exposures_us else flown_us)
            profile.check_fits(frames.shape[1:], NAME)
            return check_frames(NAME, profile.orient(frames), stamps, profile)
        profile_file = None if own_profile else self.profile_file
        recording = Recording(self.inputs[0], ReadOptions(profile=profile_file, dark=dark))
        recording.cube.require_lines()
        count = np.clip(MAX_CHECK_VALUES // math.prod(recording.profile.shape), 1, min(CHECK_LINES, recording.lines))
        lines = [range(line, line + 1) for line in np.linspace(0, recording.lines - 1, count).astype(int)]
        frames, stamps = (np.concatenate(list(map(read, lines))) for read in (recording.frames, recording.stamps))
        if self.exposures_us:
            stamps["exposure_us"] = self.exposures_us[0]
        outcome = check_frames(str(recording.path), frames, stamps, recording.profile)
        return replace(outcome, profile=None if own_profile else self.profile())

    def _recorded(self) -> list[Capture]:
        exposures_us = self.exposures_us or [math.nan] * len(self.inputs)
        return [each for pair in zip(self.inputs, exposures_us, strict=True) for each in read_captures(*pair)]

    def _lit(self, instruction: str, profile: SensorProfile) -> Capture:
        if self.inputs:
            return self._recorded()[0]
        with live_camera(self.state) as camera:
            self.ask(instruction)
            return camera.capture(self.exposures_us[0] if self.exposures_us else camera.best_exposure_us(profile))
