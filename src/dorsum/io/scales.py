"""A table of each recording's scale: ``recording, mm_per_px``."""

import math
from pathlib import Path

from dorsum.core.errors import FileError
from dorsum.io.tables import fold, number, read_rows


def scale_key(recording: str) -> str:
    """A recording's name as a spreadsheet may have left it: in any case, and 001 as 1."""
    return str(int(recording)) if recording.isdecimal() else recording.casefold()


def read_scales(path: Path) -> dict[str, float]:
    """Millimetres per pixel by `scale_key`. Recordings with an empty cell are left out."""
    header, *rows = read_rows(path, header_word="mm_per_px")
    names = [fold(cell) for cell in header.cells]
    if "recording" not in names:
        raise FileError(path, "needs a column named recording")
    scales: dict[str, float] = {}
    for row in rows:
        name, scale = row.cells[names.index("recording")], number(path, row, names.index("mmperpx"))
        if scale <= 0:
            raise FileError(path, f"line {row.line}: mm_per_px must be above 0, not {scale:g}")
        if not math.isnan(scale) and scales.setdefault(scale_key(name), scale) != scale:
            raise FileError(path, f"line {row.line}: gives '{name}' a second, different scale")
    return scales
