"""Where the line camera's slit falls in the RGB camera's picture."""

from pydantic import BaseModel, ConfigDict


class RgbAlignment(BaseModel):
    """The slit's two ends as (x, y), in shares of the picture's width and height from its top left corner.

    The cameras are fixed side by side, so the slit stays put in the picture at any flying height.
    The default is a guess for cameras not yet aligned: the slit spans the middle row, with forward at the top.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    port: tuple[float, float] = (0.0, 0.5)  # the outer edge of the first lit sample
    starboard: tuple[float, float] = (1.0, 0.5)

    def locate(self, u: float, shape: tuple[int, ...]) -> tuple[float, float]:
        """Column and row, in a picture of this shape, of the swath position `u` (-1 to port, 1 to starboard)."""
        x, y = (first + (last - first) * (u + 1) / 2 for first, last in zip(self.port, self.starboard, strict=True))
        return x * shape[1], y * shape[0]
