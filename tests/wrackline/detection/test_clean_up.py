import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from training.evaluation.scoring import without_borders
from wrackline.classes import PE, PP, UNUSABLE
from wrackline.detection.clean_up import StreamingCleanUp, cleaned_up


def test_specks_go_holes_fill_and_unusable_pixels_stay():
    expected = np.zeros((20, 30), np.uint8)
    expected[:, 10:20], expected[:, 20:], expected[3, 13] = PE, PP, UNUSABLE
    noisy = expected.copy()
    noisy[5:7, 2:4], noisy[9, 14], noisy[12, 25] = PE, 0, PE
    np.testing.assert_array_equal(cleaned_up(noisy), expected)


@given(st.integers(0, 999), st.lists(st.integers(0, 60)))
def test_streaming_gives_the_same_map(seed, cuts):
    classes = np.random.default_rng(seed).integers(0, 3, (30, 8), np.uint8).repeat(2, axis=0).repeat(2, axis=1)
    clean, result = StreamingCleanUp(*classes.shape), np.full_like(classes, 99)
    for block in np.split(classes, sorted(cuts)):
        first_line, final = clean(block)
        result[first_line : first_line + len(final)] = final
    np.testing.assert_array_equal(result, cleaned_up(classes))


def test_borders_are_left_out_on_both_sides():
    assert without_borders(np.array([[9, 9, 9, 2, 2, 2]], np.uint8)).tolist() == [[9, 9, 0, 0, 2, 2]]
