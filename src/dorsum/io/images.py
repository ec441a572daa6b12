"""Single pictures, and folders of them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image as Pillow
from PIL import ImageOps

from dorsum.core.arrays import Image
from dorsum.core.errors import FileError
from dorsum.core.frames import MAX_PIXELS, Frames, even_times, spread
from dorsum.io.files import fingerprint, naming, require_content

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".pgm")
_FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "WEBP", "PPM")
_OWN_FIGURE = ".tongue.png"


def list_images(folder: Path) -> list[Path]:
    """The pictures in a folder, with numbers in their names in numeric order."""

    def order(path: Path) -> list[str | int]:
        pieces = re.split(r"(\d+)", path.name.casefold())
        return [int(piece) if i % 2 else piece for i, piece in enumerate(pieces)]

    with naming(folder):
        files = [f for f in folder.iterdir() if f.suffix.lower() in IMAGE_SUFFIXES and f.is_file()]
    # macOS leaves a hidden "._name.png", which is no picture, beside each file on a memory stick.
    wanted = (f for f in files if not f.name.startswith(".") and not f.name.endswith(_OWN_FIGURE))
    return sorted(wanted, key=order)


def read_images(paths: Sequence[Path], *, fps: float | None) -> Frames:
    """Pictures as a video at `fps`, or as unrelated stills if that is None."""
    for path in paths:
        require_content(path)
    return Frames(
        _Pictures(tuple(paths), one_size=fps is not None),
        even_times(len(paths), fps),
        names=tuple(path.name for path in paths),
        fingerprint=fingerprint(*paths),
    )


def read_image(path: Path) -> Image:
    """One picture as 8-bit grey, turned as a viewer would show it."""
    require_content(path)
    too_large = f"is larger than the limit of {MAX_PIXELS // 10**6} million pixels"
    with naming(path), path.open("rb") as file:
        try:
            picture = Pillow.open(file, formats=_FORMATS)
            if picture.width * picture.height > MAX_PIXELS:
                raise FileError(path, too_large)
            if picture.format != "MPO" and getattr(picture, "n_frames", 1) > 1:
                raise FileError(path, "holds several pictures; save them as one file each")
            return _grey(ImageOps.exif_transpose(picture))
        except Pillow.DecompressionBombError as error:
            raise FileError(path, too_large) from error
        except (OSError, SyntaxError, TypeError, ValueError) as error:
            raise FileError(path, "is damaged, or is not a picture") from error


def write_image(picture: Image, path: Path) -> None:
    """Save a grey or RGB picture as PNG."""
    Pillow.fromarray(picture).save(path, "PNG", compress_level=1)


def _grey(picture: Pillow.Image) -> Image:
    if picture.mode.startswith(("I", "F")):
        # Scanners put 8 to 16 bits in such files, so the picture's own peak is the only white.
        deep = np.asarray(picture, np.float32).clip(0)
        return (deep * (255 / (deep.max() or 1))).round().astype(np.uint8)
    return np.asarray(picture.convert("L"))


@dataclass(frozen=True)
class _Pictures:
    paths: tuple[Path, ...]
    one_size: bool

    def stream(self) -> Iterator[Image]:
        return self._read(self.paths)

    def sample(self, count: int) -> list[Image]:
        return list(self._read([self.paths[i] for i in spread(len(self.paths), count)]))

    def _read(self, paths: Sequence[Path]) -> Iterator[Image]:
        shape = None
        for path in paths:
            image = read_image(path)
            shape = shape or image.shape
            if self.one_size and image.shape != shape:
                raise FileError(
                    path,
                    f"is {image.shape[1]}×{image.shape[0]} but {paths[0].name} is "
                    f"{shape[1]}×{shape[0]}; the frames of a video need one size",
                )
            yield image
