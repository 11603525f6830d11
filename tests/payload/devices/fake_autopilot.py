"""An autopilot on a loopback UDP port. Like ArduPilot on a spare port, it streams only what it is asked for."""

import math
import select
import socket
import threading
import time

from pymavlink.dialects.v20 import common

from tests.payload.devices.contracts import Rig

SYSTEM, COMPONENT = 7, 1
GEOID_M = 47.0
UNIX_AT_BOOT_S = 1_750_000_000
METRES_PER_DEGREE = 111_195


class FakeAutopilot(threading.Thread):
    def __init__(self):
        super().__init__(daemon=True)
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.bind(("127.0.0.1", 0))
        self.address = f"mavlink:udpout:127.0.0.1:{self.socket.getsockname()[1]}"
        self.heard = []
        self.peers = set()
        self.stopped = False
        self.fix = True
        self.north_m_s = 0.0
        self.ellipsoid_mm = round(Rig.lat_lon_height[2] * 1000)
        self.ranges = [(950, 25), (120, 0)]  # centimetres and orientation; the second looks ahead
        self.accessory = None  # the component and type of a device that beats first, and names an autopilot
        self._mavlink = common.MAVLink(None, SYSTEM, COMPONENT)
        self.plug(True)

    def plug(self, plugged):
        """It reboots, and forgets all requests."""
        self.periods_s = {common.MAVLINK_MSG_ID_HEARTBEAT: 0.1} if plugged else {}
        self.booted_s = time.monotonic()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.stopped = True
        self.join()
        self.socket.close()

    def run(self):
        sent_s, peer = {}, None
        while not self.stopped:
            if select.select([self.socket], [], [], 0.01)[0]:
                data, peer = self.socket.recvfrom(4096)
                self.peers.add(peer)
                self._hear(data)
            now_s = time.monotonic()
            for message_id, period_s in list(self.periods_s.items()):
                if peer and now_s - sent_s.get(message_id, 0) >= period_s:
                    sent_s[message_id] = now_s
                    if self.accessory and message_id == common.MAVLINK_MSG_ID_HEARTBEAT:
                        other = common.MAVLink(None, SYSTEM, self.accessory[0])
                        beat = other.heartbeat_encode(self.accessory[1], common.MAV_AUTOPILOT_GENERIC, 0, 0, 4)
                        self.socket.sendto(beat.pack(other), peer)
                    for message in self._messages(message_id, max(int((now_s - self.booted_s) * 1000), 0)):
                        self.socket.sendto(message.pack(self._mavlink), peer)

    def _hear(self, data):
        for message in self._mavlink.parse_buffer(data) or ():
            self.heard.append(message)
            is_request = message.get_type() == "COMMAND_LONG" and message.command == common.MAV_CMD_SET_MESSAGE_INTERVAL
            if is_request and self.periods_s and message.target_system == SYSTEM:
                self.periods_s[int(message.param1)] = message.param2 / 1e6

    def _messages(self, message_id, boot_ms):
        lat_deg, lon_deg, height_m = Rig.lat_lon_height
        lat_deg += self.north_m_s * boot_ms / 1000 / METRES_PER_DEGREE
        place = round(lat_deg * 1e7), round(lon_deg * 1e7), round((height_m - GEOID_M) * 1000)
        make = self._mavlink
        gnss = 3 if self.fix else 1, *place, 90, 120, 0, 0, 12, self.ellipsoid_mm, 1800, 2600
        messages = [
            make.heartbeat_encode(common.MAV_TYPE_QUADROTOR, common.MAV_AUTOPILOT_ARDUPILOTMEGA, 0, 0, 4),
            make.attitude_encode(boot_ms, *map(math.radians, Rig.roll_pitch_yaw), 0, 0, 0),
            make.global_position_int_encode(boot_ms, *place, 9000, round(self.north_m_s * 100), 0, 0, 0),
            make.gps_raw_int_encode(boot_ms * 1000, *gnss),
            make.system_time_encode(UNIX_AT_BOOT_S * 10**6 + boot_ms * 1000, boot_ms),
            *(make.distance_sensor_encode(boot_ms, 20, 4000, cm, 0, 0, facing, 255) for cm, facing in self.ranges),
        ]
        return [message for message in messages if message.get_msgId() == message_id]
