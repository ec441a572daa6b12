"""Opening files with errors that name them, and writing files whole or not at all."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from dorsum.core.errors import FileError

MAX_TEXT_BYTES = 100_000_000


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Turn the system's errors into a `FileError` about `path`."""
    try:
        yield
    except OSError as error:
        raise FileError(path, (error.strerror or str(error)).lower()) from error
    except UnicodeDecodeError as error:
        raise FileError(path, "is not UTF-8 text; save it as UTF-8") from error


def require_content(path: Path) -> int:
    """The size of a file that exists and is not empty."""
    with naming(path):
        size = path.stat().st_size
    if size == 0:
        raise FileError(path, "is empty")
    return size


def read_text(path: Path) -> str:
    if require_content(path) > MAX_TEXT_BYTES:
        raise FileError(path, f"is larger than the limit of {MAX_TEXT_BYTES // 10**6} MB")
    with naming(path):
        return path.read_text(encoding="utf-8-sig")


class Outputs:
    """A set of files that appear together when the ``with`` block succeeds, or not at all."""

    def __init__(self) -> None:
        self._staged: dict[Path, Path] = {}
        self._new_folders: list[Path] = []

    def stage(self, path: Path) -> Path:
        """A temporary name, with the same suffix, to write in place of `path`."""
        with naming(path), suppress(FileNotFoundError):
            try:  # Better to learn now than after the work that it cannot be replaced.
                path.open("r+b").close()
            except PermissionError as error:
                raise FileError(path, "is read-only, or open in another program") from error
        with naming(path.parent):
            self._new_folders += [f for f in reversed(path.parents) if not f.exists()]
            path.parent.mkdir(parents=True, exist_ok=True)
            temporary = path.with_name(f".dorsum-{secrets.token_hex(6)}{path.suffix}")
            temporary.touch()
        self._staged[path] = temporary
        return temporary

    def __enter__(self) -> "Outputs":
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        try:
            if failure is None:
                for path, temporary in self._staged.items():
                    with naming(path):
                        temporary.replace(path)
        finally:
            for temporary in self._staged.values():
                temporary.unlink(missing_ok=True)
            for folder in reversed(self._new_folders):
                with suppress(OSError):  # It stays if it holds anything.
                    folder.rmdir()


def fingerprint(*paths: Path) -> str:
    """A quick mark of some files: their total size and their latest change."""
    stats = [path.stat() for path in paths]
    return f"{sum(s.st_size for s in stats)}-{max(s.st_mtime_ns for s in stats)}"


def beside(path: Path, *endings: str) -> Path | None:
    """The first file named as `path`'s stem plus one of `endings`, in any letter case."""
    with naming(path.parent):
        files = {file.name.casefold(): file for file in path.parent.iterdir()}
    wanted = [(path.stem + ending).casefold() for ending in endings]
    return next((files[name] for name in wanted if name in files), None)
