"""Crops from the pictures that a flight recorded."""

from collections.abc import Iterable, Iterator

import numpy as np

from wrackline.crops.cropper import MAX_PICTURE_GAP_S, Crop, Cropper, Snapshot
from wrackline.detection.alerts import Alert
from wrackline.formats.flights import Flight
from wrackline.geometry.footprints import footprints_from_poses, unlocated


def recorded_crops(flight: Flight, alerts: Iterable[Alert]) -> Iterator[tuple[Alert, Crop]]:
    """For those of the alerts that a picture shows."""
    if not len(pictures_s := flight.pictures.index["time_s"]):
        return
    cropper, mount = Cropper(flight.profile), flight.profile.mount
    for alert in sorted(alerts, key=lambda each: each.line):  # neighbours then share a decoded picture
        line_s = float(flight.stamps(range(alert.line, alert.line + 1))["time_s"][0])
        number = int(np.abs(pictures_s - line_s).argmin())
        if abs(pictures_s[number] - line_s) <= MAX_PICTURE_GAP_S:
            snapshot = Snapshot(float(pictures_s[number]), flight.pictures.jpeg(number))
            times_s = np.array([line_s + (mount.time_offset_s if mount else 0), snapshot.time_s])
            footprints = footprints_from_poses(flight.poses_at(times_s), mount) if mount else unlocated(2)
            if crop := cropper.crop(alert, line_s, snapshot, footprints):
                yield alert, crop
