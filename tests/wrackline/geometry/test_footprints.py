import numpy as np
import pytest
from affine import Affine
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Transformer
from scipy.spatial.transform import Rotation, Slerp

from tests.wrackline.geometry.oracle import distance_m, ground_position
from wrackline.geometry.earth import to_geodetic
from wrackline.geometry.footprints import (
    error_radius_m,
    footprints_from_map,
    footprints_from_poses,
    ground_points,
    swath_position,
)
from wrackline.geometry.mount import Mount
from wrackline.geometry.poses import MAX_POSE_GAP_S, POSE_DTYPE, Pose, interpolate

tilts = st.floats(-15, 15)
LEVEL = Pose(0, 40.7, 8.5, 60, 0, 0, 0, ground_m=50)


def points_of(poses, mount, sample):
    footprints = footprints_from_poses(np.array(poses, POSE_DTYPE), mount)
    return footprints, ground_points(footprints, swath_position(np.array([sample + 0.5]), (0, 240)))[:, 0]


@given(
    st.floats(-89.9, 89.9),
    st.floats(-180, 180),
    st.tuples(tilts, tilts, st.floats(-360, 360)),
    st.tuples(tilts, tilts, st.floats(-180, 180)),
    st.tuples(*[st.floats(-0.5, 0.5)] * 3),
    st.integers(0, 239),
)
def test_rays_land_where_an_independent_calculation_puts_them(lat, lon, attitude, boresight, lever_arm, sample):
    pose = Pose(0, lat, lon, 80, *attitude, ground_m=50)
    _, points = points_of([pose], Mount(fov_deg=20, boresight_deg=boresight, lever_arm_m=lever_arm), sample)
    expected = ground_position(pose, sample, 240, 20, boresight, lever_arm)
    assert distance_m(to_geodetic(points[0])[:2], expected) < 0.001


def test_sample_0_is_to_port():
    _, points = points_of([LEVEL], Mount(fov_deg=20), 0)
    assert to_geodetic(points[0])[1] < LEVEL.lon_deg


@pytest.mark.parametrize("fault", [{"lat_deg": np.nan}, {"ground_m": 61}, {"roll_deg": 85}, {"yaw_deg": np.nan}])
def test_a_pose_that_does_not_reach_the_ground_has_no_position(fault):
    _, points = points_of([LEVEL._replace(**fault), LEVEL], Mount(fov_deg=20), 0)
    assert np.isnan(points[0]).all() and np.isfinite(points[1]).all()


@pytest.mark.parametrize("position_sd_m", [0.02, 1.5])
def test_the_error_radius_holds_19_in_20(position_sd_m):
    rng = np.random.default_rng(0)
    stated = LEVEL._replace(position_sd_m=position_sd_m, height_sd_m=0.5, tilt_sd_deg=0.5, heading_sd_deg=10)
    true = np.array([stated] * 4000, POSE_DTYPE)
    metre_deg = position_sd_m / np.sqrt(2) / 111_000
    errors = {"lat_deg": metre_deg, "lon_deg": metre_deg / 0.758, "height_m": 0.5, "roll_deg": 0.5, "pitch_deg": 0.5}
    for name, sd in (errors | {"yaw_deg": 10}).items():
        true[name] += rng.normal(0, sd, len(true))
    mount = Mount(fov_deg=20, boresight_sd_deg=0)
    footprints, point = points_of([stated], mount, 5)
    misses_m = np.linalg.norm(points_of(true, mount, 5)[1] - point, axis=1)
    assert 0.95 <= (misses_m < error_radius_m(footprints, point)).mean() <= 0.995


def test_a_wide_map_follows_the_curve_of_the_earth():
    to_lon_lat = Transformer.from_crs("EPSG:4326", "EPSG:4326", always_xy=True)
    footprints = footprints_from_map(Affine(0.0005, 0, 10, 0, -0.0005, 60), to_lon_lat, 1000, range(3, 4))
    lat, lon, _ = to_geodetic(ground_points(footprints, swath_position(np.array([250.5]), (0, 1000)))[0, 0])
    assert distance_m((lat, lon), (60 - 3.5 * 0.0005, 10 + 250.5 * 0.0005)) < 0.05


@given(st.tuples(tilts, tilts, st.floats(0, 360)), st.tuples(tilts, tilts, st.floats(-90, 90)), st.floats(0, 1))
def test_attitude_is_interpolated_as_a_rotation(first, turn, share):
    second = (*turn[:2], (first[2] + turn[2]) % 360)
    track = np.array([Pose(0, 0, 179.9999, 5, *first), Pose(0.1, 0, -179.9999, 7, *second)], POSE_DTYPE)
    (pose,) = interpolate(track, np.array([0.1 * share]))
    expected = Slerp([0, 1], Rotation.from_euler("ZYX", [first[::-1], second[::-1]], degrees=True))(share)
    found = Rotation.from_euler("ZYX", pose[["yaw_deg", "pitch_deg", "roll_deg"]].tolist(), degrees=True)
    assert (found * expected.inv()).magnitude() < 1e-7
    assert pose["lon_deg"] % 360 == pytest.approx(179.9999 + 0.0002 * share, abs=1e-9)
    assert pose["height_m"] == pytest.approx(5 + 2 * share)


def test_no_pose_is_invented_in_a_gap_or_past_the_ends():
    track = np.array([LEVEL._replace(time_s=time_s) for time_s in (0, 0.1, 0.2 + MAX_POSE_GAP_S)], POSE_DTYPE)
    poses = interpolate(track, np.array([-0.01, 0.05, 0.3, 5, np.nan]))
    assert np.isfinite(poses["lat_deg"]).tolist() == [False, True, False, False, False]
