"""A frame with its contour drawn on it."""

import cv2
import numpy as np

from dorsum.core.arrays import Image
from dorsum.core.track import Status, Track
from dorsum.geometry.curves import round_off
from dorsum.plot.colours import OTHER_PARTS_RGB, STATUS_RGB

_SHIFT = 4
"""OpenCV draws at fractions of a pixel if given this many extra bits."""


def draw_overlay(screen: Image, track: Track, row: int) -> Image:
    """A grey frame as RGB with one row of a track on it, and its status in words unless ``ok``."""
    picture: Image = cv2.cvtColor(screen, cv2.COLOR_GRAY2RGB)
    status = Status(track.status[row])
    colour = STATUS_RGB[status]
    unit = max(screen.shape[0] / 300, 1)
    if status != Status.MISSING:
        points = (track.points_px[row] * 2**_SHIFT).round().astype(np.int32)
        on_tongue = np.array([part == "tongue" for part, _ in track.landmarks])
        line = round_off(points[on_tongue].astype(float)).astype(np.int32)
        cv2.polylines(picture, [line], False, colour, round(unit), cv2.LINE_AA, _SHIFT)
        radius = round(1.6 * unit * 2**_SHIFT)
        for point, is_tongue in zip(points.tolist(), on_tongue, strict=True):
            fill = colour if is_tongue else OTHER_PARTS_RGB
            cv2.circle(picture, point, radius, fill, cv2.FILLED, cv2.LINE_AA, _SHIFT)
    if status != Status.OK:
        corner = (round(6 * unit), screen.shape[0] - round(8 * unit))
        cv2.putText(
            picture, status.name.lower(), corner, 0, 0.45 * unit, colour, round(unit), cv2.LINE_AA
        )
    return picture
