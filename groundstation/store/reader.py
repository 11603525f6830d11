"""Reading flights, alerts and tracks from the store."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, Literal

import numpy as np

from groundstation.store.database import Database
from groundstation.store.values import FLOWN, Result, ReviewState, Sighting, StoredFlight
from wrackline.detection.alerts import Alert
from wrackline.link.messages import TrackPoint

UNNAMED_SITE = "Unnamed site"
SECONDS_PER_DEGREE = 240  # of solar time, by longitude

PLAIN_COLUMNS = (
    *("id", "revision", "ended", "merged_into", "unix_s", "polymer", "confidence", "lat_deg", "lon_deg"),
    *("error_m", "area_m2", "length_m", "ins_mode", "line", "sample", "pixels", "colour"),
)
ALERT_COLUMNS = (*PLAIN_COLUMNS, "first_line", "first_sample", "last_line", "last_sample")
REVIEW_COLUMNS = ", ".join(ReviewState._fields)

Attachment = Literal["spectrum", "picture"]


class Reader(Database):
    def flights(self) -> list[StoredFlight]:
        """Oldest first. Until it is named, a flight's survey is the day on which it was flown, by the sun."""
        results = defaultdict(list)
        for flight_id, *row, imported in self.query(
            "SELECT flight, key, version, model, made_unix_s, strips NOTNULL FROM results ORDER BY made_unix_s"
        ):
            results[flight_id].append(Result(*row, imported=bool(imported)))  # type: ignore[misc]
        rows = self.query(
            """SELECT id, name, drone, simulated, site, survey, result,
                coalesce(started_unix_s,
                    (SELECT unix_s FROM alerts WHERE result = f.result AND unix_s NOTNULL)) AS start,
                coalesce((SELECT lon_deg FROM track WHERE flight = f.id),
                    (SELECT lon_deg FROM alerts WHERE result = f.result AND lon_deg NOTNULL), 0)
            FROM flights AS f WHERE result NOTNULL ORDER BY start, rowid"""
        )
        flights = []
        for flight_id, name, drone, simulated, site, survey, shown, started_s, lon_deg in rows:
            name, versions = name or flight_id, tuple(results[flight_id])
            day = name if started_s is None else _solar_day(started_s, lon_deg)
            site, survey = site or UNNAMED_SITE, survey or (f"{day} (simulated)" if simulated else day)
            result = next(each for each in versions if each.key == shown)
            flights.append(
                StoredFlight(flight_id, name, drone, started_s, bool(simulated), site, survey, result, versions)
            )
        return flights

    def versions(self, flight_id: str) -> dict[str, int]:
        """The key of each version of a flight's results."""
        return dict(self.query("SELECT version, key FROM results WHERE flight = ?", (flight_id,)))

    def sightings(self, result: int, merged: bool = False) -> list[Sighting]:
        """One version's alerts by id; with `merged`, also those that proved to be part of another."""
        rows = self.query(
            f"""SELECT alerts.key, flight, {", ".join(ALERT_COLUMNS)}, {REVIEW_COLUMNS}
            FROM alerts JOIN results ON results.key = result
            WHERE result = ? AND (? OR merged_into ISNULL) ORDER BY id""",
            (result, merged),
        )
        return [Sighting(row[0], row[1], _alert(row[2:-4]), review_state(row[-4:])) for row in rows]

    def alerts(self, flight_id: str) -> list[Alert]:
        """Every alert that the drone raised, at its last revision and without its spectrum."""
        flown = self.versions(flight_id).get(FLOWN)
        return [] if flown is None else [each.alert for each in self.sightings(flown, merged=True)]

    def pictured(self, result: int) -> set[int]:
        """The keys of this version's alerts that have a picture."""
        sql = "SELECT key FROM attachments JOIN alerts USING (result, id) WHERE result = ? AND kind = 'picture'"
        return {key for (key,) in self.query(sql, (result,))}

    def attachment(self, key: int, kind: Attachment) -> bytes | None:
        found = self.query(
            "SELECT content FROM alerts JOIN attachments USING (result, id) WHERE key = ? AND kind = ?", (key, kind)
        )
        return found[0][0] if found else None

    def spectrum(self, key: int) -> list[float]:
        values = np.frombuffer(self.attachment(key, "spectrum") or b"", "<f4")
        return [round(value, 4) for value in values.tolist()]

    def track(self, flight_id: str) -> list[TrackPoint]:
        columns = "time_s, lat_deg, lon_deg, yaw_deg, swath_m"
        rows = self.query(f"SELECT {columns} FROM track WHERE flight = ? ORDER BY time_s", (flight_id,))
        return [TrackPoint(*row) for row in rows]


def _alert(row: Sequence[Any]) -> Alert:
    fields: dict[str, Any] = dict(zip(PLAIN_COLUMNS, row, strict=False), box=row[len(PLAIN_COLUMNS) :])
    fields["ended"] = bool(fields["ended"])
    return Alert(**fields)


def review_state(row: Sequence[Any]) -> ReviewState:
    verdict, polymer, collected, note = row
    return ReviewState(verdict, polymer, bool(collected), note)


def _solar_day(unix_s: float, lon_deg: float) -> str:
    return datetime.fromtimestamp(unix_s + lon_deg * SECONDS_PER_DEGREE, UTC).date().isoformat()
