"""DeepLabCut label folders: pictures beside a ``CollectedData_<scorer>.csv``."""

import re
from itertools import pairwise
from pathlib import Path, PureWindowsPath

import numpy as np

from dorsum.core.anatomy import TONGUE_POINTS
from dorsum.core.errors import FileError
from dorsum.core.labels import Labels
from dorsum.io.tables import Row, fold, number, read_rows

BODY_PARTS = (
    "vallecula",
    "tongueRoot1",
    "tongueRoot2",
    "tongueBody1",
    "tongueBody2",
    "tongueDorsum1",
    "tongueDorsum2",
    "tongueBlade1",
    "tongueBlade2",
    "tongueTip1",
    "tongueTip2",
    "hyoid",
    "mandible",
    "shortTendon",
)
"""Wrench and Balch-Tomes's names for `TONGUE_LANDMARKS`."""


def find_labels(path: str | Path) -> list[Labels]:
    """Read one label file, or every label folder at or below a folder."""
    path = Path(path)
    if not path.is_dir():
        return [read_labels(path)]
    files = sorted(f for f in path.rglob("*") if re.fullmatch(r"(?i)collecteddata.*\.csv", f.name))
    if not files:
        raise FileError(path, "holds no DeepLabCut labels (CollectedData_<name>.csv)")
    for first, second in pairwise(files):
        if first.parent == second.parent:
            raise FileError(
                first.parent, f"holds both {first.name} and {second.name}; name the one to use"
            )
    return [read_labels(file) for file in files]


def read_labels(path: str | Path) -> Labels:
    """Read a DeepLabCut label table. Body parts other than `BODY_PARTS` are left out."""
    path = Path(path)
    rows = read_rows(path, header_word="bodyparts")
    coords = next((i for i, row in enumerate(rows) if fold(row.cells[0]) == "coords"), None)
    if coords is None:
        raise FileError(path, "has no 'coords' row under its 'bodyparts' row")
    header = [(fold(a), fold(b)) for a, b in zip(rows[0].cells, rows[coords].cells, strict=True)]
    columns = {pair: column for column, pair in enumerate(header) if pair[1] in ("x", "y")}
    wanted = [(fold(part), axis) for part in BODY_PARTS for axis in "xy"]
    if not any(pair in columns for pair in wanted[: 2 * TONGUE_POINTS]):
        raise FileError(path, f"has none of the tongue points {', '.join(BODY_PARTS[:11])}")
    body = rows[coords + 1 :]
    if not body:
        raise FileError(path, "has a header but no labelled pictures")

    def coordinates(row: Row) -> list[float]:
        return [number(path, row, columns[pair]) if pair in columns else np.nan for pair in wanted]

    points = np.array([coordinates(row) for row in body]).reshape(len(body), -1, 2)
    points[np.isnan(points).any(axis=2)] = np.nan
    # The key is a path in one cell or three, or a bare frame number.
    key_column = min(columns.values()) - 1
    names = [PureWindowsPath(row.cells[key_column]).name for row in body]
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise FileError(path, f"labels the picture '{twice}' more than once")
    numbers = [re.search(r"(?i)(?:^|img)(\d+)(?:\.\w+)?$", name) for name in names]
    return Labels(
        name=path.resolve().parent.name,
        images=tuple(path.parent / name for name in names),
        frames=tuple(int(found[1]) if found else None for found in numbers),
        points_px=points,
    )
