import json

import numpy as np
import pytest
import rasterio

from tests.cubes import read_classes, real_frames, write_geotiff
from wrackline.formats.cubes import open_cube
from wrackline.results.detect import detect


@pytest.mark.parametrize(
    ("interleave", "part_bytes", "by_tile"),
    [("pixel", 2**25, True), ("band", 2**25, True), ("pixel", 300_000, True), ("pixel", 2**25, False)],
)
def test_a_sparse_tiled_map_gives_the_same_items_as_one_in_strips(
    shared_data, tmp_path, monkeypatch, interleave, part_bytes, by_tile
):
    if by_tile:  # as a wide map is; stray light and surroundings, which it takes from other pixels, are left out
        monkeypatch.setattr("wrackline.results.tile_search.MAX_SLIT_SAMPLES", 0)
        monkeypatch.setattr("wrackline.models.model.STRAY_LIGHT_SHARE", 0)
        monkeypatch.setattr("wrackline.detection.surroundings.MIN_PIXELS", np.inf)
    monkeypatch.setattr("wrackline.formats.cubes.geotiff.MAX_TILE_PART_BYTES", part_bytes)
    frames, wavelengths_nm = real_frames(shared_data)
    values = np.zeros((100, 222, 700), np.float32)
    for number, line in enumerate((0, 1, 3, 5)):  # each item crosses the edges of tiles
        values[number * 25 : number * 25 + 18, :, number * 126 :][:, :, :320] = frames[line] - 3400.0
    tiles = {"tiled": True, "blockxsize": 64, "blockysize": 16, "sparse_ok": True, "interleave": interleave}
    for name, layout in (("strips", {}), ("tiles", tiles)):
        detect(write_geotiff(tmp_path / f"{name}.tif", values, wavelengths_nm, nodata=0, **layout), tmp_path / name)
    assert sum(map(len, open_cube(tmp_path / "tiles.tif").stored_tiles)) < 60

    np.testing.assert_array_equal(read_classes(tmp_path / "tiles"), read_classes(tmp_path / "strips"))
    found, expected = (json.loads((tmp_path / name / "alerts.geojson").read_text()) for name in ("tiles", "strips"))
    assert len(found["features"]) >= 4
    for ours, theirs in zip(found["features"], expected["features"], strict=True):
        assert ours["geometry"] == theirs["geometry"]
        assert ours["properties"] == pytest.approx(theirs["properties"], abs=0.002)
    with rasterio.open(tmp_path / "tiles" / "classes.tif") as classes:
        assert classes.crs.to_epsg() == 32632
    swept_m2 = json.loads((tmp_path / "tiles" / "summary.json").read_text())["ground_swept_m2"]
    assert swept_m2 == pytest.approx(4 * 18 * 320 * 0.02**2, rel=0.02)
