"""What gets a choice of its own: an input, a sequence, or a group by the metadata."""

from collections import defaultdict
from itertools import chain
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from gpuburst.analyses.sequences import input_names, sequence_of
from gpuburst.core.arrays import Array, as_list, offsets_of
from gpuburst.core.errors import GpuburstError
from gpuburst.core.wording import Remarks, note
from gpuburst.readers import metadata
from gpuburst.readers.options import Reading
from gpuburst.readers.tokens import GIVEN_WORD, Tokenizer
from gpuburst.store.base import Store
from gpuburst.store.conditions import LEFT_OUT, Column, meeting
from gpuburst.store.corpus import Corpus
from gpuburst.store.flags import Flags, is_array
from gpuburst.store.opening import TABLE_OPTIONS, open_stores
from gpuburst.store.series import SeriesInMemory

SEQUENCE = "sequence"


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
    return open_stores(list(map(opened, items)), quiet=quiet, labelled=True, **reading)


def _split(store: Store, codes: Array, count: int) -> list[Part]:
    """The stretches of the sequences with each code from 0 to `count` − 1."""
    stretches = store.stretches[store.stretches[:, 1] > store.stretches[:, 0]]
    own = codes[sequence_of(store, stretches[:, 0])]
    order = np.argsort(own, kind="stable")
    cuts = own[order].searchsorted(np.arange(count + 1))
    return [Part(store, part) for part in np.split(stretches[order], cuts)[1:-1]]


class _Rows(NamedTuple):
    """What the metadata describes: whole inputs, or the sequences of one."""

    name: str
    names: pa.Array
    columns: list[tuple[str, pa.Array]]
    lengths: Array


def _describe(title: str, names: list[str], lengths: Array, table: Reading, notes: Remarks) -> Any:
    columns = metadata.read(names, table, notes) if table.metadata is not None else []
    cells = [(name, pa.array(values, pa.large_string())) for name, values in columns]
    return _Rows(title, pa.array(names, pa.large_string()), cells, lengths)


def _group(
    rows: Any, by: str | None, where: list[str], notes: list[str]
) -> tuple[Array, list[str]]:
    """Each row's group, or LEFT_OUT, and the groups' names. With no column there is one group."""
    is_kept = meeting(rows, where) if where else np.ones(len(rows.lengths), bool)
    notes += note("Left out by --where", rows.names.filter(~is_kept))
    if by in (None, SEQUENCE):
        return np.where(is_kept, 0, LEFT_OUT), [""]
    column = Column.named(rows, str(by))
    blank = rows.names.filter(is_kept & (column.codes == LEFT_OUT))
    notes += column.notes + note(f"Left out with no {column.name}", blank)
    return np.where(is_kept, column.codes, LEFT_OUT), column.values


def divide(
    stores: list[Store], by: str | None, where: list[str], reading: dict[str, Any]
) -> tuple[dict[str, list[Part]], list[str]]:
    """The parts of each subject under its name, and lines for the summary.

    A row of the metadata is a text, one of several inputs, or else a sequence.
    """
    table = Reading(**{name: reading[name] for name in TABLE_OPTIONS if name in reading})
    labels, notes, remarks = input_names(stores), list[str](), Remarks()
    uses_table = bool(where) or by not in (None, SEQUENCE)
    if table.metadata is not None and not uses_table:
        notes.append("The metadata is not used: --by COLUMN would group by it.")
    describes_inputs = len(stores) > 1 and not any(isinstance(each, Corpus) for each in stores)
    if uses_table and describes_inputs:
        files = [str(s.sources[0]) if s.sources else labels[i] for i, s in enumerate(stores)]
        lengths = np.array([store.length for store in stores])
        rows = _describe("The list of inputs", files, lengths, table, remarks)
        of_input, values = _group(rows._replace(names=pa.array(labels)), by, where, notes)
    subjects = defaultdict(list)
    for number, (label, store) in enumerate(zip(labels, stores, strict=True)):
        lengths = np.diff(store.offsets)
        if not uses_table:
            codes, values = np.zeros(len(lengths), int), [""]
        elif describes_inputs:
            codes = np.full(len(lengths), of_input[number])
        elif isinstance(store, Corpus):
            rows = _Rows(store.name, store.names, store.columns, lengths)
            codes, values = _group(rows, by, where, notes)
        else:
            rows = _describe(store.name, store.names.to_pylist(), lengths, table, remarks)
            codes, values = _group(rows, by, where, notes)
        names = [label] if by is None else values
        if by == SEQUENCE:
            names = [f"{label}:" * (len(stores) > 1) + name for name in store.names.to_pylist()]
            codes = np.where(codes == LEFT_OUT, LEFT_OUT, np.arange(len(names)))
        parts = _split(store, codes, len(names))
        for code in np.unique(codes[codes != LEFT_OUT]):
            subjects[names[code]].append(parts[code])
    return subjects, remarks.lines() + notes
