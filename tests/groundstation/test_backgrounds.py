import io
import math
import sqlite3
from contextlib import closing

import pytest
from PIL import Image

from groundstation.backgrounds import Background
from tests.groundstation.samples import degrees, picture, write_geotiff
from wrackline.errors import FormatError


def tile_at(lon_deg, lat_deg, zoom):
    return (lon_deg / 360 + 0.5) * 2**zoom, (0.5 - math.asinh(math.tan(math.radians(lat_deg))) / 2 / math.pi) * 2**zoom


def colour_at(background, east_m, north_m, zoom):
    column, row = tile_at(*degrees(east_m, north_m), zoom)
    tile = Image.open(io.BytesIO(background.tile(zoom, int(column), int(row))))
    return tile.getpixel((int(column % 1 * 256), int(row % 1 * 256)))


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
@pytest.mark.parametrize("zoom", [17, 21, 25])
def test_a_geotiff_lands_where_it_belongs(tmp_path, dtype, zoom):
    with closing(Background(write_geotiff(tmp_path / "rgb.tif", dtype))) as background:
        assert colour_at(background, -3, 3, zoom) == pytest.approx((255, 0, 0, 255), abs=2)
        assert colour_at(background, 3, 3, zoom) == pytest.approx((0, 255, 0, 255), abs=2)
        assert colour_at(background, 0, -3, zoom)[3] == colour_at(background, 900, 0, zoom)[3] == 0


def test_mbtiles_are_shown_at_any_zoom(tmp_path):
    column, row = map(int, tile_at(*degrees(0, 0), 16))
    with closing(sqlite3.connect(path := tmp_path / "coast.mbtiles")) as file, file:
        file.executescript(
            "CREATE TABLE metadata (name, value); CREATE TABLE tiles (zoom_level, tile_column, tile_row, tile_data)"
        )
        file.executemany("INSERT INTO metadata VALUES (?, ?)", [("name", "coast"), ("format", "png")])
        file.execute("INSERT INTO tiles VALUES (16, ?, ?, ?)", (column, 2**16 - 1 - row, picture("blue", "PNG", 256)))
    with closing(Background(path)) as background:
        for zoom in (14, 16, 22):
            assert colour_at(background, 0, 0, zoom)[:3] == (0, 0, 255)
        assert colour_at(background, 0, 2000, 16)[3] == 0


def test_a_picture_that_is_not_on_a_map_is_refused(tmp_path):
    with pytest.raises(FormatError, match="not on a map"):
        Background(write_geotiff(tmp_path / "local.tif", crs=None))
