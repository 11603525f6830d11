import pytest

from payload.devices.clocks import DeviceClock


def test_a_clock_that_restarts_within_a_batch_does_not_spoil_later_stamps():
    clock = DeviceClock()
    clock.observe(5000.0, 100.0)
    assert clock.stamp_s(5000.0) == 100.0
    clock.observe(0.05, 100.2)
    assert [clock.stamp_s(5000.1), clock.stamp_s(0.05)] == pytest.approx([100.2, 100.2])
    clock.observe(1.05, 101.2)
    assert clock.stamp_s(1.05) == pytest.approx(101.2)
