"""From a probe's scan lines to the fan-shaped picture."""

import cv2
import numpy as np

from dorsum.core.arrays import Image
from dorsum.geometry.boxes import Box


class ScanConverter:
    """Draws (scan line, sample) frames as a fan, at one pixel per sample, the probe at the bottom.

    Line i of N lies at (i − (N − 1) / 2) · `line_angle_rad` from vertical, positive to the right,
    and sample j lies j + `offset_px` from the point where the lines meet.
    """

    def __init__(self, *, lines: int, samples: int, line_angle_rad: float, offset_px: float):
        self.box = fan_box(lines, samples, line_angle_rad, offset_px)
        self.probe_px = (float(-self.box.x), float(-self.box.y))
        """The (x, y) in the picture at which the lines meet."""
        x = np.arange(self.box.width, dtype=np.float32) + self.box.x
        up = -(np.arange(self.box.height, dtype=np.float32) + self.box.y)[:, None]
        self._sample = (np.hypot(x, up) - offset_px).astype(np.float32)
        self._line = (np.arctan2(x, up) / line_angle_rad + (lines - 1) / 2).astype(np.float32)
        outside = (self._line < 0) | (self._line > lines - 1)
        outside |= (self._sample < 0) | (self._sample > samples - 1)
        self._sample[outside] = -2

    def __call__(self, frame: Image) -> Image:
        return cv2.remap(frame, self._sample, self._line, cv2.INTER_LINEAR)


def fan_box(lines: int, samples: int, line_angle_rad: float, offset_px: float) -> Box:
    """The pixels that a fan covers, measured from the point where its lines meet."""
    half_angle, radius = line_angle_rad * (lines - 1) / 2, offset_px + samples - 1
    side = int(np.ceil(radius * np.sin(min(half_angle, np.pi / 2))))
    top = int(np.ceil(radius))
    bottom = int(np.floor(min(offset_px * np.cos(half_angle), radius * np.cos(half_angle))))
    return Box(-side, -top, 2 * side + 1, top - bottom + 1)
