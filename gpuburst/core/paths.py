"""Paths as users type them, and the places where an output may go."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TypeAlias

from gpuburst.core.errors import GpuburstError, explaining_os_errors

PathLike: TypeAlias = str | os.PathLike[str]


def user_path(path: PathLike) -> Path:
    """With `~` expanded. `Path.expanduser` would raise on a name such as `~draft.tsv`."""
    if not isinstance(path, str | os.PathLike):
        raise GpuburstError(f"A file or a folder is named by text or a Path, and not by {path!r}.")
    return Path(os.path.expanduser(path))


def check_place(path: Path) -> None:
    """Refuse a file or a store that could not be made, or that would lie inside a store."""
    with explaining_os_errors(f"write {path}"):
        real = Path(os.path.realpath(path))
        for folder in real.parents:
            if os.path.isfile(folder / "zarr.json"):
                raise GpuburstError(f"{path} lies inside the store {folder}. Put it elsewhere.")
        if not real.parent.is_dir():
            raise GpuburstError(f"Cannot write {path}: there is no folder {path.parent}.")
    if not os.access(real.parent, os.W_OK | os.X_OK):
        raise GpuburstError(f"Cannot write {path}: its folder is read-only. Choose another.")


def check_destination(path: PathLike, endings: Collection[str], force: bool = False) -> Path:
    """The path of a file to write. Only `force` lets it replace a write-protected one."""
    path = user_path(path)
    if path.suffix.lower() not in endings:
        raise GpuburstError(f"Cannot tell the format of {path}. End it in {', '.join(endings)}.")
    check_place(path)
    with explaining_os_errors(f"write {path}"):
        if not path.exists():
            return path
        if not path.is_file():
            raise GpuburstError(f"{path} is a folder, a pipe or a device. Use another name.")
        if not (force or (path.stat().st_mode & 0o222 and os.access(path, os.W_OK))):
            raise GpuburstError(f"{path} is write-protected. Use another name, or --force.")
    return path


def refuse_overwriting(path: Path, inputs: Iterable[Path]) -> None:
    if path.exists() and any(os.path.exists(each) and path.samefile(each) for each in inputs):
        raise GpuburstError(f"{path} is an input, and will not be overwritten. Use another name.")
