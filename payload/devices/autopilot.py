"""Position, attitude and rangefinder height from a MAVLink autopilot, on the connection that also carries the link."""

import math
import time
from pathlib import Path
from typing import Any

from pyproj import Transformer

from payload.devices.clocks import DeviceClock
from payload.devices.interfaces import NavigationData, NavigationSample
from payload.devices.settings import AutopilotSettings
from wrackline.errors import DeviceError
from wrackline.geometry.earth import EARTH_RADIUS_M
from wrackline.geometry.poses import Pose
from wrackline.link.mavlink import Connection, Feed, Heard

ATTITUDE_ID = 30
OTHER_RATES_HZ = {  # by name and id
    ("GLOBAL_POSITION_INT", 33): 10,
    ("GPS_RAW_INT", 24): 2,
    ("DISTANCE_SENSOR", 132): 10,
    ("SYSTEM_TIME", 2): 1,
}
REQUEST_PERIOD_S = 10.0  # a request can be lost, and a rebooted autopilot forgets it
MAX_SILENCE_S = 4.0  # time for a heartbeat, a request and the first answer
MAX_POSITION_AGE_S = 0.5  # carried forward by the velocity, it stays within a few centimetres
MAX_RANGE_AGE_S = 0.5
MAX_GNSS_AGE_S = 3.0
FIX_3D, FACING_DOWN, NO_SIGNAL = 3, 25, 1
MAX_GEOID_M = 110
GEOID_GRID = Path("/usr/share/proj/egm96_15.gtx")  # from Debian's proj-data

MIN_POSITION_SD_M = 1.0  # the antenna's place on the airframe is not known, so even RTK is no better here
UNSTATED_POSITION_SD_M = 2.5
TILT_SD_DEG = 1.0  # the autopilot sits on its own dampers
COMPASS_SD_DEG = 5.0


class Autopilot:
    """Its times are on `time.monotonic`, by which the connection stamps each arrival."""

    def __init__(self, settings: AutopilotSettings, connection: Connection) -> None:
        self._settings = settings
        self._connection = connection
        self._feed: Feed | None = None
        self._boot_clock = DeviceClock()
        self._geoid_m = settings.geoid_m  # found once, so that heights never step in flight
        self._latest: dict[str, Heard] = {}
        self._requested_s = self._heard_s = -math.inf

    def open(self) -> None:
        self.close()
        self._feed = self._connection.subscribe({"ATTITUDE", *(name for name, _ in OTHER_RATES_HZ)})
        self._boot_clock.reset()
        self._latest.clear()
        self._requested_s, self._heard_s = -math.inf, time.monotonic()

    def close(self) -> None:
        if self._feed:
            self._feed.close()
        self._feed = None

    def read(self, timeout_s: float) -> NavigationData:
        if not self._feed:
            raise DeviceError("The autopilot's connection is not open.")
        self._request_rates()
        arrivals = self._feed.read(timeout_s)
        samples = []
        for heard in arrivals:
            name = heard.message.get_type()
            if name == "ATTITUDE":
                self._heard_s = heard.time_s
                samples.append(self._sample(heard))
            elif name != "DISTANCE_SENSOR" or heard.message.orientation == FACING_DOWN:
                self._latest[name] = heard
        if not samples and time.monotonic() - self._heard_s > MAX_SILENCE_S:
            raise DeviceError(f"The autopilot sends no {'attitude' if self._connection.vehicle else 'heartbeat'}.")
        return NavigationData(b"".join(heard.message.get_msgbuf() for heard in arrivals), samples)

    def _request_rates(self) -> None:
        if self._connection.vehicle and time.monotonic() - self._requested_s > REQUEST_PERIOD_S:
            self._requested_s = time.monotonic()
            self._connection.request_rate(ATTITUDE_ID, self._settings.rate_hz)
            for (_, message_id), rate_hz in OTHER_RATES_HZ.items():
                self._connection.request_rate(message_id, rate_hz)

    def _sample(self, heard: Heard) -> NavigationSample:
        attitude = heard.message
        boot_s = attitude.time_boot_ms / 1000
        self._boot_clock.observe(boot_s, heard.time_s)
        angles_deg = [math.degrees(angle) for angle in (attitude.roll, attitude.pitch, attitude.yaw)]
        pose = Pose(self._boot_clock.stamp_s(boot_s), math.nan, math.nan, math.nan, *angles_deg)  # type: ignore[arg-type]
        pose = pose._replace(tilt_sd_deg=TILT_SD_DEG, heading_sd_deg=COMPASS_SD_DEG)
        unix_s = None
        gnss = self._recent("GPS_RAW_INT", heard.time_s, MAX_GNSS_AGE_S)
        if gnss and gnss.fix_type >= FIX_3D:  # without one it goes on sending its last position, or zeros
            pose = self._placed(pose, boot_s, gnss)
            if (clock := self._recent("SYSTEM_TIME", heard.time_s, MAX_GNSS_AGE_S)) and clock.time_unix_usec:
                since_s = boot_s - clock.time_boot_ms / 1000
                unix_s = clock.time_unix_usec / 1e6 + since_s if abs(since_s) < MAX_GNSS_AGE_S else None
        return NavigationSample(pose, unix_s, self._range_m(heard.time_s))

    def _placed(self, pose: Pose, boot_s: float, gnss: Any) -> Pose:
        if not (position := self._recent("GLOBAL_POSITION_INT", self._heard_s, MAX_GNSS_AGE_S)):
            return pose
        age_s = boot_s - position.time_boot_ms / 1000
        lat_deg, lon_deg = position.lat / 1e7, position.lon / 1e7
        if abs(age_s) > MAX_POSITION_AGE_S or not (lat_deg or lon_deg) or abs(lat_deg) > 90:
            return pose
        if self._geoid_m is None:
            self._geoid_m = _geoid_m(gnss, lat_deg, lon_deg)
        north_m_s, east_m_s, down_m_s = position.vx / 100, position.vy / 100, position.vz / 100
        position_sd_m = max(gnss.h_acc / 1000, MIN_POSITION_SD_M) if gnss.h_acc else UNSTATED_POSITION_SD_M
        return pose._replace(
            lat_deg=lat_deg + math.degrees(north_m_s * age_s / EARTH_RADIUS_M),
            lon_deg=lon_deg + math.degrees(east_m_s * age_s / EARTH_RADIUS_M / math.cos(math.radians(lat_deg))),
            height_m=position.alt / 1000 - down_m_s * age_s + self._geoid_m,
            speed_m_s=math.hypot(north_m_s, east_m_s),
            position_sd_m=position_sd_m,
            height_sd_m=max(gnss.v_acc / 1000, position_sd_m),
        )

    def _range_m(self, now_s: float) -> float | None:
        """Over water a rangefinder often reads its limit, which is no measurement."""
        reading = self._recent("DISTANCE_SENSOR", now_s, MAX_RANGE_AGE_S)
        if not reading or reading.signal_quality == NO_SIGNAL:
            return None
        in_range = reading.min_distance < reading.current_distance < reading.max_distance
        return reading.current_distance / 100 if in_range else None

    def _recent(self, name: str, now_s: float, max_age_s: float) -> Any:
        heard = self._latest.get(name)
        return heard.message if heard and now_s - heard.time_s <= max_age_s else None


def _geoid_m(gnss: Any, lat_deg: float, lon_deg: float) -> float:
    """Sea level above the ellipsoid. A receiver that does not know it sends 0, or the same height twice."""
    stated_m: float = (gnss.alt_ellipsoid - gnss.alt) / 1000
    if gnss.alt_ellipsoid and 0 < abs(stated_m) <= MAX_GEOID_M:
        return stated_m
    if not GEOID_GRID.exists():
        raise DeviceError(
            "The autopilot gives heights above sea level only; set navigation.autopilot.geoid_m, or install proj-data."
        )
    grid = Transformer.from_pipeline(f"+proj=vgridshift +grids={GEOID_GRID} +multiplier=1")
    return float(grid.transform(lon_deg, lat_deg, 0)[2])
