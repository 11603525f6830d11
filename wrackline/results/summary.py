"""summary.json: what was searched, how, and what was found."""

from pydantic import BaseModel

SUMMARY_VERSION = 1


class Summary(BaseModel):
    version: int = SUMMARY_VERSION
    input: str
    flight_id: str | None
    model: str
    model_digest: str
    sensitivity: float
    lines: int
    samples: int
    located_lines: int
    usable_pixels: int
    plastic_pixels: dict[str, int]
    alerts: int
    alerts_by_polymer: dict[str, int]
    ground_swept_m2: float  # between the first line and the last
    ground_seen_m2: float  # the part of that which the lines themselves covered
    wavelength_shift_nm: float | None  # true minus stated; None without sunlight
    wavelength_correction_nm: float
    notes: list[str]
