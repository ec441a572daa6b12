"""One figure that shows at a glance whether a recording was tracked well."""

import warnings
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from dorsum.core.arrays import Floats
from dorsum.core.recording import Recording
from dorsum.core.track import STATUS_NAMES, Status, Track
from dorsum.geometry.boxes import Box
from dorsum.geometry.curves import round_off
from dorsum.plot.colours import OTHER_PARTS_RGB, STATUS_RGB

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_COLUMNS = 1200
"""Longer recordings are thinned to this many frames, but every frame counts in the status strip."""
MAX_CONTOURS = 80
_COLOURS = np.array([STATUS_RGB[status] for status in Status]) / 255
_TRACES = {"root": 2, "dorsum": 5, "blade": 8}


class Summary:
    """Keeps what the figure needs of a track that arrives in pieces."""

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._stride = -(-len(recording.frames) // MAX_COLUMNS)
        self._kept: list[Track] = []
        self._columns = np.zeros((-(-len(recording.frames) // self._stride), len(Status)), int)

    @property
    def counts(self) -> np.ndarray:
        """How many frames have each `Status`."""
        return self._columns.sum(axis=0)

    def add(self, piece: Track) -> None:
        np.add.at(self._columns, (piece.frames // self._stride, piece.status), 1)
        self._kept.append(piece[piece.frames % self._stride == 0])

    def save(self, path: Path) -> None:
        from matplotlib.figure import Figure

        track = Track.join(self._kept)
        figure = Figure(figsize=(11, 4.4), dpi=100)
        tally = [f"{n:,} {name}" for name, n in zip(STATUS_NAMES, self.counts, strict=True) if n]
        title = f"{self._recording.name}:  {', '.join(tally)}"
        figure.text(0.02, 0.93, title, size=12, weight="bold", parse_math=False)
        self._draw_contours(figure.add_axes((0.04, 0.07, 0.4, 0.81)), track)
        above = figure.add_axes((0.52, 0.43, 0.46, 0.45))
        below = figure.add_axes((0.52, 0.12, 0.46, 0.26), sharex=above)
        stills = self._recording.frames.are_stills
        along = track.frames.astype(float) if stills else track.times_s
        _draw_movement(above, track, along, "." if stills or len(track) == 1 else "-")
        self._draw_trust(below, track, along)
        below.set_xlabel("picture" if stills else "time (s)")
        for axes in (above, below):
            axes.spines[["top", "right"]].set_visible(False)
            axes.locator_params(nbins=5)
        with warnings.catch_warnings():  # A name in a script that the font lacks shows as boxes.
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure.savefig(path, format="png", pil_kwargs={"compress_level": 1})

    def _draw_contours(self, axes: "Axes", track: Track) -> None:
        from matplotlib.collections import LineCollection

        frames = self._recording.frames
        found = track[track.status != Status.MISSING]
        # The first frame with a tongue, unless reaching it would mean decoding at length.
        first = found[:1] if len(found) and (frames.are_stills or found.frames[0] < 300) else None
        screen = (
            next(islice(frames, first.frames[0], None)) if first else frames.source.sample(1)[0]
        )
        axes.imshow(screen, cmap="gray", vmin=0, vmax=255, aspect=1 / frames.geometry.pixel_aspect)
        if not len(found):
            return  # The whole screen, with its pixel axes, helps in choosing a crop.
        axes.set_axis_off()
        if not frames.are_stills:
            some = found[:: -(-len(found) // MAX_CONTOURS)]
            lines = list(round_off(some.part_px()))
            axes.add_collection(
                LineCollection(lines, colors=_COLOURS[some.status], alpha=0.25, linewidths=0.7)
            )
        if first:
            tongue = first.part_px()[0]
            style = {"color": _COLOURS[first.status[0]], "ms": 4, "mec": "white", "mew": 0.6}
            axes.plot(*round_off(tongue).T, "o-", markevery=4, **style)
            bones = first.points_px[0, len(tongue) :]
            axes.plot(*bones.T, "D", color=np.divide(OTHER_PARTS_RGB, 255), ms=4)
            axes.annotate("tip", tongue[-1], (0, -14), textcoords="offset points", c="white")
        # Close in on the tongue, which also leaves out a name burned into the screen's edge.
        view = Box.around(found.points_px[0], aspect=1.25, margin=1.7)
        view = view.overlap(Box(0, 0, *screen.shape[::-1]))
        if view.area:
            (left, top), (right, bottom) = view.corners
            axes.set(xlim=(left, right), ylim=(bottom, top))

    def _draw_trust(self, axes: "Axes", track: Track, along: Floats) -> None:
        step = (along[-1] - along[0]) / (len(along) - 1) if len(along) > 1 else 1
        edges = np.append(along, along[-1] + step) - step / 2
        worst = len(Status) - 1 - (self._columns[:, ::-1] > 0).argmax(axis=1)
        axes.pcolormesh(edges, [-0.22, -0.06], _COLOURS[worst][None])
        tongue = track.confidence[:, : track.part_px().shape[1]]
        axes.plot(along, tongue.mean(axis=1), color="0.2", lw=1)
        axes.set(ylabel="confidence", ylim=(-0.22, 1.02), xlim=(edges[0], edges[-1]))
        axes.set_yticks([-0.14, 0.5, 1], ["status", "0.5", "1"])


def _draw_movement(axes: "Axes", track: Track, along: Floats, style: str) -> None:
    scaled = bool(np.isfinite(track.points_mm).any())
    points = track.points_mm if scaled else track.points_px
    tendon = track.landmarks.index(("short_tendon", 0))
    found = track.status != Status.MISSING
    anchor = np.median(points[found, tendon], axis=0) if found.any() else np.zeros(2)
    for (name, point), colour in zip(
        _TRACES.items(), ("#0072b2", "#d55e00", "#555555"), strict=True
    ):
        reach = np.linalg.norm(points[:, point] - anchor, axis=1)
        axes.plot(along, reach, style, color=colour, lw=1, label=name)
    axes.set_ylabel(f"from short tendon ({'mm' if scaled else 'px'})")
    axes.tick_params(labelbottom=False)
    axes.legend(loc="lower right", bbox_to_anchor=(1, 0.98), ncols=3, frameon=False)
