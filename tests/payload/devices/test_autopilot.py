import math
from contextlib import closing

import pytest
from pymavlink.dialects.v20 import common

from payload.devices import autopilot
from payload.devices.connect import navigation
from payload.devices.settings import AutopilotSettings, NavigationSettings
from payload.uplink.uplink import Uplink
from tests.payload.devices.contracts import NavigationContract, Rig, take
from tests.payload.devices.fake_autopilot import GEOID_M, METRES_PER_DEGREE, UNIX_AT_BOOT_S, FakeAutopilot
from wrackline.detection.alerts import Alert
from wrackline.errors import DeviceError
from wrackline.link.keys import new_key
from wrackline.link.settings import LinkSettings

SEA_LEVEL_HEIGHT_M = Rig.lat_lon_height[2] - GEOID_M


@pytest.fixture
def peer():
    with FakeAutopilot() as peer:
        yield peer


def rig_for(peer, link=None, **fields):
    settings = NavigationSettings(source="autopilot", autopilot=AutopilotSettings(**fields))
    device = navigation(settings, link or LinkSettings(address=peer.address))
    return Rig(device, peer.plug, set_fix=lambda fix: setattr(peer, "fix", fix))


def placed(sample):
    return math.isfinite(sample.pose.lat_deg)


def samples(peer, count=1, where=placed, **fields):
    rig = rig_for(peer, **fields)
    with closing(rig.device):
        rig.device.open()
        return take(rig, count, where)


class TestAutopilot(NavigationContract):
    @pytest.fixture
    def rig(self, peer):
        return rig_for(peer)


def test_the_position_is_carried_forward_to_each_attitude(peer):
    peer.north_m_s = 10
    for sample in samples(peer, 12, lambda sample: placed(sample) and sample.unix_s):
        north_m = (sample.pose.lat_deg - Rig.lat_lon_height[0]) * METRES_PER_DEGREE
        assert north_m == pytest.approx(10 * (sample.unix_s - UNIX_AT_BOOT_S), abs=0.02)
        assert (sample.pose.speed_m_s, sample.pose.position_sd_m, sample.pose.height_sd_m) == (10, 1.8, 2.6)


@pytest.mark.parametrize("ellipsoid_mm", [0, round(SEA_LEVEL_HEIGHT_M * 1000)])
def test_a_height_above_sea_level_is_never_taken_as_ellipsoidal(peer, monkeypatch, tmp_path, ellipsoid_mm):
    peer.ellipsoid_mm = ellipsoid_mm
    monkeypatch.setattr(autopilot, "GEOID_GRID", tmp_path / "absent.gtx")
    with pytest.raises(DeviceError, match="above sea level only"):
        samples(peer)
    assert samples(peer, geoid_m=-30)[0].pose.height_m == pytest.approx(SEA_LEVEL_HEIGHT_M - 30)


@pytest.mark.skipif(not autopilot.GEOID_GRID.exists(), reason="needs proj-data")
def test_the_geoid_grid_stands_in_for_the_receiver(peer):
    peer.ellipsoid_mm = 0
    assert samples(peer)[0].pose.height_m == pytest.approx(SEA_LEVEL_HEIGHT_M + 47.8, abs=0.1)


def test_only_a_downward_rangefinder_within_its_limits_counts(peer):
    rig = rig_for(peer)
    with closing(rig.device):
        rig.device.open()
        assert {sample.range_m for sample in take(rig, 8, lambda sample: sample.range_m)} == {9.5}
        peer.ranges = [(4000, 25), (120, 0)]
        assert take(rig, 8, lambda sample: sample.range_m is None)


@pytest.mark.parametrize("accessory", [(154, common.MAV_TYPE_GENERIC), (156, common.MAV_TYPE_ADSB)])
def test_a_gimbal_or_transponder_is_not_taken_for_the_autopilot(peer, accessory):
    peer.accessory = accessory
    assert samples(peer)


def test_it_can_have_a_port_of_its_own_beside_a_radio(peer):
    assert samples(peer, link=LinkSettings(address="none"), address=peer.address)
    with pytest.raises(DeviceError, match=r"neither link\.address nor"):
        rig_for(peer, LinkSettings(address="none"))


def test_navigation_and_link_share_one_connection_that_never_commands_the_aircraft(peer, tmp_path):
    alert = Alert(id=1, polymer="PET", confidence=0.9, line=1, sample=1, box=(0, 0, 2, 2), pixels=9)
    link = LinkSettings(address=peer.address, status_text=True)
    rig, allowed = rig_for(peer, link), {"HEARTBEAT", "TUNNEL", "STATUSTEXT", "COMMAND_LONG"}
    with Uplink(link, new_key(), "drone", tmp_path) as uplink, closing(rig.device):
        rig.device.open()
        take(rig, 1, placed)
        uplink.send_alert("0123456789abcdef", alert)
        take(rig, 1, lambda _: {message.get_type() for message in list(peer.heard)} >= allowed)
    assert {message.get_type() for message in peer.heard} == allowed
    commands = {message.command for message in peer.heard if message.get_type() == "COMMAND_LONG"}
    assert commands == {common.MAV_CMD_SET_MESSAGE_INTERVAL}
    assert len(peer.peers) == 1
