"""What all result tables share: safe CSV, and a versioned JSON note on how each was made."""

import json
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from dorsum.core.errors import FileError
from dorsum.core.provenance import Provenance
from dorsum.io.files import Outputs, naming, read_text

FORMAT_VERSION = 1
_FORMULA_START = r"([=+\-@'\t\r])"


def write_table(table: pl.DataFrame, path: Path, kind: str, made: Provenance | None) -> None:
    if path.suffix.lower() != ".csv":
        raise FileError(path, "a table's name must end in .csv")
    with Outputs() as outputs, naming(path):
        with outputs.stage(path).open("wb") as file:
            append_rows(table, file)
        write_note(outputs.stage(note_path(path)), kind, made)


def append_rows(table: pl.DataFrame, file: BinaryIO) -> None:
    """Add rows to an open CSV file, after the header if the file is empty.

    Text that a spreadsheet would run as a formula gets an apostrophe, which `as_typed` removes.
    """
    table = table.with_columns(pl.col(pl.String).str.replace(f"^{_FORMULA_START}", "'$1"))
    file.write(table.write_csv(include_header=not file.tell(), float_scientific=False).encode())


def as_typed(column: pl.Expr) -> pl.Expr:
    return column.str.replace(f"^'{_FORMULA_START}", "$1")


def note_path(table: Path) -> Path:
    return table.with_suffix(".json")


def write_note(path: Path, kind: str, made: Provenance | None, **more: Any) -> None:
    note = {"format": f"dorsum-{kind}", "format_version": FORMAT_VERSION}
    text = json.dumps(note | (asdict(made) if made else {}) | more, indent=2)
    path.write_text(text + "\n", encoding="utf-8")


def read_note(table: Path, kind: str) -> Provenance | None:
    """How a table was made, or None if no note of Dorsum's lies beside it."""
    path = note_path(table)
    if not path.exists():
        return None
    try:
        note = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise FileError(path, "is damaged; the table opens without it if you delete it") from error
    if not isinstance(note, dict) or note.get("format") != f"dorsum-{kind}":
        return None
    if note.get("format_version") != FORMAT_VERSION:
        raise FileError(path, "is from a newer Dorsum; update Dorsum to open it")
    made = {field.name: note[field.name] for field in fields(Provenance) if field.name in note}
    return Provenance(**made) if "method" in made else None
