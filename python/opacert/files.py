"""Files that are held in memory, by their paths within a folder."""

from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from .errors import Error

Files = Mapping[str, bytes]


def write(files: Files, folder: Path, *, force: bool = False) -> None:
    """Writes them all, or none if that would lose a file and `force` is not given."""
    for name, contents in files.items():
        if PurePosixPath(name).is_absolute() or ".." in PurePosixPath(name).parts:
            raise Error(f"{name} would lie outside {folder}")
        if not force and (folder / name).exists() and (folder / name).read_bytes() != contents:
            raise FileExistsError(f"{folder / name} is in the way; force=True replaces it")
    for name, contents in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(contents)


def within(files: Files, folder: str) -> dict[str, bytes]:
    prefix = folder + "/"
    return {name.removeprefix(prefix): it for name, it in files.items() if name.startswith(prefix)}


def read_with_weights(file: Path) -> dict[str, bytes]:
    """A file, and the weights that PyTorch may have put beside it if it is a network."""
    beside = file.with_name(file.name + ".data")
    return {it.name: it.read_bytes() for it in [file, beside] if it is file or it.exists()}
