"""From one recording to its table, figure and overlay."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from dorsum.core.errors import DorsumError, FileError
from dorsum.core.recording import Recording
from dorsum.core.track import STATUS_NAMES, Track
from dorsum.io import results, tracks
from dorsum.io.files import Outputs, naming
from dorsum.io.images import write_image
from dorsum.io.recordings import read_recording
from dorsum.io.video_writer import VideoWriter
from dorsum.models.landmarks import LandmarkModel
from dorsum.plot.overlay import draw_overlay
from dorsum.plot.summary import Summary
from dorsum.tongue.framing import Side
from dorsum.tongue.neural import stream_tongue
from dorsum.workflows.discover import OVERLAY_ENDING

Progress = Callable[[int, int], None]
"""Told how much is done, and of how much."""


@dataclass(frozen=True)
class TrackReport:
    table: Path
    counts: dict[str, int]
    """How many frames have each status."""
    notes: tuple[str, ...]
    """What the user should know or check."""


def track_file(
    path: str | Path,
    output_folder: str | Path,
    *,
    fps: float | None = None,
    mm_per_px: float | None = None,
    tip: Side | None = None,
    crop: tuple[int, int, int, int] | None = None,
    smooth: bool = True,
    model: LandmarkModel | None = None,
    overlay: bool = False,
    progress: Progress | None = None,
) -> TrackReport:
    """Do what ``dorsum track`` does for one recording. Every file is written, or none.

    The options are those of `read_recording` and `track_tongue`.
    """
    path, folder = Path(path), Path(output_folder)
    recording = read_recording(path, fps=fps, mm_per_px=mm_per_px)
    frames = recording.frames
    table = folder / (recording.name + tracks.TRACK_SUFFIX)
    summary = Summary(recording)
    try:
        with Outputs() as outputs, naming(table), ExitStack() as stack:
            file = stack.enter_context(outputs.stage(table).open("wb"))
            note = outputs.stage(results.note_path(table))
            figure = outputs.stage(table.with_suffix(".png"))
            if table.exists() and tracks.has_edits(table):
                raise FileError(table, "has edited rows; move it, or choose another output folder")
            pieces = stream_tongue(frames, tip=tip, crop=crop, smooth=smooth, model=model)
            stack.enter_context(closing(pieces))
            draw = _overlay(recording, folder, outputs, stack) if overlay else None
            for piece in pieces:
                results.append_rows(tracks.track_rows(piece), file)
                summary.add(piece)
                for frame in draw(piece) if draw else piece.frames[-1:]:
                    if progress:
                        progress(int(frame) + 1, len(frames))
            counts = dict(zip(STATUS_NAMES, summary.counts.tolist(), strict=True))
            results.write_note(note, tracks.KIND, piece.provenance, fps=fps, frames=counts)
            summary.save(figure)
    except FileError:
        raise
    except DorsumError as error:  # The tracker knows no paths.
        raise FileError(path, str(error)) from error
    return TrackReport(table, counts, tuple(_notes(recording, piece, counts)))


def _overlay(
    recording: Recording, folder: Path, outputs: Outputs, stack: ExitStack
) -> Callable[[Track], Iterator[int]]:
    """Start an overlay. The function returned draws a piece, giving each frame's number."""
    frames, name = recording.frames, recording.name + OVERLAY_ENDING
    # Decoding again costs less than encoding, and far less memory than holding the pictures.
    screens = iter(frames)
    video = None
    if not frames.are_stills:
        target = outputs.stage(folder / f"{name}.mp4")
        writer = VideoWriter(target, frames.times_s, recording.audio, frames.geometry.pixel_aspect)
        video = stack.enter_context(writer)

    def draw(piece: Track) -> Iterator[int]:
        for row, screen in zip(range(len(piece)), screens, strict=False):
            picture = draw_overlay(screen, piece, row)
            if video:
                video.write(picture)
            else:
                source = piece.sources[row]
                still = source if source.lower().endswith(".png") else f"{source}.png"
                write_image(picture, outputs.stage(folder / name / still))
            yield piece.frames[row]

    return draw


def _notes(recording: Recording, track: Track, counts: dict[str, int]) -> Iterator[str]:
    geometry = recording.frames.geometry
    if geometry.depth_px and geometry.mm_per_px:
        yield (
            f"the scale implies a depth of {geometry.depth_px * geometry.mm_per_px:.0f} mm; if the "
            f"scanner's was D mm, set --mm-per-px to D/{geometry.depth_px}"
        )
    found = track.provenance.parameters.get("found", {}) if track.provenance else {}
    if counts["missing"] == len(recording.frames):
        yield "no tongue was found; if there is one, show where with --crop"
    elif recording.frames.are_stills and counts["doubtful"] > len(recording.frames) / 2:
        yield "most are doubtful; if they show two views or an unclear tip, use --crop or --tip"
    elif not found.get("tip_is_sure", True):
        yield f"the tip may be on either side (taken as {found['tip']}); say which with --tip"
