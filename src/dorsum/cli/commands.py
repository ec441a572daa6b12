"""The commands' arguments."""

import re
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from dorsum.cli import console
from dorsum.core.errors import DorsumError, require_positive


class Tip(StrEnum):
    left = "left"
    right = "right"


Output = Annotated[Path, Option("-o", "--output", metavar="DIR", help="The folder to write to.")]
LabelFolders = Annotated[
    Path, Argument(metavar="LABELS", help="A DeepLabCut label folder, or a folder of them.")
]
Scale = Annotated[
    float | None, Option(metavar="X", help="Millimetres per pixel, for results in millimetres.")
]


def track(
    inputs: Annotated[
        list[Path],
        Argument(metavar="INPUT...", help="Videos, AAA .ult files, pictures, or folders of them."),
    ],
    output: Output,
    overlay: Annotated[
        bool, Option("--overlay", help="Also write a video with the contour and the sound.")
    ] = False,
    mm_per_px: Scale = None,
    fps: Annotated[
        float | None,
        Option(metavar="X", help="Frames a second. Makes a folder of pictures one video."),
    ] = None,
    tip: Annotated[
        Tip | None,
        Option(case_sensitive=False, help="The side that the tip is on. Found if not given."),
    ] = None,
    crop: Annotated[
        str | None,
        Option(metavar="X,Y,W,H", help="Look only in this box of pixels. Found if not given."),
    ] = None,
    no_smooth: Annotated[
        bool, Option("--no-smooth", help="Leave each frame's points as found, jitter and all.")
    ] = False,
    model: Annotated[
        Path | None, Option(metavar="DIR", help="A model folder made by 'dorsum train'.")
    ] = None,
) -> None:
    """Track the tongue in ultrasound recordings."""
    require_positive(fps, "--fps")
    require_positive(mm_per_px, "--mm-per-px")
    box = None if crop is None else _parse_crop(crop)
    from dorsum.models.landmarks import LandmarkModel
    from dorsum.workflows.discover import find_takes
    from dorsum.workflows.track import track_file

    takes = find_takes(inputs, output)
    network = LandmarkModel(model)
    failed = False
    for number, take in enumerate(takes, start=1):
        place = f" ({number} of {len(takes)})" if len(takes) > 1 else ""
        try:
            take.require_own_name()
            with console.progress_bar(take.path.name + place) as progress:
                report = track_file(
                    take.path,
                    take.output_folder,
                    fps=fps,
                    mm_per_px=mm_per_px,
                    tip=None if tip is None else "left" if tip is Tip.left else "right",
                    crop=box,
                    smooth=not no_smooth,
                    model=network,
                    overlay=overlay,
                    progress=progress,
                )
            console.show_report(report)
        except (DorsumError, OSError) as error:
            console.fail(error)
            failed = True
    raise typer.Exit(int(failed))


def evaluate(
    tracks: Annotated[
        Path, Argument(metavar="TRACKS", help="A .tongue.csv table, or a folder of them.")
    ],
    labels: LabelFolders,
    mm_per_px: Scale = None,
    output: Annotated[
        Path | None,
        Option("-o", "--output", metavar="DIR", help="Also write accuracy.csv in this folder."),
    ] = None,
) -> None:
    """Measure how far tracks lie from labelled contours."""
    from dorsum.measures.accuracy import overall
    from dorsum.workflows.evaluate import evaluate_tracks

    scores, untracked = evaluate_tracks(tracks, labels, mm_per_px=mm_per_px, output_folder=output)
    console.show_scores([*scores, overall(scores)] if len(scores) > 1 else scores)
    scaled = sum(score.msd_mm is not None for score in scores)
    if 0 < scaled < len(scores):
        console.note(f"note: 'all' in millimetres covers the {scaled} recordings with a scale")
    if untracked:
        console.note(f"note: left out, having labels but no track: {', '.join(untracked)}")


def train(
    labels: LabelFolders,
    output: Output,
    recipe: Annotated[
        str,
        Option(
            metavar="NAME",
            help="'fine-tune' adapts Dorsum's model, 'tongue' remakes it; or your own TOML file.",
        ),
    ] = "fine-tune",
    steps: Annotated[
        int | None, Option(metavar="N", min=1, help="Training steps, in place of the recipe's.")
    ] = None,
) -> None:
    """Train a model on labelled pictures. Run it again to resume."""
    from dorsum.measures.accuracy import overall
    from dorsum.workflows.train import train_model

    with console.progress_bar("training") as progress:
        report = train_model(labels, output, recipe=recipe, steps=steps, progress=progress)
    typer.echo(f"{output}: use it with 'dorsum track --model'")
    if report.scores:
        typer.echo(f"On {len(report.scores)} held-out recordings:")
        console.show_scores(
            [overall(report.scores, "new model"), overall(report.default_scores, "Dorsum's own")]
        )
    else:
        console.note("note: no recording was held out, so the model's error is not measured")


def demo(output: Output = Path("dorsum-demo")) -> None:
    """Simulate a recording and track it."""
    from dorsum.workflows.demo import run_demo

    with console.progress_bar("demo") as progress:
        report, score = run_demo(output, progress=progress)
    console.show_report(report)
    typer.echo(f"Distance from the simulated truth: {score.msd_mm:.2f} mm (MSD)")
    typer.echo(
        f"Watch {output / 'simulated.overlay.mp4'}, and see {report.table.with_suffix('.png')}"
    )


def _parse_crop(text: str) -> tuple[int, int, int, int]:
    found = re.fullmatch(r"\s*" + r"[\s,;]+".join([r"(\d{1,6})"] * 4) + r"\s*", text)
    if not found:
        raise DorsumError(f"--crop takes X,Y,WIDTH,HEIGHT in pixels, as 40,0,600,480, not '{text}'")
    x, y, width, height = map(int, found.groups())
    return x, y, width, height
