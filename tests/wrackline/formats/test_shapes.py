import contextlib
import json
import zipfile

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Transformer

from wrackline.errors import FormatError
from wrackline.formats.user_files import shapes
from wrackline.formats.user_files.shapes import read_area, read_lines

RING = [[8.5, 40.7], [8.502, 40.7], [8.502, 40.701], [8.5, 40.701], [8.5, 40.7]]
HOLE = [[8.5005, 40.7002], [8.501, 40.7002], [8.501, 40.7006], [8.5005, 40.7002]]
POLYGON = {"type": "Polygon", "coordinates": [RING]}
COORDINATES = " ".join(f"{lon},{lat},0" for lon, lat in RING)


def collection(*geometries, **members):
    features = [{"type": "Feature", "properties": {"name": "Città"}, "geometry": each} for each in geometries]
    return json.dumps({"type": "FeatureCollection", "features": features, **members}, ensure_ascii=False)


def kml(coordinates=COORDINATES, inner=""):
    ring = f"<LinearRing><coordinates>{coordinates}</coordinates></LinearRing>"
    return (
        '<?xml version="1.0" encoding="UTF-8"?><kml xmlns="http://www.opengis.net/kml/2.2"><Document><Folder>'
        "<Placemark><name>Città</name><Point><coordinates>1,1</coordinates></Point></Placemark>"
        f"<Placemark><Polygon><outerBoundaryIs>{ring}</outerBoundaryIs>{inner}</Polygon></Placemark>"
        "</Folder></Document></kml>"
    )


def in_utm():
    ring = np.column_stack(Transformer.from_crs(4326, 32632, always_xy=True).transform(*np.array(RING).T))
    return {"type": "Polygon", "coordinates": [ring.tolist()]}


def saved(folder, text, encoding="utf-8"):
    (path := folder / "site.txt").write_text(text, encoding=encoding)
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        json.dumps(POLYGON),
        collection(None, {"type": "Point", "coordinates": [1, 1]}, POLYGON, POLYGON),
        collection({"type": "MultiPolygon", "coordinates": [[[[*place, 12] for place in RING[:-1]]]]}),
        collection({"type": "LineString", "coordinates": RING}),
        collection(in_utm(), crs={"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::32632"}}),
        collection(POLYGON, crs={"type": "name", "properties": {"name": "urn:ogc:def:crs:OGC:1.3:CRS84"}}),
        kml(),
        "\r\n " + kml(COORDINATES.replace(" ", "\r\n\t").replace(",", ", ")),
    ],
    ids=range(8),
)
def test_one_area_however_it_is_saved(tmp_path, text, encoding):
    area = read_area(saved(tmp_path, text, encoding))
    assert shapely.hausdorff_distance(area, shapely.Polygon(RING)) < 1e-9


def test_a_kmz_with_a_hole(tmp_path):
    hole = " ".join(f"{lon},{lat}" for lon, lat in HOLE)
    inner = f"<innerBoundaryIs><LinearRing><coordinates>{hole}</coordinates></LinearRing></innerBoundaryIs>"
    with zipfile.ZipFile(path := tmp_path / "site.kmz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("doc.kml", kml(inner=inner))
    assert read_area(path).equals(shapely.Polygon(RING, [HOLE]))


def test_lines_or_else_outlines(tmp_path):
    line = {"type": "LineString", "coordinates": RING[:2]}
    assert read_lines(saved(tmp_path, collection(line, POLYGON))).equals(shapely.LineString(RING[:2]))
    assert read_lines(saved(tmp_path, kml())).equals(shapely.LineString(RING))
    with pytest.raises(FormatError, match="holds no line"):
        read_lines(saved(tmp_path, collection()))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is not GeoJSON, KML or KMZ"),
        (json.dumps(POLYGON)[:-3], "not valid GeoJSON"),
        (kml()[:-3], "not valid KML"),
        (kml(COORDINATES.replace(".", ",")), "is not longitude,latitude"),
        (collection(in_utm()), "not longitude then latitude"),
        (collection(POLYGON, crs={"properties": {"name": "/etc/passwd"}}), "not an EPSG code"),
        (collection({"type": "LineString", "coordinates": RING[:3]}), "holds no area"),
        (collection({"type": "Polygon", "coordinates": [[RING[i] for i in (0, 2, 1, 3)]]}), "Self-intersection"),
        ('{"a":' + "[" * 100_000, "nested too deeply"),
        ('<!DOCTYPE k [<!ENTITY x SYSTEM "site.txt">]><kml>&x;</kml>', "undefined entity"),
    ],
    ids=range(10),
)
def test_the_cause_is_named(tmp_path, text, cause):
    with pytest.raises(FormatError, match=rf"site\.txt.*{cause}"):
        read_area(saved(tmp_path, text))


def test_a_kmz_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(shapes, "MAX_SHAPE_BYTES", 2**20)
    with zipfile.ZipFile(path := tmp_path / "site.kmz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("doc.kml", kml() + " " * 2**20)
    with pytest.raises(FormatError, match="up to 1 MB"):
        read_area(path)


@given(
    st.sampled_from(["Polygon", "MultiPolygon", "LineString", "Point", "Feature", 3]),
    st.recursive(st.none() | st.floats(-200, 200) | st.text(max_size=1), lambda inner: st.lists(inner, max_size=4)),
)
def test_any_geometry_is_read_or_refused(tmp_path_factory, kind, coordinates):
    path = saved(tmp_path_factory.getbasetemp(), collection({"type": kind, "coordinates": coordinates}))
    with contextlib.suppress(FormatError):
        assert read_area(path).area > 0
