"""How the line camera sits on the aircraft."""

from pydantic import BaseModel, ConfigDict, Field


class Mount(BaseModel):
    """The camera is a pinhole that looks down its z axis, with sample 0 on the -y (port) side."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    fov_deg: float = Field(gt=0, lt=170)  # across the lit samples, edge to edge
    boresight_deg: tuple[float, float, float] = (0, 0, 0)  # roll, pitch, yaw: camera to body
    lever_arm_m: tuple[float, float, float] = (0, 0, 0)  # forward, starboard, down: INS to camera
    time_offset_s: float = 0  # added to a line's time to get its true time on the navigation's clock
    boresight_sd_deg: float = Field(default=1.0, ge=0)  # as mounted by eye, until calibrated
    time_offset_sd_s: float = Field(default=0.04, ge=0)
