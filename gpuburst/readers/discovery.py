"""Finds the files that inputs stand for, and the one format that they share."""

import glob
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from gpuburst.core.arrays import as_list
from gpuburst.core.errors import GpuburstError, check_choice, explaining_os_errors
from gpuburst.core.wording import Remarks, listed
from gpuburst.readers.formats import (
    BY_ENDING,
    DNA_FORMATS,
    EMPTY,
    READABLE,
    SERIES,
    format_of,
    split_ending,
)
from gpuburst.readers.options import PathLike, Reading
from gpuburst.readers.series import is_zarr_array

NOT_DATA = re.compile(
    r"\..*|__MACOSX|~\$.*|.*~|(read_?me|licen[cs]e|copying|md5sums?)(\.\w+)?", re.IGNORECASE
)


@dataclass(frozen=True)
class Files:
    paths: list[Path]
    names: list[str]  # the paths below their common folder
    format: str
    formats: tuple[str, ...] = ()  # of each file, as DNA may come in several

    @property
    def title(self) -> str:
        """The name of the one file, or of the folder that holds them all."""
        if len(self.paths) == 1:
            return split_ending(self.names[0])[0]
        return Path(os.path.abspath(self.paths[0])).parents[self.names[0].count("/")].name


def is_store(path: Path) -> bool:
    is_zarr = (path / "zarr.json").is_file() or (path.suffix == ".zarr" and path.is_dir())
    return is_zarr and not is_zarr_array(path)


def expand(source: PathLike) -> list[Path]:
    """The path itself, or the paths that match it as a glob."""
    path = Path(source).expanduser()
    with explaining_os_errors(f"read {source}"):
        if os.fspath(source) and path.exists():
            return [path]
    matches = sorted(glob.glob(str(path), recursive=True)) if os.fspath(source) else []
    if not matches:
        raise GpuburstError(f"There is no file, folder or store {os.fspath(source)!r}.")
    return list(map(Path, matches))


def _walk(path: Path, remarks: Remarks, seen: set[Path]) -> Iterator[Path]:
    if NOT_DATA.fullmatch(path.name):
        remarks["Left out as hidden, or as notes on the data"].append(path.name)
    elif path.is_file() or is_zarr_array(path):
        yield path
    elif not path.is_dir() or is_store(path):
        remarks["Left out as a store, a broken link or no regular file"].append(path.name)
    else:
        yield from _contents(path, remarks, seen)


def _contents(folder: Path, remarks: Remarks, seen: set[Path]) -> Iterator[Path]:
    if folder.resolve() not in seen:  # a link may lead back
        seen.add(folder.resolve())
        with explaining_os_errors(f"read {folder}"):
            for name in sorted(os.listdir(folder)):
                yield from _walk(folder / name, remarks, seen)


def _matches(path: Path, patterns: list[str]) -> bool:
    return any(fnmatch(path.name, glob) or fnmatch(f"/{path}", f"*/{glob}") for glob in patterns)


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def _candidates(sources: Sequence[PathLike], reading: Reading, remarks: Remarks) -> list[Path]:
    paths: list[Path] = []
    for source in sources:
        for path in expand(source):
            if path.is_dir() and not is_store(path) and not is_zarr_array(path):
                paths += _contents(path, remarks, set())
            elif path == Path(source).expanduser() and path.is_file():
                paths.append(path)  # named outright, so wanted whatever its name
            else:
                paths += _walk(path, remarks, set())
    include, exclude = as_list(reading.include), as_list(reading.exclude)
    tables = list(map(_identity, reading.metadata_paths))
    kept: dict[tuple[int, int], Path] = {}
    for path in paths:
        identity = _identity(path)
        if (include and not _matches(path, include)) or _matches(path, exclude):
            remarks["Left out by --include or --exclude"].append(path.name)
        elif identity in kept:
            remarks["Given twice, and read once"].append(path.name)
        elif identity not in tables:
            kept[identity] = path
    return list(kept.values())


def find_files(sources: Sequence[PathLike], reading: Reading, remarks: Remarks) -> Files:
    """The files of the commonest format. The others are named in `remarks`."""
    paths = _candidates(sources, reading, remarks)
    if reading.format:
        check_choice("--format", reading.format, READABLE)
        # Beside other files, one with the ending of another format is still left out.
        formats = [BY_ENDING.get(split_ending(path.name)[1], reading.format) for path in paths]
        if reading.format not in formats:
            formats = [reading.format] * len(paths)
    else:
        formats = [format_of(path) for path in paths]
    dna = next((name for name in formats if name in DNA_FORMATS), "")
    kinds = [dna if name in DNA_FORMATS and not reading.format else name for name in formats]
    readable = [name for name in kinds if name in READABLE]
    if reading.column is None and not reading.format:  # tables beside texts or DNA describe them
        readable = [name for name in readable if name != SERIES] or readable
    elif SERIES in readable and not reading.format:
        readable = [SERIES]
    tally = Counter(readable).most_common()
    if not tally:
        found = [f"{path.name} is {name}" for path, name in zip(paths, formats, strict=True)]
        raise GpuburstError(
            f"Nothing to read in {listed(sources)}: "
            f"{listed(found, 3) or 'no file is there, or all were left out'}. "
            f"The formats are {', '.join(READABLE)}; --format names one."
        )
    if not reading.format and len(tally) > 1 and tally[0][1] == tally[1][1]:
        raise GpuburstError(
            f"There are as many {tally[0][0]} files as {tally[1][0]} files. "
            "Choose with --include, --exclude or --format."
        )
    chosen = reading.format or tally[0][0]
    wanted = {chosen, EMPTY} if chosen in ("text", "tagged") else {chosen}
    kept = {}
    for path, kind, name in zip(paths, kinds, formats, strict=True):
        if kind in wanted:
            kept[path] = name
        else:
            remarks[f"Left out as files of another format than {chosen}"].append(path.name)
    absolute = [os.path.abspath(path) for path in kept]
    root = os.path.commonpath({os.path.dirname(path) for path in absolute})
    names = [path[len(root) :].lstrip(os.sep).replace(os.sep, "/") for path in absolute]
    return Files(list(kept), names, chosen, tuple(kept.values()))
