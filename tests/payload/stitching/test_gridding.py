import numpy as np
import rasterio
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree

from payload.stitching.grid import TILE_PX, Grid, Tile, plan_grid
from payload.stitching.gridding import BATCH_LINES, SEEN, Gridder
from payload.stitching.placing.outliers import believable
from payload.stitching.placing.swaths import Swaths
from payload.stitching.writing.tiffs import create_geotiff, fill_tiles

SAMPLES = 100
SAMPLE_M = 0.02


def wandering(seed, lines, step_m):
    random = np.random.default_rng(seed)
    turn = random.uniform(0, 6.3) + random.normal(0, 0.05, lines).cumsum()
    x, y = np.array([-np.sin(turn), np.cos(turn)]).cumsum(axis=1) * step_m + random.normal(0, 0.02, (2, lines))
    views = np.array([[np.cos(turn), 0 * x, x], [np.sin(turn), 0 * x, y], [0 * x, 0 * x, 1 + 0 * x]])
    return Swaths(np.arange(lines), views.transpose(2, 0, 1), SAMPLES)


@given(
    seed=st.integers(0, 999),
    motion=st.sampled_from([(20, 0.16), (40, 0.04), (10, 0.7), (2 * BATCH_LINES + 9, 0.0)]),
    pixel_m=st.sampled_from([0.013, 0.02, 0.05, 0.3]),
    fill_m=st.sampled_from([0, 0.1, 0.25]),
)
def test_each_pixel_takes_the_nearest_sample_to_within_a_pixel(seed, motion, pixel_m, fill_m):
    swaths = wandering(seed, *motion)
    grid, _ = plan_grid(swaths, pixel_m, fill_m, "test")
    gridder = Gridder(swaths, grid, fill_m)
    samples, coverage = np.zeros((2, *np.multiply(grid.tiles, TILE_PX)), int)
    for tile, rows in gridder.tasks():
        if sources := gridder.sources(tile, rows):
            window = tuple(slice(index * TILE_PX, (index + 1) * TILE_PX) for index in tile)
            samples[window], coverage[window] = sources.samples, sources.coverage

    places = grid.to_pixels(swaths.points(slice(None), (np.arange(SAMPLES) + 0.5) / 50 - 1)).reshape(2, -1).T
    centres = np.argwhere(coverage)[:, ::-1] + 0.5
    taken_px = np.hypot(*(places[samples[coverage > 0]] - centres).T)
    assert (taken_px <= KDTree(places).query(centres)[0] + 1.42).all()
    half_diagonal_px = 0.7072 * max(1, SAMPLE_M / pixel_m)
    assert (taken_px <= np.where(coverage[coverage > 0] == SEEN, half_diagonal_px, fill_m / pixel_m + 1e-3)).all()
    assert KDTree(centres).query(places)[0].max() < 1.6  # no part of a line is missing


@given(seed=st.integers(0, 999), wild=st.sets(st.integers(0, 199), max_size=8), speed_m_s=st.sampled_from([0, 2, 60]))
def test_only_the_wild_positions_are_dropped(seed, wild, speed_m_s):
    random, times_s = np.random.default_rng(seed), np.arange(200) / 12.5
    track = np.outer(times_s, [speed_m_s, 0]) + random.normal(0, 0.1, (200, 2))
    track[list(wild), 1] += 10 ** random.uniform(2.5, 7, len(wild))
    assert set(np.flatnonzero(~believable(track, times_s))) == wild


def test_a_wild_time_does_not_excuse_a_wild_position():
    times_s = 1.7e9 + np.arange(100) / 12.5
    track = np.outer(np.arange(100), [0.16, 0])
    times_s[40], track[40] = 0, 3e5
    assert np.flatnonzero(~believable(track, times_s)).tolist() == [40]


def test_a_track_that_jumps_and_carries_on_is_kept():
    times_s = np.arange(300) / 12.5
    track = np.column_stack([2 * times_s, 8.0 * (times_s > 2) + 500.0 * (times_s > 18)])
    assert believable(track, times_s).all()
    assert believable(np.floor(times_s)[:, None] * 6, times_s).all()  # a fix held for each whole second


def test_gdal_reads_sparse_tiles_and_their_overviews(tmp_path):
    grid, path = Grid(0, 1000, 1.0, 1100, 700, None), tmp_path / "sparse.tif"
    with create_geotiff(path, grid, count=1, dtype="uint8", nodata=9, compress="deflate"):
        pass
    expected = np.full((6 * TILE_PX, 9 * TILE_PX), 9, np.uint8)
    with fill_tiles(path, grid, 9, lambda pixels: pixels[::2, ::2]) as tiles:
        for tile in (Tile(0, 0), Tile(1, 1), Tile(0, 2), Tile(5, 8)):
            pixels = np.random.default_rng(tile).integers(10, 255, (TILE_PX, TILE_PX), np.uint8)
            expected[tile.row * TILE_PX :, tile.column * TILE_PX :][:TILE_PX, :TILE_PX] = pixels
            tiles.write(tile, pixels)
    for level, step in ((None, 1), (0, 2), (1, 4)):
        with rasterio.open(path, overview_level=level) as dataset:
            np.testing.assert_array_equal(dataset.read(1), expected[:700:step, :1100:step])
    assert path.stat().st_size < 7 * TILE_PX**2
