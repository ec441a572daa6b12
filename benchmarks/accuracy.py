"""Error on labelled pictures as they are, and as other screens would show them.

python benchmarks/accuracy.py ../shared/data/tongue/check
"""

import argparse
from pathlib import Path

import numpy as np

import dorsum
from dorsum.cli.console import show_scores
from dorsum.io.deeplabcut import find_labels
from dorsum.io.images import read_image
from dorsum.measures.accuracy import contour_accuracy, overall
from dorsum.simulate.screens import SCREENS
from dorsum.workflows.evaluate import listed_scale


def score(labels, show, model, *, fps=None):
    shown = [show(read_image(path)) for path in labels.images]
    frames = dorsum.Frames.from_array(np.stack([picture for picture, _ in shown]), fps=fps)
    track = dorsum.track_tongue(frames, model=model, smooth=False)
    _, back = shown[0]
    contours, truth = back(track.part_px()), labels.points_px[:, :11]
    return contour_accuracy(
        labels.name, contours, track.status, truth, mm_per_px=listed_scale(labels)
    )


def as_is(picture):
    return picture, lambda points: points


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path, nargs="+")
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    model = dorsum.LandmarkModel(arguments.model)
    recordings = [labels for path in arguments.labels for labels in find_labels(path)]
    # Pixels of different sizes cannot be averaged, so use the recordings with a scale if any has.
    recordings = [labels for labels in recordings if listed_scale(labels)] or recordings

    def row(name, show, **options):
        return overall([score(labels, show, model, **options) for labels in recordings], name)

    rows = [row(name, show) for name, show in {"as they are": as_is, **SCREENS}.items()]
    # One framing for a whole recording and one look at each frame, as a video gets.
    rows.append(row("as video frames, unsmoothed", as_is, fps=1))
    show_scores(rows)
    print()
    for each in rows[1:]:
        change = (each.msd_mm or each.msd_px) / (rows[0].msd_mm or rows[0].msd_px) - 1
        print(f"{each.recording}: {change:+.1%}")


if __name__ == "__main__":
    main()
