"""What the commands show: results on standard output, the rest on standard error."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from dorsum.measures.accuracy import Accuracy
    from dorsum.workflows.track import TrackReport

_COLUMNS = {
    "frames": ("frames", "d"),
    "ok_share": ("ok", ".1%"),
    "missing_share": ("missing", ".1%"),
    "length_covered": ("length", ".0%"),
    "msd_px": ("MSD px", ".2f"),
    "median_px": ("median", ".2f"),
    "worst_px": ("worst", ".2f"),
    "msd_mm": ("MSD mm", ".2f"),
    "median_mm": ("median", ".2f"),
    "worst_mm": ("worst", ".2f"),
}


def note(message: str) -> None:
    typer.echo(" ".join(message.splitlines()), err=True)


def fail(error: Exception) -> None:
    note(f"error: {error}")


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None] | None]:
    """A bar on a terminal; nothing in a pipe or a log."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=5,
    ) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def show_report(report: "TrackReport") -> None:
    tally = ", ".join(f"{count} {name}" for name, count in report.counts.items() if count)
    typer.echo(f"{report.table}: {tally}")
    for message in report.notes:
        note(f"  note: {message}")


def show_scores(scores: Sequence["Accuracy"]) -> None:
    rows = [["recording", *(heading for heading, _ in _COLUMNS.values())]]
    for score in scores:
        values = [(getattr(score, field), style) for field, (_, style) in _COLUMNS.items()]
        rows.append([score.recording, *("-" if v is None else format(v, s) for v, s in values)])
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    for name, *cells in rows:
        typer.echo("  ".join([name.ljust(first), *map(str.rjust, cells, widths)]))
