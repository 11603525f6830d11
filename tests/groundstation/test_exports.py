import csv
import html
import itertools
import json
from xml.etree import ElementTree

import numpy as np
import pyogrio
import pyogrio.raw
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Geod

from groundstation.exports.exporter import Export, export
from groundstation.exports.selection import Selection
from groundstation.exports.walking import walking_order
from groundstation.plane import Plane
from groundstation.store import Store
from tests.groundstation.samples import FLIGHT, alert, degrees, picture, put_pass, review, unlocated_alert
from wrackline.formats.reviews import read_reviews

NOTE = '=HYPERLINK("x"), <img src=x onerror=alert(1)> ]]> & é\x07\nsecond line'
NAME = "@<b>Cala</b>"


@pytest.fixture(scope="module")
def store_file(tmp_path_factory):
    with Store(path := tmp_path_factory.mktemp("store") / "station.sqlite") as store:
        alerts = [alert(30), alert(10, polymer="PET", colour="blue"), alert(20, confidence=0.6), alert(15), alert(25)]
        put_pass(store, [*alerts, unlocated_alert(40)], name=NAME)
        store.place(FLIGHT, site=NAME)
        store.put_thumbnail(FLIGHT, 10, picture())
        store.put_thumbnail(FLIGHT, 20, picture())  # without a colour it is a wide crop, which the report leaves out
        review(store, 10, verdict="confirmed", note=NOTE)
        review(store, 15, verdict="not litter")
        review(store, 25, collected=True, checked_polymer="PP")
    return path


@pytest.fixture(scope="module")
def out(store_file, tmp_path_factory):
    export([store_file], folder := tmp_path_factory.mktemp("out"))
    return folder


def read_layer(path, layer=None):
    about, _, shapes, columns = pyogrio.raw.read(path, layer)
    return about, dict(zip(about["fields"], columns, strict=True)), shapely.from_wkb(shapes)


def texts(path, tag):
    return [each.text for each in ElementTree.parse(path).iterfind(f".//{{*}}{tag}")]


@pytest.mark.parametrize(("name", "layer"), [("items.geojson", None), ("survey.gpkg", "items")])
def test_gdal_reads_the_items_without_the_rejected_one(out, name, layer):
    about, columns, points = read_layer(out / name, layer)
    assert about["crs"] == "EPSG:4326"
    assert columns["id"].tolist() == [10, 20, 25, 30, 40]
    assert columns["class"].tolist() == ["blue PET", "PE", "PP", "PE", "PE"]
    assert columns["note"][0] == NOTE
    assert points[0].coords[0] == pytest.approx(degrees(0, 10), abs=1e-9)
    assert points[4] is None and np.isnan(columns["error_m"][4])


def test_the_geopackage_also_holds_density_and_coverage(out):
    assert read_layer(out / "survey.gpkg", "density")[1]["items"].sum() == 4
    assert read_layer(out / "survey.gpkg", "coverage")[2][0].contains(shapely.Point(degrees(1.9, 25)))
    assert read_layer(out / "density.geojson")[1]["swept_m2"].sum() == pytest.approx(200, rel=0.01)


@pytest.mark.parametrize("layer", ["items", "density", "coverage"])
def test_a_geopackage_layer_holds_only_its_stated_type(out, layer):
    about, _, shapes = read_layer(out / "survey.gpkg", layer)
    assert {shape.geom_type for shape in shapes if shape} == {about["geometry_type"]}


@pytest.mark.parametrize(("lon_deg", "parts"), [(8.5, 1), (179.99999, 2), (-179.99999, 2)])
def test_areas_run_anticlockwise_and_are_cut_at_the_date_line(lon_deg, parts):
    polygons = shapely.get_parts(Plane(lon_deg, -16.8).areas_in_degrees([shapely.box(-5, -5, 5, 5, ccw=False)]))
    areas_m2 = [Geod(ellps="WGS84").geometry_area_perimeter(polygon)[0] for polygon in polygons]
    assert len(areas_m2) == parts and sum(areas_m2) == pytest.approx(100, rel=0.001)
    assert np.abs(shapely.get_coordinates(polygons)).max() <= 180 and shapely.area(polygons).sum() < 1e-7


def test_a_spreadsheet_takes_notes_and_names_as_text(out):
    with (out / "items.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert (rows[0]["note"], rows[0]["site"], rows[0]["flight"]) == (f"'{NOTE}", f"'{NAME}", f"'{NAME}")
    assert (rows[4]["lat"], rows[2]["detected_polymer"], rows[2]["collected"]) == ("", "PE", "True")


@pytest.mark.parametrize("delimiter", ",;\t")
def test_no_cell_is_a_formula_whatever_the_spreadsheet_splits_on(tmp_path, delimiter):
    with Store(None) as store:
        put_pass(store, [alert(1)])
        review(store, 1, note='rope;=1+1;"=2"\t@SUM(1)\n+3; 2-3 m')
        Export(store, Selection()).write("csv", tmp_path / "items.csv")
    with (tmp_path / "items.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = [cell for row in csv.reader(file, delimiter=delimiter) for cell in row]
    assert not any(cell.lstrip(' "').startswith(tuple("=+-@")) for cell in cells)
    assert any("2-3 m" in cell for cell in cells)


def test_kml_and_gpx_keep_notes_as_text(out):
    note = NOTE.replace("\x07", "")
    assert texts(out / "items.kml", "description")[0].endswith(html.escape(note))  # globes read it as HTML
    assert note in texts(out / "items.kml", "value")
    assert len(texts(out / "items.kml", "href")) == len(texts(out / "items.kml", "IconStyle"))
    assert any(each.endswith(note) for each in texts(out / "route.gpx", "desc"))
    assert read_layer(out / "items.kml")[2][0].coords[0][:2] == pytest.approx(degrees(0, 10), abs=1e-8)


def test_the_route_visits_in_order_what_is_left_to_collect(out):
    [route] = read_layer(out / "route.gpx", "routes")[2]
    stops = sorted([degrees(0, north_m) for north_m in (10, 20, 30)], reverse=route.coords[0] > route.coords[-1])
    assert np.array(route.coords) == pytest.approx(np.array(stops), abs=1e-8)
    assert len(read_layer(out / "route.gpx", "waypoints")[2]) == 3


def test_reviews_name_a_polymer_only_where_someone_chose_it(out):
    reviews = read_reviews(out / "reviews.json")
    assert [(each.line, each.verdict, each.reason, each.polymer, each.is_plastic) for each in reviews] == [
        (125, "confirmed", None, None, True),
        (188, "rejected", "not litter", None, True),
        (312, "confirmed", None, "PP", True),
    ]


def test_reviews_of_items_that_a_new_model_lost_are_kept_for_training(tmp_path):
    with Store(None) as store:
        put_pass(store, [alert(1), alert(2)])
        for id in (1, 2):
            review(store, id, verdict="confirmed")
        store.put_alerts(FLIGHT, [alert(7, north_m=2)], "again")
        store.show_result(store.result_key(FLIGHT, "again"))
        Export(store, Selection()).write("reviews", tmp_path / "reviews.json")
    assert sorted(each.line for each in read_reviews(tmp_path / "reviews.json")) == [12, 25]


def test_the_report_holds_its_pictures_and_limits(out):
    report = (out / "report.html").read_text()
    assert (report.count('src="data:image/png'), report.count('src="data:image/jpeg')) == (2, 1)
    assert report.count("src=") == 3 + NOTE.count("src=")
    assert "<img src=x" not in report and NAME not in report
    for phrase in ("blue PET", "Black, buried and submerged", "screening, not a compliance count", "Area searched"):
        assert phrase in report


@pytest.mark.parametrize(
    ("options", "ids", "counted"),
    [
        (["--include-rejected"], [10, 15, 20, 25, 30, 40], 5),
        (["--polymer", "pet", "--colour", "blue"], [10], 1),
        (["--polymer", "PP"], [25], 1),
        (["--min-confidence", 0.95], [10], 1),
        (["--confirmed-only", "--flight", NAME], [10], 1),
    ],
)
def test_options_select_items(store_file, tmp_path, wrackline, options, ids, counted):
    printed = wrackline("export", store_file, "--out", tmp_path, "--format", "geojson", *options)
    features = json.loads((tmp_path / "items.geojson").read_text())["features"]
    assert [each["properties"]["id"] for each in features] == ids
    assert f": {counted} item" in printed


def test_mistakes_are_explained_and_write_nothing(store_file, out, tmp_path, wrackline):
    assert "--overwrite" in wrackline("export", store_file, "--out", out, fails=True)
    for options, cause in (
        ([store_file, "--site", "Cala"], "has no site 'Cala'; it has"),
        ([store_file, "--flight", "flight-9"], "has no flight"),
        ([store_file, "--mosaic", store_file], "neither a GeoTIFF nor MBTiles"),
        ([tmp_path / "absent.sqlite"], "does not exist"),
    ):
        assert cause in wrackline("export", *options, "--out", tmp_path, fails=True)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("alerts", [[], [unlocated_alert(1)], [alert(1)]])
def test_a_flight_without_a_track_exports_in_every_format(tmp_path, alerts):
    with Store(path := tmp_path / "station.sqlite") as store:
        store.put_alerts(FLIGHT, alerts)
    [survey] = export([path], tmp_path / "out")
    assert (survey.total.items, survey.total.per_hectare) == (len(alerts), None)
    assert pyogrio.read_info(tmp_path / "out" / "survey.gpkg", "items")["features"] == len(alerts)


def walked_m(points_m, order):
    return np.linalg.norm(np.diff(points_m[list(order)], axis=0), axis=1).sum()


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), max_size=30))
def test_a_walk_visits_every_point_once(points):
    assert sorted(walking_order(np.array(points, float).reshape(-1, 2))) == list(range(len(points)))


def test_walks_are_short():
    random = np.random.default_rng(0)
    for points_m in random.uniform(0, 100, (3, 7, 2)):
        shortest_m = min(walked_m(points_m, order) for order in itertools.permutations(range(7)))
        assert walked_m(points_m, walking_order(points_m)) <= 1.15 * shortest_m
    points_m = random.uniform(0, 100, (1000, 2))
    assert walked_m(points_m, walking_order(points_m)) < 0.8 * np.sqrt(1000 * 100**2)  # the best tour is about 0.73
