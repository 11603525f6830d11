"""Every field of the seven binary groups. Sizes follow the VectorNav SDK 0.22."""

from struct import Struct
from typing import NamedTuple

GPS_EPOCH_UNIX_S = 315_964_800  # 1980-01-06
TIME_VALID = 0b111  # `time.status`: time of week, date and UTC

# Bits of `ins.status`.
MODE_MASK = 0x03
GNSS_FIX = 0x04
IMU_ERROR = 0x10
MODE_ALIGNING, MODE_TRACKING, MODE_GNSS_LOST = 1, 2, 3


class Field(NamedTuple):
    name: str  # such as "ins.lat_lon_height"
    group: int  # from 0
    bit: int
    fixed: Struct
    repeated: Struct | None  # rows that follow; their count is the last but one of the fixed values


# name:struct format[*format of a repeated row], in order of bit. Bit 15 extends the field word, so it has no field.
_GNSS = (
    "utc:b5BH time_of_week_ns:Q week:H satellites:B fix:B lat_lon_height:3d position_ecef:3d velocity_ned:3f "
    "velocity_ecef:3f position_sd:3f velocity_sd:f time_sd:f time_info:Bb dop:7f satellite_info:BB*bBBBBbh - "
    "raw_measurements:dHBB*4BbBHddf status:H height_above_sea:d"
)
_GROUPS = {
    "common": "startup_ns:Q gps_ns:Q since_sync_ns:Q yaw_pitch_roll:3f quaternion:4f turn_rate:3f lat_lon_height:3d "
    "velocity_ned:3f acceleration:3f imu:6f magnetic_temperature_pressure:5f deltas:7f ins_status:H sync_count:I "
    "since_pps_ns:Q",
    "time": "startup_ns:Q gps_ns:Q time_of_week_ns:Q week:H since_sync_ns:Q since_pps_ns:Q utc:b5BH sync_count:I "
    "sync_out_count:I status:B",
    "imu": "status:H raw_magnetic:3f raw_acceleration:3f raw_turn_rate:3f temperature_c:f pressure_kpa:f "
    "delta_angle:4f delta_velocity:3f magnetic:3f acceleration:3f turn_rate:3f saturation:H reserved_12:40s",
    "gnss": _GNSS,
    "attitude": "status:H yaw_pitch_roll:3f quaternion:4f matrix:9f magnetic_ned:3f acceleration_ned:3f "
    "linear_acceleration_body:3f linear_acceleration_ned:3f yaw_pitch_roll_sd:3f reserved_9:12s reserved_10:28s "
    "reserved_11:24s heave:3f sd:f",
    "ins": "status:H lat_lon_height:3d position_ecef:3d velocity_body:3f velocity_ned:3f velocity_ecef:3f "
    "magnetic_ecef:3f acceleration_ecef:3f linear_acceleration_ecef:3f position_sd:f velocity_sd:f "
    "reserved_11:68s reserved_12:64s",
    "gnss2": _GNSS,
}


def _field(group: int, group_name: str, bit: int, entry: str) -> Field:
    name, formats = entry.split(":")
    fixed, _, repeated = formats.partition("*")
    return Field(f"{group_name}.{name}", group, bit, Struct(f"<{fixed}"), Struct(f"<{repeated}") if repeated else None)


FIELDS_BY_BIT = {
    (group, bit): _field(group, group_name, bit, entry)
    for group, (group_name, entries) in enumerate(_GROUPS.items())
    for bit, entry in enumerate(entries.split())
    if entry != "-"
}
FIELDS_BY_NAME = {field.name: field for field in FIELDS_BY_BIT.values()}
