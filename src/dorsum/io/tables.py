"""Tables as people type them and spreadsheets save them."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import polars as pl

from dorsum.core.errors import FileError
from dorsum.io.files import naming, read_text, require_content

SEPARATORS = ",;\t"
MAX_TITLE_LINES = 50
_NO_VALUE = ("", "na", "n/a", "nan")


class Row(NamedTuple):
    line: int
    cells: list[str]


def fold(name: str) -> str:
    """A column or part name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name).casefold()


def read_rows(path: Path, *, header_word: str) -> list[Row]:
    """A small table's header and the rows under it, all of one length, without empty rows."""
    lines = io.StringIO(read_text(path)).readlines()
    start, separator, _ = _find_header(path, lines, header_word)
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True)
    try:
        rows = [Row(start + reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        raise FileError(path, f"line {start + reader.line_num}: {error}") from error
    width = len(rows[0].cells)
    for row in rows:
        if any(row.cells[width:]):
            raise FileError(path, f"line {row.line} has more cells than the header's {width}")
    return [Row(line, (cells + [""] * width)[:width]) for line, cells in rows if any(cells)]


def number(path: Path, row: Row, column: int) -> float:
    """A cell's number, with a decimal point or comma. An empty cell is NaN."""
    cell = row.cells[column]
    if cell.casefold() in _NO_VALUE:
        return math.nan
    try:
        if math.isfinite(value := float(cell.replace(",", "."))):
            return value
    except ValueError:
        pass
    raise FileError(path, f"line {row.line}: expected a number, found '{cell}'")


@contextmanager
def scan_table(
    path: Path, *, required: Sequence[str], numbers: Sequence[str], texts: Sequence[str]
) -> Iterator[pl.LazyFrame]:
    """A table of any size with named columns, to be collected inside the ``with`` block.

    It has the columns `numbers` and `texts`, empty where the file lacks them, and ``line``.
    """
    require_content(path)
    with naming(path), path.open(encoding="utf-8-sig") as file:
        start, separator, header = _find_header(path, file, required[-1])
        line_end = "\r" if file.newlines == "\r" else "\n"
    for name in (*numbers, *texts):
        if (count := header.count(fold(name))) > 1 or (not count and name in required):
            raise FileError(path, f"needs one column named {name}, and has {count}")

    def cells(name: str) -> pl.Expr:
        if fold(name) not in header:
            return pl.lit(None, pl.String).alias(name)
        cell = pl.nth(1 + header.index(fold(name))).str.strip_chars()
        return pl.when(~cell.str.to_lowercase().is_in(_NO_VALUE)).then(cell).alias(name)

    def parsed(name: str) -> pl.Expr:
        return pl.col(name).str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)

    try:
        rows = (
            pl.scan_csv(
                path.resolve(),
                separator=separator,
                skip_lines=start,
                eol_char=line_end,
                infer_schema=False,
                glob=False,
            )
            .with_row_index("line", offset=start + 2)
            .select("line", *map(cells, (*numbers, *texts)))
            .filter(pl.any_horizontal(pl.exclude("line").is_not_null()))
        )
        faults = pl.coalesce(
            pl.when(~parsed(name).is_finite().fill_null(False)).then(name) for name in numbers
        )
        for line, cell in (
            rows.select("line", faults).drop_nulls().head(1).collect(engine="streaming").rows()
        ):
            raise FileError(path, f"line {line}: expected a number, found '{cell}'")
        if rows.head(1).collect(engine="streaming").is_empty():
            raise FileError(path, "has a header but no rows")
        yield rows.with_columns(map(parsed, numbers))
    except pl.exceptions.PolarsError as error:
        raise FileError(path, f"is not a regular table: {str(error).splitlines()[0]}") from error


def _find_header(path: Path, lines: Iterable[str], word: str) -> tuple[int, str, list[str]]:
    """The index, separator and folded cells of the first line that has a cell `word`."""
    for index, line in enumerate(islice(lines, MAX_TITLE_LINES)):
        for separator in SEPARATORS:
            if fold(word) in map(fold, line.split(separator)) and separator in line:
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
                return index, separator, [fold(cell) for cell in cells]
    raise FileError(path, f"has no header row with '{word}' between commas, semicolons or tabs")
