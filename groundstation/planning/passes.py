"""Parallel passes that cover an area, in the order to fly them. Points are (east, north) in metres."""

import math

import numpy as np
import shapely

from wrackline.arrays import Floats

HEADINGS_TRIED = 8  # the best direction lies along a side of the area's hull, nearly always a long one


def cover(area: shapely.Polygon, spacing_m: float, turn_m: float, heading_deg: float | None = None) -> Floats:
    """Passes (n, 2 ends, 2). Unless given, the heading is the quickest, where a turn costs `turn_m` of flight."""
    if heading_deg is None:
        sides = np.diff(shapely.get_coordinates(area.convex_hull), axis=0)
        longest = sides[np.argsort(-np.hypot(*sides.T), kind="stable")[:HEADINGS_TRIED]]
        headings_rad = np.arctan2(*longest.T)
    else:
        headings_rad = np.radians([heading_deg])
    choices = (_passes_along(area, heading_rad, spacing_m) for heading_rad in headings_rad)
    return min(choices, key=lambda passes: lengths_m(passes).sum() + len(passes) * turn_m)


def in_flying_order(passes: Floats, start: Floats | None) -> Floats:
    """Each pass is followed by the one with the nearest end, so a bay is finished before it is left."""
    ends = passes.reshape(-1, 2)
    place = ends[0] if start is None else start
    if start is not None:  # begin at an outer pass, or the route would have to double back
        outer = np.concatenate([passes[0], passes[-1]])
        place = outer[np.hypot(*(outer - start).T).argmin()]
    unflown, ordered = np.ones(len(ends), bool), []
    for _ in passes:
        entry = int(np.where(unflown, np.square(ends - place).sum(axis=1), np.inf).argmin())
        unflown[[entry, entry ^ 1]] = False
        place = ends[entry ^ 1]
        ordered.append((ends[entry], place))
    return np.array(ordered)


def lengths_m(passes: Floats) -> Floats:
    return np.asarray(np.hypot(*(passes[:, 1] - passes[:, 0]).T))


def _passes_along(area: shapely.Polygon, heading_rad: float, spacing_m: float) -> Floats:
    """Cut the area into equal strips. A pass runs the whole length of its piece of a strip, so corners are covered."""
    sine, cosine = math.sin(heading_rad), math.cos(heading_rad)
    to_along_across = np.array([[sine, cosine], [cosine, -sine]])  # its own inverse
    turned = shapely.make_valid(shapely.transform(area, lambda points: points @ to_along_across))
    first, low, last, high = turned.bounds
    edges = np.linspace(low, high, math.ceil((high - low) / spacing_m) + 1)
    pieces, strips = shapely.get_parts(
        shapely.intersection(turned, shapely.box(first, edges[:-1], last, edges[1:])), return_index=True
    )
    kept = shapely.area(pieces) > 0
    along = shapely.bounds(pieces[kept])[:, [0, 2]]
    across = ((edges[:-1] + edges[1:]) / 2)[strips[kept], None].repeat(2, axis=1)
    return np.asarray(np.stack([along, across], axis=-1) @ to_along_across)
