"""Pairs track tables with label folders, and scores them."""

from itertools import takewhile
from pathlib import Path

import numpy as np
import polars as pl

from dorsum.core.anatomy import TONGUE_POINTS
from dorsum.core.errors import FileError, require_positive
from dorsum.core.labels import Labels
from dorsum.core.provenance import Provenance
from dorsum.core.track import Status, Track
from dorsum.geometry.curves import length
from dorsum.io.deeplabcut import find_labels
from dorsum.io.images import IMAGE_SUFFIXES
from dorsum.io.results import write_table
from dorsum.io.scales import read_scales, scale_key
from dorsum.io.tracks import TRACK_SUFFIX, read_track_frames
from dorsum.measures.accuracy import Accuracy, contour_accuracy

SCALES_FILE = "scale.csv"


def evaluate_tracks(
    tracks: str | Path,
    labels: str | Path,
    *,
    mm_per_px: float | None = None,
    output_folder: str | Path | None = None,
) -> tuple[list[Accuracy], list[str]]:
    """Score a track table, or a folder of them, against DeepLabCut label folders of the same names.

    The scale is `mm_per_px`, or else that in a ``scale.csv`` beside the label folders, or else
    the track's own. Returns a score per recording, and the labelled recordings with no track.
    With `output_folder`, the scores are also written there as ``accuracy.csv``.
    """
    tracks, labels = Path(tracks), Path(labels)
    require_positive(mm_per_px, "the scale in mm per pixel")
    if not tracks.exists():
        raise FileError(tracks, "no such file or folder")
    recordings = find_labels(labels)
    tables = sorted(tracks.rglob(f"*{TRACK_SUFFIX}")) if tracks.is_dir() else [tracks]
    scores, untracked = [], []
    for recording in recordings:
        folder = recording.images[0].parent.resolve()
        if tracks.is_file() and len(recordings) == 1:
            table: Path | None = tracks
        else:
            table = _table_for(folder, tables)
        if table is None:
            untracked.append(recording.name)
            continue
        scale = mm_per_px or listed_scale(recording)
        numbers = [frame for frame in recording.frames if frame is not None]
        names = [image.name for image in recording.images]
        track = read_track_frames(table, frames=numbers, sources=names)
        scores.append(score_track(track, recording, mm_per_px=scale, table=table))
    if not scores:
        raise FileError(
            tracks, f"has no track named after a label folder, as {untracked[0]}{TRACK_SUFFIX} is"
        )
    if output_folder is not None:
        made = Provenance("msd", {"mm_per_px": mm_per_px})
        write_table(pl.DataFrame(scores), Path(output_folder, "accuracy.csv"), "accuracy", made)
    return scores, untracked


def listed_scale(labels: Labels) -> float | None:
    """A recording's scale from the `SCALES_FILE` beside its label folder, if there is one."""
    listed = labels.images[0].parent.resolve().parent / SCALES_FILE
    return read_scales(listed).get(scale_key(labels.name)) if listed.exists() else None


def score_track(track: Track, labels: Labels, *, mm_per_px: float | None, table: Path) -> Accuracy:
    """Score one track: by file name if it came from pictures, and by frame number if from video."""
    usable = np.flatnonzero(np.isfinite(labels.points_px[:, :TONGUE_POINTS, 0]).sum(axis=1) >= 2)
    if not len(usable):
        raise FileError(labels.images[0].parent, "has no picture with two or more tongue points")
    by_name = any(source.lower().endswith(IMAGE_SUFFIXES) for source in track.sources)
    row_of = {key: row for row, key in enumerate(track.sources if by_name else track.frames)}
    keys = [labels.images[i].name if by_name else labels.frames[i] for i in usable]
    if not any(key in row_of for key in keys):
        raise FileError(table, f"has none of the labelled frames, such as {labels.images[0].name}")
    # A labelled frame that the table lacks is a frame without a contour: the extra last row.
    rows = np.array([row_of.get(key, -1) for key in keys])
    contours = np.pad(track.part_px(), [(0, 1), (0, 0), (0, 0)], constant_values=np.nan)
    # Distances need square pixels; a scale is a pixel's height.
    made = track.provenance.parameters if track.provenance else {}
    square = np.array([made.get("pixel_aspect", 1), 1])
    in_mm, in_px = (np.nansum(length(p)) for p in (track.points_mm, track.points_px * square))
    return contour_accuracy(
        labels.name,
        contours[rows] * square,
        np.append(track.status, Status.MISSING)[rows],
        labels.points_px[usable, :TONGUE_POINTS] * square,
        mm_per_px=mm_per_px or (float(in_mm / in_px) if in_mm else None),
    )


def _table_for(folder: Path, tables: list[Path]) -> Path | None:
    """The table named as a label folder is. Of several, that whose folders match most closely."""

    def shared_folders(table: Path) -> int:
        pairs = zip(table.resolve().parent.parts[::-1], folder.parent.parts[::-1], strict=False)
        return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))

    wanted = (folder.name + TRACK_SUFFIX).casefold()
    found = sorted((t for t in tables if t.name.casefold() == wanted), key=shared_folders)
    if len(found) > 1 and shared_folders(found[-1]) == shared_folders(found[-2]):
        raise FileError(folder, f"could be the labels of {found[-2]} or of {found[-1]}")
    return found[-1] if found else None
