"""Writing to the store what drones report and people decide. A drone's news can be repeated, in any order."""

import math
import time
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Any

import numpy as np
from pydantic_core import to_json

from groundstation.store.inheritance import inherited_reviews
from groundstation.store.reader import ALERT_COLUMNS, PLAIN_COLUMNS, REVIEW_COLUMNS, Attachment, Reader, review_state
from groundstation.store.values import FLOWN, Edit, ReviewState
from wrackline.detection.alerts import Alert
from wrackline.errors import UnsuitableInputError
from wrackline.link.messages import Health, TrackPoint

THIS_CHANGE = "(SELECT change FROM counters)"

_PUT_ALERT = f"""
    INSERT INTO alerts (result, exact, {", ".join(ALERT_COLUMNS)}, change)
    VALUES (?, ?, {"?, " * len(ALERT_COLUMNS)}{THIS_CHANGE})
    ON CONFLICT DO UPDATE SET colour = coalesce(excluded.colour, colour),
        {", ".join(f"{name} = excluded.{name}" for name in (*ALERT_COLUMNS, "exact", "change") if name != "colour")}
    WHERE (excluded.revision, excluded.exact, excluded.colour NOTNULL) > (revision, exact, colour NOTNULL)
"""


class Store(Reader):
    new_flights_place: tuple[str | None, str | None] = (None, None)  # the site and survey of flights not seen before

    def put_flight(
        self,
        flight_id: str,
        *,
        drone: str | None = None,
        name: str | None = None,
        started_unix_s: float | None = None,
        simulated: bool | None = None,
    ) -> None:
        """None keeps what is known."""
        with self.transaction() as connection:
            is_new = not self.query("SELECT 1 FROM flights WHERE id = ?", (flight_id,))
            connection.execute(
                """INSERT INTO flights (id, drone, name, started_unix_s, simulated) VALUES (?1, ?2, ?3, ?4, ?5)
                ON CONFLICT DO UPDATE SET drone = coalesce(?2, drone), name = coalesce(?3, name),
                    started_unix_s = coalesce(?4, started_unix_s), simulated = coalesce(?5, simulated)""",
                (flight_id, drone, name, started_unix_s, simulated),
            )
            if is_new and any(self.new_flights_place):
                self.place(flight_id, *self.new_flights_place)

    def result_key(self, flight_id: str, version: str = FLOWN) -> int:
        """The key of one version of a flight's results, which is created if it is new."""
        with self.transaction() as connection:
            connection.execute("INSERT OR IGNORE INTO results (flight, version) VALUES (?, ?)", (flight_id, version))
            key = self.versions(flight_id)[version]
            self.put_flight(flight_id)
            connection.execute("UPDATE flights SET result = ? WHERE id = ? AND result ISNULL", (key, flight_id))
        return key

    def put_alerts(self, flight_id: str, alerts: Iterable[Alert], version: str = FLOWN, exact: bool = False) -> None:
        """The highest revision wins. At the same revision, an `exact` alert from a file replaces the radio's."""
        alerts, plain = sorted(alerts, key=attrgetter("revision")), attrgetter(*PLAIN_COLUMNS)
        with self.transaction() as connection:
            result = self.result_key(flight_id, version)
            connection.executemany(_PUT_ALERT, ((result, exact, *plain(alert), *alert.box) for alert in alerts))
            spectra = ((alert.id, _packed(alert.spectrum)) for alert in alerts if alert.spectrum)
            self.attach(result, "spectrum", spectra, exact)
            # A part can be merged into an alert that has not come yet.
            if any(alert.merged_into for alert in alerts) or self._awaits_review(result, alerts):
                self.settle_reviews(flight_id, result)

    def put_spectrum(self, flight_id: str, alert_id: int, spectrum: Sequence[float]) -> None:
        with self.transaction():
            self.attach(self.result_key(flight_id), "spectrum", [(alert_id, _packed(spectrum))])

    def put_thumbnail(self, flight_id: str, alert_id: int, image: bytes) -> None:
        with self.transaction():
            self.attach(self.result_key(flight_id), "picture", [(alert_id, image)])

    def attach(self, result: int, kind: Attachment, contents: Iterable[tuple[int, bytes]], exact: bool = False) -> None:
        """`contents` pairs alert ids with bytes."""
        rows = [(result, alert_id, kind, exact, content) for alert_id, content in contents]
        with self.transaction() as connection:
            connection.executemany(
                """INSERT INTO attachments VALUES (?1, ?2, ?3, ?4, ?5)
                ON CONFLICT DO UPDATE SET exact = ?4, content = ?5 WHERE ?4 >= exact""",
                rows,
            )
            connection.executemany(
                f"UPDATE alerts SET change = {THIS_CHANGE} WHERE result = ? AND id = ? AND change < {THIS_CHANGE}",
                (row[:2] for row in rows),
            )

    def put_track(self, flight_id: str, points: Iterable[TrackPoint]) -> None:
        with self.transaction() as connection:
            if not self.versions(flight_id):
                self.result_key(flight_id)
            connection.executemany(
                f"INSERT OR IGNORE INTO track VALUES (?, ?, ?, ?, ?, ?, {THIS_CHANGE})",
                ((flight_id, each.time_s, each.lat_deg, each.lon_deg, each.yaw_deg, each.swath_m) for each in points),
            )

    def replace_track(self, flight_id: str, points: Iterable[TrackPoint]) -> None:
        with self.transaction() as connection:
            connection.execute("DELETE FROM track WHERE flight = ?", (flight_id,))
            self.put_track(flight_id, points)
            self.begin_epoch()

    def describe_result(
        self, result: int, model: str | None, strips: bytes | None, made_unix_s: float | None = None
    ) -> None:
        """None keeps what is known."""
        with self.transaction() as connection:
            connection.execute(
                """UPDATE results SET model = coalesce(?, model), strips = coalesce(?, strips),
                made_unix_s = coalesce(made_unix_s, ?) WHERE key = ?""",
                (model, strips, made_unix_s, result),
            )

    def put_health(self, drone: str, flight_id: str | None, health: Health) -> None:
        with self.transaction() as connection:
            row = (drone, flight_id, time.time(), to_json(health, inf_nan_mode="null").decode())
            connection.execute("REPLACE INTO drones VALUES (?, ?, ?, ?)", row)
            if health.searching and health.line_rate_hz:
                connection.execute("UPDATE flights SET line_rate_hz = ? WHERE id = ?", (health.line_rate_hz, flight_id))

    def forget_drone(self, name: str) -> None:
        """Until it is heard again."""
        with self.transaction() as connection:
            connection.execute("DELETE FROM drones WHERE name = ?", (name,))

    def place(self, flight_id: str, site: str | None = None, survey: str | None = None) -> None:
        """Name a flight's site or survey. None keeps a name, and an empty one restores the default."""
        site, survey = (name and " ".join(name.split()) for name in (site, survey))
        with self.transaction() as connection:
            connection.execute(
                """UPDATE flights SET site = coalesce(?, site), survey = coalesce(?, survey), placed_unix_s = ?
                WHERE id = ?""",
                (site, survey, time.time(), flight_id),
            )

    def show_result(self, result: int) -> None:
        """Make this version of a flight's results the one that is shown and exported."""
        with self.transaction() as connection:
            if not (found := self.query("SELECT flight FROM results WHERE key = ?", (result,))):
                raise UnsuitableInputError(f"{self.path} has no version {result} of any flight.")
            connection.execute("UPDATE flights SET result = ? WHERE id = ?", (result, found[0][0]))
            self.settle_reviews(found[0][0], result)
            self.begin_epoch()

    def edit(self, key: int, **fields: Any) -> dict[str, Any]:
        """Set fields of an alert's `ReviewState`. Returns what they were, which undoes the edit if set again."""
        with self.transaction() as connection:
            found = self.query(
                f"""SELECT flight, flights.result, alerts.result, alerts.id, merged_into, {REVIEW_COLUMNS} FROM alerts
                JOIN results ON results.key = alerts.result JOIN flights ON flights.id = flight WHERE alerts.key = ?""",
                (key,),
            )
            if not found:
                raise UnsuitableInputError(f"{self.path} has no alert with the key {key}.")
            flight_id, shown, result, alert_id, merged_into, *state = found[0]
            before = review_state(state)
            # Later than every merged edit, even one from a laptop whose clock runs ahead.
            [(latest_s,)] = self.query("SELECT coalesce(max(unix_s), 0) FROM edits")
            now_s = max(time.time(), math.nextafter(latest_s, math.inf))
            previous = {name: getattr(before, name) for name in fields}
            rows = [(result, alert_id, name, now_s, value, previous[name]) for name, value in fields.items()]
            connection.executemany("INSERT INTO edits VALUES (?, ?, ?, ?, ?, ?)", rows)
            self._set_reviews({key: before._replace(**fields)})
            if merged_into is not None or result != shown:  # its heir has taken its place meanwhile
                self.settle_reviews(flight_id, shown)
        return previous

    def settle_reviews(self, flight_id: str, result: int) -> None:
        """Work out the reviews of one version from the edits made on any version of the flight."""
        with self.transaction():
            rows = self.query(
                "SELECT edits.* FROM results JOIN edits ON result = key WHERE flight = ? ORDER BY unix_s", (flight_id,)
            )
            if edits := [Edit(*row) for row in rows]:
                versions = {key: self.sightings(key, merged=True) for key in {result, *(e.result for e in edits)}}
                alerts = {key: [each.alert for each in sightings] for key, sightings in versions.items()}
                reviews = inherited_reviews(edits, alerts, result)
                wanted = ((each, reviews.get(each.alert.id, ReviewState())) for each in versions[result])
                self._set_reviews({each.key: review for each, review in wanted if review != each.review})

    def _awaits_review(self, result: int, alerts: list[Alert]) -> bool:
        """Whether a reviewed part was merged into one of these alerts."""
        hosts = self.query(
            """SELECT merged_into FROM edits CROSS JOIN alerts USING (result, id)
            WHERE result = ? AND merged_into NOTNULL""",
            (result,),
        )
        return not {host for (host,) in hosts}.isdisjoint(alert.id for alert in alerts)

    def _set_reviews(self, reviews: dict[int, ReviewState]) -> None:
        with self.transaction() as connection:
            connection.executemany(
                f"UPDATE alerts SET ({REVIEW_COLUMNS}, change) = (?, ?, ?, ?, {THIS_CHANGE}) WHERE key = ?",
                ((*review, key) for key, review in reviews.items()),
            )


def _packed(spectrum: Sequence[float]) -> bytes:
    return np.array(spectrum, "<f4").tobytes()
