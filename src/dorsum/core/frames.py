"""A recording's pictures, read only when asked for."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from dorsum.core.arrays import Floats, Image
from dorsum.core.errors import DorsumError, require_positive

MAX_PIXELS = 40_000_000
"""The largest picture that is read. An 8K screen has 33 million pixels."""


class FrameSource(Protocol):
    """The two operations behind every reader."""

    def stream(self) -> Iterator[Image]:
        """Every picture in order, as 8-bit grey (row, column)."""

    def sample(self, count: int) -> list[Image]:
        """Up to `count` pictures from all over the recording, whichever are quickest to get."""


@dataclass(frozen=True)
class Geometry:
    """How a picture's pixels lie in space."""

    mm_per_px: float | None = None
    """The height of a pixel, or None if it is unknown."""
    pixel_aspect: float = 1.0
    """A pixel's width ÷ its height."""
    probe_px: tuple[float, float] | None = None
    """The (x, y) at which the scan lines meet, where the file says."""
    depth_px: int | None = None
    """The length of a scan line, where the file says."""

    def __post_init__(self) -> None:
        require_positive(self.mm_per_px, "the scale in mm per pixel")


@dataclass(frozen=True, eq=False)
class Frames:
    """Pictures with a time each. Iterate over it to get them one by one."""

    source: FrameSource
    times_s: Floats
    """Seconds on the audio's clock; all NaN for unrelated stills."""
    names: tuple[str, ...]
    """The name of the one file that holds them all, or of each picture's own file."""
    geometry: Geometry = Geometry()
    fingerprint: str = ""
    """Changes when the input does."""

    @classmethod
    def from_array(
        cls, images: Image, *, fps: float | None, mm_per_px: float | None = None
    ) -> "Frames":
        """Wrap 8-bit grey (time, row, column) pictures. With ``fps=None`` they are stills."""
        if images.ndim != 3 or images.dtype != np.uint8 or not images.size:
            raise DorsumError(
                "expected uint8 pictures of shape (time, row, column), "
                f"found {images.dtype} of shape {images.shape}"
            )
        return cls(_Stack(images), even_times(len(images), fps), ("array",), Geometry(mm_per_px))

    def __len__(self) -> int:
        return len(self.times_s)

    def __iter__(self) -> Iterator[Image]:
        return self.source.stream()

    @property
    def are_stills(self) -> bool:
        return bool(np.isnan(self.times_s[0]))

    def with_scale(self, mm_per_px: float) -> "Frames":
        return replace(self, geometry=replace(self.geometry, mm_per_px=mm_per_px))


def even_times(count: int, fps: float | None) -> Floats:
    """The times of `count` frames at a steady rate from 0; NaN if there is no rate."""
    require_positive(fps, "the frame rate")
    return np.arange(count) / (fps or np.nan)


def spread(total: int, count: int) -> list[int]:
    """Up to `count` indices, evenly through `total` items."""
    count = min(count, total)
    return [(2 * i + 1) * total // (2 * count) for i in range(count)]


@dataclass(frozen=True, eq=False)
class _Stack:
    images: Image

    def stream(self) -> Iterator[Image]:
        return iter(self.images)

    def sample(self, count: int) -> list[Image]:
        return [self.images[i] for i in spread(len(self.images), count)]
