"""The short line that tells the pilot of new finds."""

import math

from wrackline.detection.alerts import Alert

NOTICE_S = 5.0  # more often would push the autopilot's own messages off the screen


class PilotNotices:
    def __init__(self) -> None:
        self._latest = ""
        self._finds = 0
        self._told_s = -math.inf

    def add(self, alert: Alert) -> None:
        if alert.revision == 0:
            self._finds += 1
            self._latest = alert.polymer + (f" {alert.length_m * 100:.0f} cm" if alert.length_m else "")

    def take(self, now_s: float) -> str | None:
        if not self._finds or now_s - self._told_s < NOTICE_S:
            return None
        others, self._finds, self._told_s = self._finds - 1, 0, now_s
        return f"Plastic: {self._latest}" + (f" and {others} more" if others else "")
