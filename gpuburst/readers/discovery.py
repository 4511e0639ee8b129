"""Finds the files that inputs stand for, and the one format that they share."""

import glob
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path

from gpuburst.core.arrays import as_list
from gpuburst.core.errors import GpuburstError, check_choice, explained, explaining_os_errors
from gpuburst.core.paths import PathLike, user_path
from gpuburst.core.wording import Remarks, listed
from gpuburst.readers.archives import Unpacked
from gpuburst.readers.contents import contents_of
from gpuburst.readers.formats import (
    ANY_TABLE,
    ARCHIVE,
    BY_ENDING,
    DNA_FORMATS,
    EMPTY,
    FAMILIES,
    READABLE,
    SERIES,
    TABLE_ENDINGS,
    TEXT_FORMATS,
    format_of,
    split_ending,
)
from gpuburst.readers.limits import check_nesting
from gpuburst.readers.options import Reading
from gpuburst.readers.series import is_zarr_array

NOT_DATA = re.compile(
    r"\..*|__MACOSX|~\$.*|.*~|(read_?me|licen[cs]e|copying|md5sums?)(\.\w+)?"
    r"|Icon\r|(.*[_-])?(?-i:README|LICEN[CS]E)([_-]\w+)?(\.\w+)?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Files:
    paths: list[Path]
    names: list[str]  # the paths below their common folder
    format: str
    formats: tuple[str, ...] = ()  # of each file, as DNA may come in several
    archives: tuple[Path, ...] = ()  # that some of the files were unpacked from

    @cached_property
    def sizes(self) -> list[int]:
        return list(map(os.path.getsize, self.paths))

    @property
    def title(self) -> str:
        """The name of the one file, or of the folder that holds them all."""
        if len(self.paths) == 1:
            return split_ending(self.names[0])[0]
        folder = Path(os.path.abspath(self.paths[0])).parents[self.names[0].count("/")]
        return split_ending(folder.name)[0] if _is_archive(folder) else folder.name


def is_store(path: Path) -> bool:
    is_zarr = (path / "zarr.json").is_file() or (path.suffix == ".zarr" and path.is_dir())
    return is_zarr and not is_zarr_array(path)


def expand(source: PathLike) -> list[Path]:
    """The path itself, or the paths that match it as a glob."""
    path = user_path(source)
    with explaining_os_errors(f"read {source}"):
        if os.fspath(source) and path.exists():
            return [path]
    matches = sorted(glob.glob(str(path), recursive=True)) if os.fspath(source) else []
    if not matches:
        raise GpuburstError(f"There is no file, folder or store {os.fspath(source)!r}.")
    return list(map(Path, matches))


def _walk(path: Path, is_file: bool, remarks: Remarks, seen: set[Path]) -> Iterator[Path]:
    if NOT_DATA.fullmatch(path.name):
        remarks["Left out as hidden, or as notes on the data"].append(path.name)
    elif is_file or is_zarr_array(path):
        yield path
    elif not path.is_dir() or is_store(path):
        remarks["Left out as a store, a broken link or no regular file"].append(path.name)
    else:
        yield from _contents(path, remarks, seen)


def _contents(folder: Path, remarks: Remarks, seen: set[Path]) -> Iterator[Path]:
    if folder.resolve() not in seen:  # a link may lead back
        seen.add(folder.resolve())
        check_nesting(f"The folder {folder.name}", len(folder.parts))
        with explaining_os_errors(f"read {folder}"), os.scandir(folder) as entries:
            found = sorted(
                (entry.name, os.path.isfile(entry) if entry.is_symlink() else entry.is_file())
                for entry in entries
            )
        for name, is_file in found:
            yield from _walk(folder / name, is_file, remarks, seen)


def _matches(path: Path, patterns: list[str]) -> bool:
    return any(fnmatch(path.name, glob) or fnmatch(f"/{path}", f"*/{glob}") for glob in patterns)


def _identity(path: Path) -> tuple[int, int]:
    try:
        status = os.stat(path)
    except OSError as error:
        raise GpuburstError(explained(error, f"read {path}")) from error
    return status.st_dev, status.st_ino


def _is_archive(path: Path) -> bool:
    return BY_ENDING.get(split_ending(path.name)[1]) == ARCHIVE


def _candidates(sources: Sequence[PathLike], remarks: Remarks) -> tuple[list[Path], set[Path]]:
    """All files, and those among them that were named and not found in a folder."""
    paths: list[Path] = []
    named = set()
    for source in sources:
        for path in expand(source):
            named.add(path)
            if path.is_dir() and not is_store(path) and not is_zarr_array(path):
                paths += _contents(path, remarks, set())
            elif path == user_path(source) and path.is_file():
                paths.append(path)  # named outright, so wanted whatever its name
            else:
                paths += _walk(path, path.is_file(), remarks, set())
    return paths, named


def _wanted(paths: Iterable[Path], reading: Reading, remarks: Remarks) -> dict[Path, str]:
    """The files that the options let through, each with its format."""
    include, exclude = as_list(reading.include), as_list(reading.exclude)
    tables = list(map(_identity, reading.metadata_paths))
    kept: dict[tuple[int, int], Path] = {}
    for path in paths:
        identity = _identity(path)
        is_included = not include or _matches(path, include) or _is_archive(path)
        if not is_included or (exclude and _matches(path, exclude)):
            remarks["Left out by --include or --exclude"].append(path.name)
        elif identity in kept:
            remarks["Given twice, and read once"].append(path.name)
        elif identity not in tables:
            kept[identity] = path
    if not reading.format:
        return {path: format_of(path, reading.encoding) for path in kept.values()}
    # Beside other files, one with the ending of another format is still left out.
    given = ANY_TABLE if reading.format in TABLE_ENDINGS else reading.format
    by_ending = {path: BY_ENDING.get(split_ending(path.name)[1], given) for path in kept.values()}
    formats = {path: given if given in FAMILIES.get(x, ()) else x for path, x in by_ending.items()}
    return formats if {given, ARCHIVE} & set(formats.values()) else dict.fromkeys(formats, given)


def _choose(formats: dict[Path, str], reading: Reading, sources: Sequence[PathLike]) -> str:
    """The commonest format. Tables beside texts or DNA describe them, unless --column is given."""
    present = set(formats.values())
    others = present & {*TEXT_FORMATS, *DNA_FORMATS}
    has_columns = any("column" in TEXT_FORMATS[x].options for x in others if x in TEXT_FORMATS)
    is_tabular = bool(present & {ANY_TABLE, SERIES}) and (
        not others or (reading.column is not None and not has_columns)
    )
    if reading.format in present:
        return reading.format
    if is_tabular:
        formats |= {
            path: contents_of(path, reading) for path, x in formats.items() if x == ANY_TABLE
        }
    rivals = FAMILIES[ANY_TABLE] if is_tabular else others
    dna = next((name for name in formats.values() if name in DNA_FORMATS), "")
    tally = Counter(
        dna if x in DNA_FORMATS else x for x in formats.values() if x in rivals
    ).most_common()
    if not tally:
        found = [f"{path.name} is {name}" for path, name in formats.items()]
        raise GpuburstError(
            f"Nothing to read in {listed(sources)}: "
            f"{listed(found, 3) or 'no file is there, or all were left out'}. "
            f"The formats are {', '.join(READABLE)}; --format names one."
        )
    if len(tally) > 1 and tally[0][1] == tally[1][1]:
        raise GpuburstError(
            f"There are as many {tally[0][0]} files as {tally[1][0]} files. "
            "Choose with --include, --exclude or --format."
        )
    return tally[0][0]


def find_files(
    sources: Sequence[PathLike],
    reading: Reading,
    remarks: Remarks,
    unpacked: Unpacked | None = None,
) -> Files:
    """The files of the commonest format. The others are named in `remarks`."""
    if reading.format and reading.format not in TABLE_ENDINGS:
        check_choice("--format", reading.format, READABLE)
    paths, named = _candidates(sources, remarks)
    formats = _wanted(paths, reading, remarks)
    # An archive among other data is more often a copy of them than more of them.
    is_alone = not set(formats.values()) & set(READABLE)
    archives = [x for x, name in formats.items() if name == ARCHIVE and (is_alone or x in named)]
    if unpacked:
        for archive in archives:
            del formats[archive]
            members = _contents(unpacked.add(archive, remarks), remarks, set())
            formats |= _wanted(members, reading, remarks)
    chosen = _choose(formats, reading, sources)
    wanted = {chosen, *[EMPTY] * (chosen in ("text", "tagged"))}
    wanted |= set(DNA_FORMATS) if chosen in DNA_FORMATS and not reading.format else set()
    kept = {path: name for path, name in formats.items() if name in wanted}
    remarks[f"Left out as files of another format than {chosen}"] += [
        path.name for path, name in formats.items() if name not in wanted
    ]
    absolute = [
        os.path.abspath(path).removeprefix(unpacked.root if unpacked else "") for path in kept
    ]
    root = os.path.commonpath({os.path.dirname(path) for path in absolute})
    names = [path[len(root) :].lstrip(os.sep).replace(os.sep, "/") for path in absolute]
    return Files(list(kept), names, chosen, tuple(kept.values()), tuple(archives))
