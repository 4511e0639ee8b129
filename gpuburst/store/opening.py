"""From whatever the user names to a store."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, TypeAlias

from gpuburst.core.arrays import DeviceArray, as_list
from gpuburst.core.atomic import built_aside
from gpuburst.core.errors import GpuburstError, explaining_os_errors
from gpuburst.core.paths import PathLike, check_place, user_path
from gpuburst.core.progress import progress
from gpuburst.core.wording import Remarks, listed
from gpuburst.readers.archives import Unpacked
from gpuburst.readers.discovery import Files, expand, find_files, is_store
from gpuburst.readers.formats import DNA_FORMATS, SERIES
from gpuburst.readers.options import DNA_OPTIONS, PART_OPTIONS, Reading
from gpuburst.store.base import Store, StoreWriter, read_attributes
from gpuburst.store.corpus import Corpus
from gpuburst.store.corpus_writing import write_corpus
from gpuburst.store.flags import Flags, is_array
from gpuburst.store.genome import Genome, write_genome
from gpuburst.store.parts import write_part
from gpuburst.store.saved import save_indicators
from gpuburst.store.series import Series, write_series

Source: TypeAlias = Store | PathLike | DeviceArray | Sequence[Store | PathLike | DeviceArray]

KINDS: dict[str, type[Store]] = {"corpus": Corpus, "genome": Genome, "series": Series}
TABLE_OPTIONS = ("metadata", "metadata_columns")


def open_store(
    source: Source, *, tmp_dir: PathLike | None = None, quiet: bool = False, **reading: Any
) -> Store:
    """Open a store, or read files, folders and globs into a temporary one.

    The keywords are the reading options of docs/inputs.md, such as `metadata=` and `keep_case=`.
    A temporary store lasts as long as the object that is returned.
    """
    stores = open_stores(source, tmp_dir=tmp_dir, quiet=quiet, **reading)
    if len(stores) > 1:
        raise GpuburstError(
            f"That is {len(stores)} inputs ({listed([store.name for store in stores], 3)}). "
            "Give one, or join their files with `gpuburst ingest`."
        )
    return stores[0]


def open_stores(
    source: Source,
    *,
    tmp_dir: PathLike | None = None,
    quiet: bool = False,
    labelled: bool = False,
    **options: Any,
) -> list[Store]:
    """Each store, DNA file and series is an input of its own. Text files are one corpus.

    With `labelled`, the caller itself reads the metadata of any input that is not a corpus.
    """
    reading = _reading(options)
    if reading.is_partial:
        rest = {name: value for name, value in options.items() if name not in PART_OPTIONS}
        whole = open_stores(source, tmp_dir=tmp_dir, quiet=quiet, labelled=labelled, **rest)
        return [_temporary_part(store, reading, tmp_dir) for store in whole]
    bare = replace(reading, metadata=None, metadata_columns=None) if labelled else reading

    def with_options(store: Store) -> Store:
        return _with_options(store, reading if isinstance(store, Corpus) else bare)

    stores: list[tuple[int, Store]] = []  # each with the place of its input
    raw: list[PathLike] = []
    places: dict[Path, int] = {}
    for place, item in enumerate(_sources(source)):
        if isinstance(item, Store):
            stores.append((place, with_options(item)))
        elif is_array(item):
            bare.refuse_except((), "the input is an array")
            stores.append((place, Flags(item)))
        elif all(map(is_store, paths := expand(item))):
            stores += [(place, with_options(_load(path))) for path in paths]
        else:
            raw.append(item)
            places |= dict.fromkeys(paths, place)
    if raw:
        first = min(places.values())
        for path, store in _read_files(raw, reading, bare, tmp_dir, quiet):
            own = (places[each] for each in (path, *path.parents) if each in places)
            stores.append((next(own, first), store))
    return [store for _, store in sorted(stores, key=lambda pair: pair[0])]


def _read_files(
    raw: list[PathLike], reading: Reading, bare: Reading, tmp_dir: PathLike | None, quiet: bool
) -> Iterator[tuple[Path, Store]]:
    """Temporary stores, each after its first file. `bare` is for any that is not a corpus."""
    with Unpacked(tmp_dir) as unpacked:
        remarks = Remarks()
        files = find_files(raw, reading, remarks, unpacked)
        if files.format not in (*DNA_FORMATS, SERIES):
            yield files.paths[0], _build_temporary(files, reading, remarks, tmp_dir, quiet)
            return
        for path, name, own in zip(files.paths, files.names, files.formats, strict=True):
            one = Files([path], [name], own, (own,), files.archives)
            yield path, _build_temporary(one, bare, remarks, tmp_dir, quiet)
            remarks = Remarks()


def ingest(
    source: PathLike | Sequence[PathLike],
    output: PathLike,
    *,
    event: str | Sequence[str] | None = None,
    force: bool = False,
    tmp_dir: PathLike | None = None,
    quiet: bool = False,
    **reading: Any,
) -> Store:
    """Read files, folders and globs into one store at `output`, which appears once it is whole.

    The indicator of each `event` is saved too, and `force` replaces a store that is there.
    The other keywords are those of `gb.open`.
    """
    path, options, remarks = user_path(output), _reading(reading), Remarks()
    check_place(path)
    if path.exists():
        if not _is_own_store(path):
            raise GpuburstError(f"{path} exists and is not a store. Give the store another name.")
        if not force:
            raise GpuburstError(f"The store {path} exists. Replace it with --force.")
    if options.is_partial:
        rest = {name: value for name, value in reading.items() if name not in PART_OPTIONS}
        whole = _as_corpus(open_store(source, tmp_dir=tmp_dir, quiet=quiet, **rest))
        _refuse_inputs_within(path, whole.sources)
        with built_aside(path, replace_folder=force) as draft:
            write_part(writer := StoreWriter(draft), whole, options)
            _save_events(writer, event, whole.name)
        return _load(path)
    if not all(isinstance(item, str | os.PathLike) for item in _sources(source)):
        raise GpuburstError("ingest reads files, folders and globs. Give their names.")
    with Unpacked(tmp_dir) as unpacked:
        files = find_files(_sources(source), options, remarks, unpacked)
        _refuse_inputs_within(path, [*files.paths, *files.archives])
        with built_aside(path, replace_folder=force) as draft:
            _build(writer := StoreWriter(draft), files, options, remarks, quiet)
            _save_events(writer, event, files.title)
    return _load(path)


def _save_events(writer: StoreWriter, event: str | Sequence[str] | None, name: str) -> None:
    if events := as_list(event):
        store = _load(writer.path)
        store.name = name
        save_indicators(writer, store, map(str, events))


def _refuse_inputs_within(store: Path, inputs: list[Path]) -> None:
    places = (
        {each if each.name == store.name else each.parent for each in inputs}
        if store.exists()
        else ()
    )
    if any(place.resolve().is_relative_to(store.resolve()) for place in places):
        raise GpuburstError(f"An input lies inside {store}. Give the store another name.")


def _is_own_store(path: Path) -> bool:
    """Even a damaged one, but never a folder that holds anything else."""
    try:
        marks = (path / "zarr.json", path / "offsets" / "zarr.json")
        is_marked = marks[1].exists() or b'"gpuburst"' in marks[0].read_bytes()
        return is_marked and all(
            entry.name in ("zarr.json", ".DS_Store") or {"c", "zarr.json"} >= set(os.listdir(entry))
            for entry in path.iterdir()
        )
    except OSError:
        return False


def _sources(source: Source) -> list[Any]:
    sources = [source] if is_array(source) else as_list(source)
    if not sources or not all(
        isinstance(x, Store | str | os.PathLike) or is_array(x) for x in sources
    ):
        raise GpuburstError(
            "An input is a store, a file, a folder, a glob, an array, or a list of them."
        )
    return sources


def _reading(options: dict[str, Any]) -> Reading:
    for name in options.keys() - {field.name for field in fields(Reading)}:
        raise GpuburstError(f"There is no option {name!r}.")
    return Reading(**options)


def _load(path: Path) -> Store:
    attributes = read_attributes(path)
    if attributes["kind"] not in KINDS:
        raise GpuburstError(f"{path} holds a {attributes['kind']}. Upgrade gpuburst to read it.")
    return KINDS[attributes["kind"]](path.resolve(), attributes)


def _with_options(store: Store, reading: Reading) -> Store:
    if isinstance(store, Genome):
        reading.refuse_except(DNA_OPTIONS, f"{store.name} is a genome that has been read already")
        return store.selected(reading) if reading.is_selective else store
    allowed = (*TABLE_OPTIONS, "encoding") if isinstance(store, Corpus) else ()
    reading.refuse_except(allowed, f"{store.name} has been read already. Ingest its files again")
    if isinstance(store, Corpus) and reading.metadata is not None:
        return store.with_metadata(reading)
    return store


def _build(
    writer: StoreWriter, files: Files, reading: Reading, remarks: Remarks, quiet: bool
) -> None:
    if files.format in DNA_FORMATS:
        reading.refuse_except(("include", "exclude", "format", *DNA_OPTIONS), "the input is DNA")
    elif files.format == SERIES:
        allowed = ("include", "exclude", "format", "encoding", "column")
        reading.refuse_except(allowed, "the input is a numeric series")
    elif reading.is_selective:
        raise GpuburstError("--region, --skip and --masked do not apply: the input is not DNA.")
    with progress("Reading", sum(files.sizes), quiet) as report:
        if files.format in DNA_FORMATS:
            write_genome(writer, files, reading, remarks, report)
        elif files.format == SERIES:
            write_series(writer, files, reading, remarks, report)
        else:
            write_corpus(writer, files, reading, remarks, report)


def _temporary(
    write: Callable[[Path], None], name: str, sources: list[Path], tmp_dir: PathLike | None
) -> Store:
    place = user_path(tmp_dir or tempfile.gettempdir())
    with explaining_os_errors(f"write a temporary store in {place} (--tmp-dir names the folder)"):
        folder = _TemporaryFolder(place)
        write(folder.path / "store")
    store = _load(folder.path / "store")
    store.temporary_folder, store.name, store.sources = folder, name, sources
    return store


def _build_temporary(
    files: Files, reading: Reading, remarks: Remarks, tmp_dir: PathLike | None, quiet: bool
) -> Store:
    sources = [*files.paths, *files.archives, *reading.metadata_paths, *reading.bed_paths]
    return _temporary(
        lambda path: _build(StoreWriter(path), files, reading, remarks, quiet),
        files.title,
        sources,
        tmp_dir,
    )


def _as_corpus(store: Store) -> Corpus:
    if not isinstance(store, Corpus) or "reading" not in store.attributes:
        raise GpuburstError(
            f"--where and --segment choose and cut texts from files or stores, but {store.name} "
            "is none. For a part of a genome, give --region."
        )
    return store


def _temporary_part(store: Store, reading: Reading, tmp_dir: PathLike | None) -> Store:
    corpus = _as_corpus(store)
    return _temporary(
        lambda path: write_part(StoreWriter(path), corpus, reading),
        store.name,
        store.sources,
        tmp_dir,
    )


class _TemporaryFolder:
    """Goes when its last reference does, or at exit."""

    def __init__(self, place: PathLike) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="gpuburst-", dir=place))
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)
