"""What a simulated flight really passed over, and how alerts compare with that."""

import json
import math
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from PIL import Image
from pyproj import Geod

from simulator.scenes.items import Item
from simulator.scenes.renderer import RAYS_PER_SAMPLE
from simulator.scenes.scene import View
from simulator.scenes.sensor import SAMPLES
from simulator.simulation import BLOCK_LINES, Simulation
from wrackline.arrays import Array, Codes, Floats
from wrackline.classes import LABEL_NAMES, POLYMER_NAMES, UNLABELLED
from wrackline.detection.alerts import Alert, current_alerts
from wrackline.formats.outputs import staged, write_atomically

TRUTH = "truth.geojson"
TRUTH_VERSION = 1
MAX_WHOLE_M = 2.0  # a longer item seldom fits in the swath, so its place is the middle of the part seen
PASS_GAP_LINES = 5  # an item seen again after more lines than this is on another pass

Box = tuple[int, int, int, int]  # first line, first sample, last line, last sample


@dataclass(frozen=True)
class Planted:
    """An item in the swath. One that lay between two lines has no pixels and no boxes."""

    lat_deg: float
    lon_deg: float
    polymer: str | None  # None unless it is plastic
    material: str
    north_m: float
    east_m: float
    length_m: float
    width_m: float
    area_m2: float
    pixels: int
    boxes: tuple[Box, ...]  # one for each pass


@dataclass(frozen=True)
class Comparison:
    found: list[tuple[Planted, Alert]]
    missed: list[Planted]  # plastics that a line crossed
    false_alerts: list[Alert]  # on no plastic item

    @property
    def recall(self) -> float:
        return len(self.found) / max(len(self.found) + len(self.missed), 1)

    @property
    def named_rightly(self) -> int:
        return sum(item.polymer == alert.polymer for item, alert in self.found)

    @property
    def errors_m(self) -> list[float]:
        """From each found item's middle to its alert; NaN for an alert without a position."""
        earth = Geod(ellps="WGS84")
        return [
            math.nan
            if alert.lat_deg is None
            else earth.inv(item.lon_deg, item.lat_deg, alert.lon_deg, alert.lat_deg)[2]
            for item, alert in self.found
        ]

    def __str__(self) -> str:
        planted = Counter(item.polymer for item in [*self.missed, *(item for item, _ in self.found)])
        found = Counter(item.polymer for item, _ in self.found)
        named = Counter(item.polymer for item, alert in self.found if item.polymer == alert.polymer)
        rows = [(name, planted[name], found[name], named[name]) for name in POLYMER_NAMES.values() if planted[name]]
        table = [
            ("Polymer", "Planted", "Found", "Named"),
            *rows,
            ("all", planted.total(), found.total(), named.total()),
        ]
        lines = ["{:<14}{:>8}{:>8}{:>8}".format(*row) for row in table]
        lines.append(f"False alerts: {len(self.false_alerts)}")
        if errors_m := [error_m for error_m in self.errors_m if math.isfinite(error_m)]:
            lines.append(f"Median position error: {np.median(errors_m):.2f} m")
        return "\n".join(lines)


def compare(truth: Sequence[Planted], alerts: Iterable[Alert]) -> Comparison:
    """Match by line and sample, so that navigation errors change nothing. An alert finds at most one item."""
    plastics = [item for item in truth if item.polymer and item.pixels]
    owners = [index for index, item in enumerate(plastics) for _ in item.boxes]
    boxes = np.array([box for item in plastics for box in item.boxes]).reshape(-1, 4)
    areas = (boxes[:, 2:] - boxes[:, :2] + 1).prod(axis=1)
    best: dict[int, Alert] = {}
    false_alerts = []
    for alert in sorted(current_alerts(alerts), key=lambda alert: -alert.pixels):
        box = np.array(alert.box)
        shared = (np.minimum(boxes[:, 2:], box[2:]) - np.maximum(boxes[:, :2], box[:2]) + 1).clip(min=0).prod(axis=1)
        if shared.any():
            best.setdefault(owners[np.argmax(shared / (areas + (box[2:] - box[:2] + 1).prod() - shared))], alert)
        else:
            false_alerts.append(alert)
    missed = [item for index, item in enumerate(plastics) if index not in best]
    return Comparison([(plastics[index], best[index]) for index in sorted(best)], missed, false_alerts)


def read_truth(path: Path) -> list[Planted]:
    """From a truth file, or the flight folder that holds one."""
    planted = []
    for feature in json.loads((path / TRUTH if path.is_dir() else path).read_text())["features"]:
        lon_deg, lat_deg = feature["geometry"]["coordinates"]
        boxes = tuple(tuple(box) for box in feature["properties"].pop("boxes"))
        planted.append(Planted(lat_deg, lon_deg, **feature["properties"], boxes=boxes))
    return planted


def write_truth(simulation: Simulation, times_s: Floats, truth_file: Path, labels_file: Path) -> None:
    """The items and the label image of the lines that carry these times."""
    survey = _Survey(simulation)
    with tempfile.TemporaryFile() as scratch, staged(labels_file.parent) as folder:
        labels = np.memmap(scratch, np.uint8, "w+", shape=(len(times_s), SAMPLES))
        for start in range(0, len(times_s), BLOCK_LINES):
            labels[start : start + BLOCK_LINES] = survey.add(start, times_s[start : start + BLOCK_LINES + 1])
        Image.fromarray(labels).save(folder / labels_file.name, compress_level=1)
    features = []
    for item in survey.planted():
        properties = asdict(item)
        point = {"type": "Point", "coordinates": [properties.pop("lon_deg"), properties.pop("lat_deg")]}
        features.append({"type": "Feature", "geometry": point, "properties": properties})
    collection = {"type": "FeatureCollection", "version": TRUTH_VERSION, "features": features}
    write_atomically(truth_file, json.dumps(collection))


def true_labels(simulation: Simulation, lines: range) -> Codes:
    """Label codes (lines, samples). Mixed pixels and the unlit margins are unlabelled."""
    places = simulation.ground_places(np.array(lines) / simulation.line_rate_hz, RAYS_PER_SAMPLE)
    return _labels(simulation, simulation.scene.look(*places))


class _Survey:
    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation
        self._boxes: dict[Item, list[Box]] = defaultdict(list)
        self._pixels: Counter[Item] = Counter()
        self._place_sums: dict[Item, complex] = defaultdict(complex)

    def add(self, first_line: int, times_s: Floats) -> Codes:
        """Take a block of lines and the line after it, and give the block's labels."""
        north_m, east_m = self._simulation.ground_places(times_s, RAYS_PER_SAMPLE)
        view = self._simulation.scene.look(north_m, east_m)
        middles = view.item_index[:BLOCK_LINES, RAYS_PER_SAMPLE // 2 :: RAYS_PER_SAMPLE]
        for index, item in enumerate(view.items):
            rows, columns = np.nonzero(middles == index)
            if len(rows):
                self._note(item, rows + first_line, columns + self._simulation.sensor.lit_samples[0])
                rays = rows, columns * RAYS_PER_SAMPLE + RAYS_PER_SAMPLE // 2
                self._place_sums[item] += complex(north_m[rays].sum(), east_m[rays].sum())
            elif _stepped_over(item, north_m, east_m):
                self._boxes.setdefault(item, [])
        return _labels(self._simulation, view)[:BLOCK_LINES]

    def planted(self) -> Iterator[Planted]:
        for item, boxes in self._boxes.items():
            place = complex(item.north_m, item.east_m)
            if boxes and item.length_m > MAX_WHOLE_M:
                place = self._place_sums[item] / self._pixels[item]
            lat_deg, lon_deg = self._simulation.scene.to_lat_lon(np.array(place.real), np.array(place.imag))
            yield Planted(
                float(lat_deg),
                float(lon_deg),
                LABEL_NAMES[item.material.label] if item.material.is_plastic else None,
                item.material.name,
                place.real,
                place.imag,
                item.length_m,
                item.width_m,
                item.area_m2,
                self._pixels[item],
                tuple(boxes),
            )

    def _note(self, item: Item, lines: Array, samples: Array) -> None:
        self._pixels[item] += len(lines)
        boxes = self._boxes[item]
        first, low, last, high = int(lines[0]), int(samples.min()), int(lines[-1]), int(samples.max())
        if boxes and first - boxes[-1][2] <= PASS_GAP_LINES:
            first, earlier_low, _, earlier_high = boxes.pop()
            low, high = min(low, earlier_low), max(high, earlier_high)
        boxes.append((first, low, last, high))


def _stepped_over(item: Item, north_m: Floats, east_m: Floats) -> bool:
    """Whether the item's middle lies in the swath between two of these lines."""
    port, starboard = (north_m[:, end] + 1j * east_m[:, end] for end in (0, -1))
    place = (complex(item.north_m, item.east_m) - port) / (starboard - port)
    crossed = place.imag[:-1] * place.imag[1:] <= 0
    return bool((crossed & (np.abs(place.real[1:] - 0.5) <= 0.5)).any())


def _labels(simulation: Simulation, view: View) -> Codes:
    ground = np.array([each.label for each in simulation.scene.ground.materials], np.uint8)
    rays = ground[np.argmax(view.ground, axis=0)] if np.ptp(ground) else np.full(view.item_index.shape, ground[0])
    covered = view.item_index >= 0
    rays[covered] = np.array([item.material.label for item in view.items], np.uint8)[view.item_index[covered]]
    first, *others = (rays[:, ray::RAYS_PER_SAMPLE] for ray in range(RAYS_PER_SAMPLE))
    labels = np.full((len(rays), SAMPLES), UNLABELLED, np.uint8)
    pure = np.all([first == other for other in others], axis=0)
    labels[:, slice(*simulation.sensor.lit_samples)] = np.where(pure, first, UNLABELLED)
    return labels
