"""One way to open a recording, whatever its format."""

from dataclasses import replace
from pathlib import Path

from dorsum.core.errors import FileError
from dorsum.core.recording import Recording
from dorsum.io.aaa import read_ult
from dorsum.io.images import IMAGE_SUFFIXES, list_images, read_images
from dorsum.io.video import read_video


def read_recording(
    path: str | Path, *, fps: float | None = None, mm_per_px: float | None = None
) -> Recording:
    """Open a video, an AAA ``.ult`` export, a picture, or a folder of pictures.

    No picture is read until it is needed. `fps` and `mm_per_px` replace what the file says.
    Pictures are unrelated stills unless `fps` is given.
    """
    path = Path(path)
    if path.is_dir():
        images = list_images(path)
        if not images:
            raise FileError(path, "holds no recording: no pictures, videos or .ult files")
        recording = Recording(recording_name(path), read_images(images, fps=fps))
    elif path.suffix.lower() in IMAGE_SUFFIXES:
        recording = Recording(recording_name(path), read_images([path], fps=fps))
    elif path.suffix.lower() == ".ult":
        recording = read_ult(path, fps=fps)
    else:
        recording = read_video(path, fps=fps)
    if mm_per_px is None:
        return recording
    return replace(recording, frames=recording.frames.with_scale(mm_per_px))


def recording_name(path: Path) -> str:
    """A file's stem, or a folder's name."""
    return path.resolve().name if path.is_dir() else path.stem
