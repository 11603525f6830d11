import json

import numpy as np
import pyogrio
import pytest
import shapely
from pyproj import Transformer

from simulator.recorder import write_flight
from simulator.scenes.grounds import Ground
from simulator.scenes.materials import material
from simulator.scenes.routes import straight
from simulator.scenes.scene import Item, Scene
from simulator.simulation import Simulation
from tests.cubes import write_envi, write_geotiff
from tests.training.scenes import WAVELENGTHS_NM, save_labels, scene
from training.labels.layers import read_layers
from wrackline.errors import WracklineError
from wrackline.formats.recordings import Recording

EAST, NORTH, PIXEL_M = 450_000, 4_500_000, 0.02


def on_map(first_line, first_sample, stop_line, stop_sample):
    west, east = EAST + first_sample * PIXEL_M, EAST + stop_sample * PIXEL_M
    return shapely.box(west, NORTH - stop_line * PIXEL_M, east, NORTH - first_line * PIXEL_M)


def write_geojson(path, shapes, values, field="class"):
    features = [
        {"type": "Feature", "properties": {field: value}, "geometry": shapely.geometry.mapping(shape)}
        for shape, value in zip(shapes, values, strict=True)
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))


def write_geopackage(path, shapes, values, field="class"):
    columns = [np.array(values, object if isinstance(values[0], str) else None)]
    pyogrio.raw.write(path, shapely.to_wkb(shapes), columns, [field], crs="EPSG:32632", geometry_type="Polygon")


@pytest.fixture
def mapped(tmp_path):
    return Recording(write_geotiff(tmp_path / "map.tif", scene()[0], WAVELENGTHS_NM))


@pytest.mark.parametrize(
    ("field", "values"), [("class", ["PET", "background"]), ("Label", [" pet", "Background"]), ("code", [1.0, 9.0])]
)
def test_a_geopackage_labels_a_map_and_the_inner_polygon_wins(mapped, tmp_path, field, values):
    write_geopackage(tmp_path / "map.labels.gpkg", [on_map(4, 5, 12, 16), on_map(0, 0, 20, 30)], values, field)
    expected = np.zeros((40, 48))
    expected[:20, :30], expected[4:12, 5:16] = 9, 1
    assert np.array_equal(read_layers(mapped).merged(), expected)


def test_geojson_in_degrees_lands_on_the_same_pixels(mapped, tmp_path):
    to_degrees = Transformer.from_crs(32632, 4326, always_xy=True)
    shape = shapely.transform(on_map(4, 5, 12, 16), to_degrees.transform, interleaved=False)
    write_geojson(tmp_path / "map.labels.geojson", [shape], ["non plastic"])
    labels = read_layers(mapped).merged()
    assert (labels[4:12, 5:16] == 8).all()
    assert np.count_nonzero(labels) == 8 * 11


@pytest.mark.parametrize("sign", [-1, 1])
def test_a_cube_without_a_place_takes_pixel_coordinates_and_the_image_wins(tmp_path, sign):
    header = write_envi(tmp_path / "a.hdr", scene()[0], WAVELENGTHS_NM)
    write_geojson(tmp_path / "a.labels.geojson", [shapely.box(5, sign * 4, 16, sign * 12)], ["HDPE"])
    drawn = np.zeros((40, 48), np.uint8)
    drawn[4, 5] = 4
    save_labels(header, drawn)
    labels = read_layers(Recording(header)).merged()
    assert labels[4, 5] == 4
    assert np.count_nonzero(labels[4:12, 5:16] == 2) == np.count_nonzero(labels) - 1 == 8 * 11 - 1


def test_a_polygon_on_the_ground_labels_the_lines_of_a_flight(tmp_path):
    site = Scene(Ground(material("sand")), (Item(material("PE"), 1.0, 0.5, 0.6, 0.6),))
    flight = write_flight(tmp_path / "f", Simulation(site, straight(seconds=2)))
    truth = read_layers(Recording(flight)).merged() == 2
    (flight / "lines.labels.png").unlink()
    lat, lon = site.to_lat_lon(np.array([0.7, 1.3]), np.array([0.2, 0.8]))
    write_geojson(flight / "lines.labels.geojson", [shapely.box(lon[0], lat[0], lon[1], lat[1])], ["PE"])
    drawn = read_layers(Recording(flight)).merged() == 2
    assert truth.sum() > 200
    assert drawn[truth].all()
    assert drawn.sum() < 1.15 * truth.sum()


@pytest.mark.parametrize(
    ("shape", "field", "value", "cause"),
    [
        (on_map(0, 0, 5, 5), "class", "nylon", r"map\.tif.*unknown class 'nylon'"),
        (on_map(0, 0, 5, 5), "class", 12, "unknown class '12'"),
        (on_map(0, 0, 5, 5), "remark", "PET", "needs a field named class"),
        (on_map(900, 0, 905, 5), "class", "PET", r"none of its polygons lies on .*map\.tif"),
    ],
)
def test_unusable_polygons_say_why(mapped, tmp_path, shape, field, value, cause):
    write_geopackage(tmp_path / "map.labels.gpkg", [shape], [value], field)
    with pytest.raises(WracklineError, match=cause):
        read_layers(mapped)


def test_a_damaged_file_is_refused(mapped, tmp_path):
    (tmp_path / "map.labels.geojson").write_text('{"type": "Feat')
    with pytest.raises(WracklineError, match="damaged"):
        read_layers(mapped)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("5.0", "null", "damaged"),
        ("5.0", "Infinity", "damaged"),
        ("Polygon", "MultiLineString", "only points or lines"),
    ],
)
def test_a_label_that_cannot_be_used_is_not_passed_over(tmp_path, old, new, cause):
    header = write_envi(tmp_path / "a.hdr", scene()[0], WAVELENGTHS_NM)
    write_geojson(path := tmp_path / "a.labels.geojson", [shapely.box(5, 4, 16, 12)], ["PE"])
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(WracklineError, match=cause):
        read_layers(Recording(header))
