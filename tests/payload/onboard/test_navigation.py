import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from payload.devices.interfaces import Frame, NavigationSample
from payload.onboard.navigation import phases
from payload.onboard.navigation.heights import GroundLevel, LevelSource
from payload.onboard.navigation.pairing import SyncPairing
from payload.onboard.navigation.phases import Interrupted, Phase, PhaseWatch
from payload.onboard.navigation.track import Track
from payload.onboard.searcher import LineNumbers
from payload.settings import GroundSettings
from wrackline.formats.flights import Launch
from wrackline.geometry.poses import POSE_DTYPE, Pose, interpolate

LAUNCH = Launch(lat_deg=-17.0, lon_deg=179.99999, ground_m=48.0)


def pose(time_s, up_m=0.3, **changes):
    return Pose(time_s, LAUNCH.lat_deg, LAUNCH.lon_deg, LAUNCH.ground_m + up_m, 0, 0, 0)._replace(**changes)


def hold(watch, start_s, stop_s, **changes):
    for time_s in np.arange(start_s, stop_s, 0.1):
        watch.update(NavigationSample(pose(time_s, **changes), unix_s=1000 + time_s))
    return watch.phase


def test_a_real_quadcopter_in_the_air_is_never_taken_to_be_on_the_ground(shared_data):
    """From its attitude alone, wherever in the log the payload starts."""
    log = np.loadtxt(shared_data / "navigation" / "quadcopter-attitude.csv", delimiter=",", skiprows=1)
    for start in range(0, len(log) - 60, 3):
        watch = PhaseWatch(GroundSettings(), log[start, 0])
        for time_s, roll_deg, pitch_deg, _ in log[start : start + 60]:
            watch.update(NavigationSample(pose(time_s, roll_deg=roll_deg, pitch_deg=pitch_deg)))
            assert watch.phase is not Phase.GROUND


def test_gnss_drift_on_the_ground_is_no_take_off_but_silence_is_doubt():
    watch = PhaseWatch(GroundSettings(), 0)
    assert hold(watch, 0, 5) is Phase.GROUND
    for second in range(5, 20):
        assert hold(watch, second, second + 1, up_m=0.3 * (second - 4), lon_deg=-179.99999) is Phase.GROUND
    watch.tick(20 + phases.MAX_SILENCE_S)
    assert watch.phase is Phase.UNSURE
    assert hold(watch, 23, 24 + phases.LANDED_STILL_S) is Phase.GROUND


@pytest.mark.parametrize("doubt", [{"up_m": 10}, {"lat_deg": math.nan, "up_m": math.nan}])
def test_stillness_aloft_or_without_a_fix_is_long_doubted(doubt):
    watch = PhaseWatch(GroundSettings(), 0)
    hold(watch, 0, 5)
    assert hold(watch, 5, 6, up_m=10, speed_m_s=1) is Phase.FLYING
    assert hold(watch, 6, 5 + phases.DOUBTFUL_STILL_S, **doubt) is Phase.FLYING


@pytest.mark.parametrize(("age_s", "lat_deg", "resumed"), [(5, -17, True), (3600, -17, False), (5, -18, False)])
def test_only_a_recent_flight_nearby_is_resumed(age_s, lat_deg, resumed):
    watch = PhaseWatch(GroundSettings(), 0, Interrupted(LAUNCH, 1000 - age_s))
    hold(watch, 0, 1, up_m=10, speed_m_s=1, lat_deg=lat_deg)
    assert (watch.launch == LAUNCH) == resumed


def test_flying_below_the_launch_point_falls_back_on_the_usual_height():
    level = GroundLevel(GroundSettings())
    grounded = level.grounded(NavigationSample(pose(0, up_m=-20, lat_deg=-17.001), range_m=0), LAUNCH)
    assert (level.source, grounded.height_m - grounded.ground_m, grounded.height_sd_m) == (LevelSource.ASSUMED, 10, 5)


@pytest.mark.parametrize("period_s", [0.08, 0.01])
def test_pairing_survives_an_ignored_pulse_a_late_frame_and_a_restart(period_s):
    pairing, number = SyncPairing(), 700
    for pulse in range(1, 200):
        pulse_s, count = pulse * period_s, pulse if pulse < 150 else pulse - 149
        if period_s > 0.02 or pulse % 2:  # packets come less often than fast pulses
            pairing.add(NavigationSample(pose(pulse_s), sync_count=count, sync_time_s=pulse_s))
        if pulse == 50:
            continue
        number += 1
        late_s = period_s * (1.6 if pulse == 100 else 0.2)
        time_s = pairing.time_of(Frame(None, pulse_s + 0.002 + late_s, number, 4000))
        assert time_s == (None if time_s is None and count < 5 else pytest.approx(pulse_s + 0.002))


@given(st.lists(st.tuples(st.floats(0.01, 0.9), st.floats(0, 0.6)), min_size=2, max_size=25))
def test_the_live_track_answers_as_the_recorded_one_will(gaps_and_delays_s):
    gaps_s, delays_s = np.transpose(gaps_and_delays_s)
    times_s = np.cumsum(gaps_s)
    arrivals = list(zip(np.maximum.accumulate(times_s + delays_s), times_s, strict=True))
    lines_s = np.arange(0, times_s[-1], 0.13)
    track, recorded, live = Track(), [], []
    for now_s in np.arange(0, times_s[-1] + 2, 0.05):
        while arrivals and arrivals[0][0] <= now_s:
            recorded += track.extend([pose(time_s := arrivals.pop(0)[1], up_m=time_s**2)])
        while len(live) < len(lines_s) and lines_s[len(live)] <= now_s and track.settle(lines_s[len(live)], now_s):
            live.append(track.poses_at(lines_s[[len(live)]])["height_m"][0])
    np.testing.assert_array_equal(live, interpolate(np.array(recorded, POSE_DTYPE), lines_s)["height_m"])


@given(st.lists(st.sampled_from([0, 0, 1, 1, 1, 5]), min_size=1))
def test_line_numbers_follow_any_drops(steps):
    numbers, recorded = LineNumbers(), np.cumsum(steps).tolist()
    for number in recorded:
        numbers.append(number)
    assert [numbers[line] for line in range(len(steps))] == recorded
