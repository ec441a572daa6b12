"""Upright rectangles of whole pixels."""

from typing import NamedTuple

import numpy as np

from dorsum.core.arrays import Floats


class Box(NamedTuple):
    """The pixels from column `x` and row `y`. It may reach outside a picture."""

    x: int
    y: int
    width: int
    height: int

    @classmethod
    def around(cls, points: Floats, *, aspect: float, margin: float) -> "Box":
        """The box of a given width ÷ height that holds the points, enlarged `margin` times."""
        flat = points.reshape(-1, 2)
        low, high = np.nanmin(flat, axis=0), np.nanmax(flat, axis=0)
        span = high - low
        height = max(span[0] / aspect, span[1], 8) * margin
        size = np.array([height * aspect, height])
        corner = (low + high - size + 1) / 2
        return cls(*(round(float(value)) for value in (*corner, *size)))

    @property
    def corners(self) -> Floats:
        """The centres of the top-left and bottom-right pixels."""
        return np.array([[0, 0], [self.width - 1, self.height - 1]], float) + self[:2]

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.y, self.y + self.height), slice(self.x, self.x + self.width)

    @property
    def area(self) -> int:
        return self.width * self.height

    def overlap(self, other: "Box") -> "Box":
        """The pixels in both boxes; its area is 0 if there are none."""
        x, y = max(self.x, other.x), max(self.y, other.y)
        right = min(self.x + self.width, other.x + other.width)
        bottom = min(self.y + self.height, other.y + other.height)
        return Box(x, y, max(right - x, 0), max(bottom - y, 0))

    def within(self, other: "Box") -> "Box":
        """This box, measured from the other's corner."""
        return self._replace(x=self.x - other.x, y=self.y - other.y)

    def nudged(self, zoom: float, right: float, down: float) -> "Box":
        """This box enlarged about its middle, and moved by shares of its width and height."""
        corners = self.corners + np.multiply([right, down], self[2:])
        return Box.around(corners, aspect=self.width / self.height, margin=zoom)
