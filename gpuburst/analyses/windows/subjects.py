"""What gets a choice of its own: an input, a sequence, or a group by the metadata."""

from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from gpuburst.analyses.texts.groups import LEFT_OUT, Column
from gpuburst.core.arrays import Array, as_list, offsets_of
from gpuburst.core.errors import GpuburstError
from gpuburst.core.wording import Remarks, note
from gpuburst.readers import metadata
from gpuburst.readers.options import Reading
from gpuburst.readers.tokens import GIVEN_WORD, Tokenizer
from gpuburst.store.base import Store
from gpuburst.store.corpus import Corpus
from gpuburst.store.flags import Flags, is_array
from gpuburst.store.opening import TABLE_OPTIONS, open_stores
from gpuburst.store.series import SeriesInMemory


class Part(NamedTuple):
    store: Store
    stretches: Array


class TokenLists(Corpus):
    """Texts that come as lists of tokens, which are taken as they are."""

    tokenizer = Tokenizer(GIVEN_WORD, True)

    def __init__(self, texts: list[list[str]]) -> None:
        try:
            encoded = pa.array(chain.from_iterable(texts), pa.large_string()).dictionary_encode()
            tokens = encoded.indices.to_numpy().view(np.uint32)
        except (pa.ArrowException, TypeError) as error:
            raise GpuburstError("Each text must be a list of tokens, and each a str.") from error
        attributes = {"sequences": len(texts), "length": len(tokens), "notes": []}
        super().__init__(Path("texts"), attributes)
        self.names = pa.array(map(str, range(len(texts))))
        self.offsets = offsets_of(list(map(len, texts)))
        self.vocabulary, self.columns, self.sources = encoded.dictionary, [], []

        def read(start: int, stop: int) -> Array:
            return np.pad(tokens[start:stop], (0, stop - start - len(tokens[start:stop])))

        self._arrays["tokens"] = SimpleNamespace(read=read)  # type: ignore[assignment]


def _is_token_list(item: Any) -> bool:
    return isinstance(item, list | tuple) and (not item or isinstance(item[0], str))


def open_inputs(source: Any, has_events: bool, quiet: bool, reading: dict[str, Any]) -> list[Store]:
    """An array is an indicator if it is boolean or events are asked for, and else a series."""

    def opened(item: Any) -> Any:
        if not is_array(item):
            return item
        is_boolean = getattr(item, "dtype", None) == np.bool_
        return Flags(item) if has_events or is_boolean else SeriesInMemory(item)

    items = [source] if is_array(source) else as_list(source)
    items = [TokenLists(items)] if items and all(map(_is_token_list, items)) else items
    return open_stores(list(map(opened, items)), quiet=quiet, **reading)


def _labels(stores: list[Store]) -> list[str]:
    """The inputs' names, told apart by their folders or else by their places in the call."""
    names = [store.name for store in stores]
    hints: list[Callable[[int], str]] = [
        lambda i: "".join(f"{p.absolute().parent.name}/" for p in stores[i].sources[:1]) + names[i],
        lambda i: f"{stores[i].name} ({i + 1})",
    ]
    for hint in hints:
        counts = Counter(names)
        names = [name if counts[name] == 1 else hint(i) for i, name in enumerate(names)]
    return names


def _split(store: Store, codes: Array, count: int) -> list[Part]:
    """The stretches of the sequences with each code from 0 to `count` − 1."""
    stretches = store.stretches[store.stretches[:, 1] > store.stretches[:, 0]]
    own = codes[store.offsets.searchsorted(stretches[:, 0], "right") - 1]
    order = np.argsort(own, kind="stable")
    cuts = own[order].searchsorted(np.arange(count + 1))
    return [Part(store, part) for part in np.split(stretches[order], cuts)[1:-1]]


def _column(title: str, names: list[str], by: str, table: Reading, notes: list[str]) -> Column:
    remarks = Remarks()
    columns = metadata.read(names, table, remarks) if table.metadata is not None else []
    notes += remarks.lines()
    cells = [(name, pa.array(values, pa.large_string())) for name, values in columns]
    described: Any = SimpleNamespace(name=title, columns=cells)
    return Column(described, by)


def divide(
    stores: list[Store], by: str | None, reading: dict[str, Any]
) -> tuple[dict[str, list[Part]], list[str]]:
    """The parts of each subject under its name, and lines for the summary."""
    table = Reading(**{name: reading[name] for name in TABLE_OPTIONS if name in reading})
    labels, notes = _labels(stores), list[str]()
    if by in (None, "sequence") and table.metadata is not None:
        notes.append("The metadata is not used: --by COLUMN would group by it.")
    if by is None:
        return {n: [Part(s, s.stretches)] for n, s in zip(labels, stores, strict=True)}, notes
    subjects = defaultdict(list)
    if by == "sequence":
        for label, store in zip(labels, stores, strict=True):
            parts = _split(store, np.arange(len(store.names)), len(store.names))
            for name, part in zip(store.names.to_pylist(), parts, strict=True):
                subjects[f"{label}:{name}" if len(stores) > 1 else name].append(part)
        return subjects, notes
    # A row of the metadata is a text, one of several inputs, or else a sequence.
    if len(stores) > 1 and not any(isinstance(store, Corpus) for store in stores):
        files = [
            str(store.sources[0]) if store.sources else label
            for label, store in zip(labels, stores, strict=True)
        ]
        column = _column("The list of inputs", files, by, table, notes)
        for code, store in zip(column.codes, stores, strict=True):
            if code != LEFT_OUT:
                subjects[column.values[code]].append(Part(store, store.stretches))
        blank = np.array(labels)[column.codes == LEFT_OUT]
        return subjects, notes + column.notes + note(f"Left out with no {column.name}", blank)
    for store in stores:
        if isinstance(store, Corpus):
            described: Any = store
            column = Column(described, by)
        else:
            column = _column(store.name, store.names.to_pylist(), by, table, notes)
        parts = _split(store, column.codes, len(column.values))
        for value, part in zip(column.values, parts, strict=True):
            subjects[value].append(part)
        blank = store.names.filter(column.codes == LEFT_OUT)
        notes += column.notes + note(f"Left out with no {column.name}", blank)
    return subjects, notes
