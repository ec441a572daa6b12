"""Finds the recordings among the files and folders that a user names."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from dorsum.core.errors import FileError
from dorsum.io.images import list_images
from dorsum.io.recordings import recording_name
from dorsum.io.video import VIDEO_SUFFIXES

OVERLAY_ENDING = ".overlay"


class Take(NamedTuple):
    path: Path
    output_folder: Path
    """Where its results go: a searched folder's layout is mirrored."""
    rival: Path | None = None
    """An earlier recording whose results would have the same name."""

    def require_own_name(self) -> None:
        if self.rival:
            raise FileError(
                self.path, f"would replace the results of {self.rival}; rename one of them"
            )


def find_takes(inputs: Iterable[str | Path], output_folder: str | Path) -> list[Take]:
    """Each file as named, and each folder's videos, ``.ult`` files and folders of pictures."""
    output = Path(output_folder)
    takes: list[Take] = []
    owners: dict[str, Take] = {}
    for path in map(Path, inputs):
        # What is not a recording stays in the list, to fail with a message of its own.
        found = list(_search(path, output, output.resolve())) if path.is_dir() else []
        for take in found or [Take(path, output)]:
            name = str(take.output_folder / recording_name(take.path)).casefold()
            owner = owners.setdefault(name, take)
            if owner is take:
                takes.append(take)
            elif owner.path.resolve() != take.path.resolve():
                takes.append(take._replace(rival=owner.path))
    return takes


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
    # A video beside a .ult of its name is an export of it, with no scale and nothing more.
    raw = {file.stem for file in files if file.suffix.lower() == ".ult"}
    yield from (Take(f, inner) for f in files if f.suffix.lower() == ".ult" or f.stem not in raw)
    # Pictures beside videos are screenshots and photographs, not a recording.
    if not files and list_images(folder):
        yield Take(folder, output)
    for entry in entries:
        if entry.is_dir() and not entry.is_symlink() and entry.resolve() != skip:
            yield from _search(entry, inner, skip, top=False)
