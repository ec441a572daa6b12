"""Finds the recordings among the files and folders that a user names."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from dorsum.core.errors import DorsumError
from dorsum.io.images import list_images
from dorsum.io.recordings import recording_name
from dorsum.io.video import VIDEO_SUFFIXES

OVERLAY_ENDING = ".overlay"


class Take(NamedTuple):
    path: Path
    output_folder: Path
    """Where its results go: a searched folder's layout is mirrored."""


def find_takes(inputs: Iterable[str | Path], output_folder: str | Path) -> list[Take]:
    """Each file as named, and each folder's videos, ``.ult`` files and folders of pictures."""
    output = Path(output_folder)
    takes: dict[str, Take] = {}
    for path in map(Path, inputs):
        # What is not a recording stays in the list, to fail with a message of its own.
        found = list(_search(path, output, output.resolve())) if path.is_dir() else []
        for take in found or [Take(path, output)]:
            result = take.output_folder / recording_name(take.path)
            first = takes.setdefault(str(result).casefold(), take)
            if first.path.resolve() != take.path.resolve():
                raise DorsumError(
                    f"{first.path} and {take.path} would both be written as {result}; "
                    "rename one, or track them into different folders"
                )
    return list(takes.values())


def _search(folder: Path, output: Path, skip: Path, *, top: bool = True) -> Iterator[Take]:
    try:
        entries = sorted(folder.iterdir())
    except OSError:
        yield Take(folder, output)
        return
    entries = [
        entry
        for entry in entries
        if not entry.name.startswith(".") and OVERLAY_ENDING not in entry.suffixes[-2:]
    ]
    files = [e for e in entries if e.suffix.lower() in (*VIDEO_SUFFIXES, ".ult") and not e.is_dir()]
    inner = output if top else output / folder.name
    yield from (Take(file, inner) for file in files)
    # Pictures beside videos are screenshots and photographs, not a recording.
    if not files and list_images(folder):
        yield Take(folder, output)
    for entry in entries:
        if entry.is_dir() and not entry.is_symlink() and entry.resolve() != skip:
            yield from _search(entry, inner, skip, top=False)
