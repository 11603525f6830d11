"""Carries reviews to the alert that a part was merged into, and to other versions of a flight's results."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import shapely

from groundstation.store.values import Edit, ReviewState
from wrackline.arrays import Bools, Floats
from wrackline.detection.alerts import Alert

SLACK = np.array([1, 2])  # lines and samples by which two models may disagree on an item's edge
MIN_OVERLAP_TO_REJECT = 0.25  # a rejected speck must not hide the large item that a better model finds around it
ITSELF = 2.0  # ranks above any overlap


class Heir(NamedTuple):
    id: int
    overlap: float  # of the two boxes: intersection over union


def find_heirs(alerts: Sequence[Alert], others: Sequence[Alert]) -> dict[int, Heir]:
    """By id, the one of `others` that is the same item: one's middle lies in the other's box, and they overlap most."""
    others = [each for each in others if each.merged_into is None]
    if not alerts or not others:
        return {}
    (middles, boxes), (other_middles, other_boxes) = _places(alerts), _places(others)
    mine, theirs = shapely.STRtree(shapely.box(*other_boxes.T)).query(shapely.box(*boxes.T))
    near = _inside(middles[mine], other_boxes[theirs]) | _inside(other_middles[theirs], boxes[mine])
    mine, theirs = mine[near], theirs[near]
    overlaps = _overlap(boxes[mine], other_boxes[theirs])
    return {alerts[mine[i]].id: Heir(others[theirs[i]].id, float(overlaps[i])) for i in np.argsort(overlaps)}


def inherited_reviews(
    edits: Sequence[Edit], versions: Mapping[int, Sequence[Alert]], result: int
) -> dict[int, ReviewState]:
    """The reviews of version `result`, by alert id, from a flight's edits in time order.

    The latest edit wins. Where several alerts of one version have the same heir, the closest decides, and their notes
    are joined.
    """
    heirs = {}
    for key, alerts in versions.items():
        edited = {edit.id for edit in edits if edit.result == key}
        sources = [alert for alert in alerts if alert.id in edited]
        heirs[key] = dict(_hosts(sources, alerts)) if key == result else find_heirs(sources, versions[result])
    passed = [(edit, heir) for edit in edits if (heir := heirs[edit.result].get(edit.id))]

    closest: dict[tuple[int, int, str], Edit] = {}
    for edit, heir in sorted(passed, key=lambda pair: pair[1].overlap):
        closest[heir.id, edit.result, edit.field] = edit
    reviews: dict[int, ReviewState] = {}
    notes: dict[int, list[str]] = {}
    for edit, heir in passed:
        review = reviews.get(heir.id, ReviewState())
        if edit.field == "note":
            notes[heir.id] = _revised_notes(notes.get(heir.id, []), edit)
            reviews[heir.id] = review._replace(note="\n".join(notes[heir.id]))
        elif closest[heir.id, edit.result, edit.field].id == edit.id:
            edited_review = review._replace(**{edit.field: edit.value})
            if edit.field == "verdict" and edited_review.rejected and heir.overlap < MIN_OVERLAP_TO_REJECT:
                edited_review = review._replace(verdict=None)
            reviews[heir.id] = edited_review
    return reviews


def _revised_notes(lines: list[str], edit: Edit) -> list[str]:
    """An edit replaces only the lines that its author saw, so that two people's notes both survive."""
    seen, written = edit.previous.splitlines(), edit.value.splitlines()
    return [line for line in lines if line not in seen and line not in written] + list(written)


def _hosts(sources: Iterable[Alert], alerts: Sequence[Alert]) -> Iterator[tuple[int, Heir]]:
    """A merged part ranks lowest: its host keeps its own verdict, and is never rejected for it."""
    merged_into = {alert.id: alert.merged_into for alert in alerts}
    for source in sources:
        host = source.id
        while (older := merged_into.get(host)) is not None and older < host:
            host = older
        yield source.id, Heir(host, ITSELF if host == source.id else 0.0)


def _places(alerts: Sequence[Alert]) -> tuple[Floats, Floats]:
    middles = np.array([(alert.line, alert.sample) for alert in alerts]) + 0.5
    return middles, np.array([alert.box for alert in alerts], float) + np.concatenate([-SLACK, SLACK + 1])


def _inside(points: Floats, boxes: Floats) -> Bools:
    return np.asarray(((points >= boxes[:, :2]) & (points <= boxes[:, 2:])).all(axis=1))


def _overlap(one: Floats, other: Floats) -> Floats:
    shared = (np.minimum(one[:, 2:], other[:, 2:]) - np.maximum(one[:, :2], other[:, :2])).prod(axis=1)
    areas = sum((boxes[:, 2:] - boxes[:, :2]).prod(axis=1) for boxes in (one, other))
    return np.asarray(shared / (areas - shared))
