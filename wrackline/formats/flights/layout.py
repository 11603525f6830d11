"""The files of a flight folder."""

from pydantic import TypeAdapter

from wrackline.detection.alerts import Alert

# Replaced atomically. The manifest is written last, so a folder that has one has the others.
MANIFEST = "flight.json"
FRAMES_HEADER = "lines.hdr"
PROFILE = "profile.npz"
MODEL = "model.npz"
SETTINGS = "settings.toml"
# Append-only.
FRAMES = "lines.bil"  # whole sensor frames, (bands, samples) each
STAMPS = "stamps.bin"  # one STAMP_DTYPE record per frame
POSES = "poses.bin"  # POSE_DTYPE records, in time order
INS_BYTES = "ins.bin"  # as received
ALERTS = "alerts.jsonl"  # every revision, one `ALERT_JSON` a line
PICTURES, PICTURES_INDEX = "rgb.mjpeg", "rgb.bin"
CROPS, CROPS_INDEX = "crops.mjpeg", "crops.bin"
LOG = "log.jsonl"  # the payload's status, whenever its problems or drop counts changed

ALERT_JSON = TypeAdapter(Alert)
