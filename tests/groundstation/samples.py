"""Alerts and flights made by hand, at places given in metres east and north of one origin."""

import io

import numpy as np
import rasterio
from PIL import Image
from pyproj import Transformer
from rasterio.transform import from_origin

from groundstation.plane import Plane
from wrackline.detection.alerts import Alert
from wrackline.link.messages import TrackPoint

PLANE = Plane(8.5, 40.7)
NOON_S = 1_718_969_400.0  # 2024-06-21
FLIGHT = "00000000000000a1"
SWATH_M = 4.0
LINE_RATE_HZ = 12.5


def degrees(east_m, north_m):
    return PLANE.to_degrees(np.array([east_m, north_m], float)).tolist()


def alert(id, east_m=0.0, north_m=None, **fields):
    """Unless told otherwise, a 30 cm item `id` metres north, as seen on a pass that flies north at 1 m/s."""
    north_m = id if north_m is None else north_m
    (lon_deg, lat_deg), line = degrees(east_m, north_m), fields.get("line", round(north_m * LINE_RATE_HZ))
    values = {"unix_s": NOON_S + line / LINE_RATE_HZ, "polymer": "PE", "confidence": 0.9, "pixels": 60}
    values |= {"lat_deg": lat_deg, "lon_deg": lon_deg, "error_m": 2.2, "area_m2": 0.05, "length_m": 0.3}
    values |= {"line": line, "sample": 100, "box": (line - 1, 90, line + 1, 110)}
    return Alert(id=id, **values | fields)


def unlocated_alert(id):
    return alert(id, **dict.fromkeys(["lat_deg", "lon_deg", "error_m", "area_m2", "length_m"]))


def track(places_m, yaw_deg=0.0):
    """One point a second."""
    return [TrackPoint(time_s, *degrees(*place)[::-1], yaw_deg, SWATH_M) for time_s, place in enumerate(places_m)]


def put_pass(store, alerts, flight=FLIGHT, length_m=50, east_m=0.0, day=0, name="flight-0001"):
    store.put_flight(flight, drone="gull", name=name, started_unix_s=NOON_S + day * 86400)
    store.put_track(flight, track((east_m, north_m) for north_m in range(length_m + 1)))
    store.put_alerts(flight, alerts)


def shown(store, flight=FLIGHT):
    """The sightings of the version that is shown, by alert id."""
    [result] = [each.result.key for each in store.flights() if each.id == flight]
    return {each.alert.id: each for each in store.sightings(result)}


def review(store, alert_id, flight=FLIGHT, **fields):
    return store.edit(shown(store, flight)[alert_id].key, **fields)


def picture(colour="blue", kind="JPEG", side=48):
    Image.new("RGB", (side, side), colour).save(buffer := io.BytesIO(), kind)
    return buffer.getvalue()


def write_geotiff(path, dtype="uint8", crs="EPSG:32632"):
    """40 m square around the origin: red in the north-west, green in the north-east, blank in the south."""
    east_m, north_m = Transformer.from_crs(4326, 32632, always_xy=True).transform(*degrees(0, 0))
    pixels = np.zeros((3, 400, 400), dtype)
    pixels[:, :200] = 1
    pixels[0, :200, :200] = pixels[1, :200, 200:] = 255 if dtype == "uint8" else 9000
    place = {"crs": crs, "transform": from_origin(east_m - 20, north_m + 20, 0.1, 0.1), "nodata": 0}
    with rasterio.open(path, "w", "GTiff", 400, 400, 3, dtype=dtype, **place) as file:
        file.write(pixels)
    return path
