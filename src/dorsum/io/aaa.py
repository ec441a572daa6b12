"""Raw ultrasound as Articulate Assistant Advanced exports it, and as UltraSuite keeps it."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dorsum.core.arrays import Image
from dorsum.core.errors import FileError
from dorsum.core.frames import MAX_PIXELS, Frames, Geometry, even_times, spread
from dorsum.core.recording import Recording
from dorsum.imaging.scan_conversion import ScanConverter, fan_box
from dorsum.io.audio import read_audio
from dorsum.io.files import beside, fingerprint, naming, read_text, require_content
from dorsum.io.tables import Row, fold, number

MAX_SIDE = 16_384
"""The most scan lines, samples per line, or samples of offset."""


def read_ult(path: Path, *, fps: float | None = None) -> Recording:
    """Open a ``.ult`` file, with the parameter file and the sound that lie beside it."""
    size = require_content(path)
    found = beside(path, "US.txt", ".param")
    if found is None:
        raise FileError(path, f"needs its parameters, {path.stem}US.txt or .param, beside it")
    parameters = _Parameters(found)
    lines, samples = (parameters.count(name) for name in ("NumVectors", "PixPerVector"))
    angle = parameters.get("Angle", above=0, below=2 * math.pi / lines)
    offset = parameters.get("ZeroOffset", above=-1, below=MAX_SIDE)
    if parameters.get("BitsPerPixel") != 8:
        raise FileError(found, "BitsPerPixel must be 8; deeper exports are not read")
    if fan_box(lines, samples, angle, offset).area > MAX_PIXELS:
        raise FileError(
            found, f"gives a fan over the limit of {MAX_PIXELS // 10**6} million pixels"
        )
    count, spare = divmod(size, lines * samples)
    if spare:
        raise FileError(
            path,
            f"is cut short or does not match {found.name}: {size} bytes is not a whole number "
            f"of frames of {lines}×{samples}",
        )
    convert = ScanConverter(lines=lines, samples=samples, line_angle_rad=angle, offset_px=offset)
    rate = parameters.get("FramesPerSec", above=0) if fps is None else fps
    mm_per_px = 1 / parameters.get("PixelsPerMm", above=0)
    frames = Frames(
        _ScanLines(path, count, (lines, samples), convert),
        even_times(count, rate) + parameters.get("TimeInSecsOfFirstFrame"),
        names=(path.name,),
        geometry=Geometry(mm_per_px, probe_px=convert.probe_px, depth_px=samples),
        fingerprint=fingerprint(path, found),
    )
    sound = beside(path, ".wav", "_Track0.wav")
    return Recording(path.stem, frames, read_audio(sound)[0] if sound else None)


class _Parameters:
    """The ``Name=value`` lines of a parameter file."""

    def __init__(self, path: Path) -> None:
        self._path = path
        pairs = (line.partition("=") for line in read_text(path).splitlines())
        self._rows = {
            fold(name): Row(line, [value.strip()]) for line, (name, _, value) in enumerate(pairs, 1)
        }

    def get(self, name: str, *, above: float = -math.inf, below: float = math.inf) -> float:
        if fold(name) not in self._rows:
            raise FileError(self._path, f"has no line for {name}")
        value = number(self._path, self._rows[fold(name)], 0)
        if not above < value < below:
            raise FileError(
                self._path, f"{name} must be above {above:g} and below {below:g}, not {value:g}"
            )
        return value

    def count(self, name: str) -> int:
        value = self.get(name, above=1, below=MAX_SIDE)
        if not value.is_integer():
            raise FileError(self._path, f"{name} must be a whole number, not {value:g}")
        return int(value)


@dataclass(frozen=True)
class _ScanLines:
    path: Path
    count: int
    shape: tuple[int, int]
    convert: ScanConverter

    def stream(self) -> Iterator[Image]:
        return self._read(range(self.count))

    def sample(self, count: int) -> list[Image]:
        return list(self._read(spread(self.count, count)))

    def _read(self, indices: Iterable[int]) -> Iterator[Image]:
        frame = np.empty(self.shape, np.uint8)
        with naming(self.path), self.path.open("rb") as file:
            for index in indices:
                file.seek(index * frame.size)
                if file.readinto(frame.data) != frame.size:
                    raise FileError(self.path, f"is cut short at frame {index}")
                yield self.convert(frame)
