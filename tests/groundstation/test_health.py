import pytest

from groundstation.page.health import SILENT_AFTER_S, drone_status
from wrackline.link.messages import Health

CAPPED = ("The lens cap is on.",)


@pytest.mark.parametrize(
    ("health", "age_s", "state", "level"),
    [
        (Health(), SILENT_AFTER_S - 1, "READY", "good"),
        (Health(), SILENT_AFTER_S + 1, "SILENT", "bad"),
        (Health(), -3600, "SILENT", "bad"),  # the laptop's clock was set back
        (Health(problems=CAPPED), 0, "NOT READY", "bad"),
        (Health(problems=CAPPED, recording=True), 0, "FAULT", "bad"),
        (Health(warnings=("The dark level is old.",)), 0, "READY", "warning"),
        (Health(recording=True, searching=True), 0, "SEARCHING", "good"),
    ],
)
def test_one_word_sums_up_a_drone(health, age_s, state, level):
    status = drone_status("gull", None, health, age_s)
    assert (status.state, status.level) == (state, level)
    assert set(health.problems + health.warnings) <= set(status.reasons)


def test_worrying_gauges_are_marked():
    health = Health(has_fix=True, ins_mode=2, line_rate_hz=12.5, dropped_lines=3, saturated_share=0.2, disk_minutes=9)
    worrying = {gauge.name: gauge.text for gauge in drone_status("gull", None, health, 1).gauges if gauge.worrying}
    assert worrying == {"Dropped": "3", "Saturated": "20%", "Disk left": "9 min"}
