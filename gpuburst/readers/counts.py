"""Counts of words with no texts: a matrix with a row for each text, or a list with one a word."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, compress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy

from gpuburst.core.arrays import Array
from gpuburst.core.errors import GpuburstError
from gpuburst.core.wording import Remarks, listed
from gpuburst.readers import tables
from gpuburst.readers.columns import choose_column
from gpuburst.readers.contents import NOT_THERE, headed, is_numeric, label_column, word_column
from gpuburst.readers.items import as_strings, numbered
from gpuburst.readers.options import Reading
from gpuburst.readers.tables import KEY_HEADING, Block

COUNT_HEADING = re.compile(
    r"(?i)((raw|abs(olute)?)[ ._-]*)?(freq(uency)?\.?|counts?|n|occurrences)"
)
RANK_HEADING = re.compile(r"(?i)rank|#|no?\.|")
TOTAL = re.compile(r"(?i)(grand )?(totals?|sum|all):?")
SUMS = "Left out as the sum of the other counts"
# 1,234 is a count and 12.0 is one, but 1.234 and 1.000 could be fractions.
COUNT = re.compile(r"(\d{1,12}|[1-9]\d{0,2}(?:[,' \u00a0\u202f]\d{3}){1,3})(?:[.,]00?|\.0{4,})?")
YEAR_HEADING, YEAR = re.compile(r"(?i)year|date|decade"), re.compile(r"(1\d|20)\d\d(\.0)?")
POWER = re.compile(r"\d(\.\d+)?[eE]\+?0?\d")  # as R writes 100000


class Counts(NamedTuple):
    labels: pa.Array
    words: list[str]  # as they are written
    counts: scipy.sparse.coo_array  # words by texts
    fields: dict[str, pa.Array]


def _count(cell: str) -> int:
    """-1 for what is no count."""
    if (cell := cell.strip()) in NOT_THERE:
        return 0
    if match := COUNT.fullmatch(cell):
        return int(re.sub(r"\D", "", match[1]))
    return int(float(cell)) if POWER.fullmatch(cell) and float(cell).is_integer() else -1


def _values(path: Path, block: Block, columns: Array, remarks: Remarks) -> tuple[Array, ...]:
    """The counts that are not 0, with the row and the index into `columns` of each."""
    indices = np.full(len(block.names), -1)
    indices[columns] = np.arange(len(columns))
    places = np.flatnonzero(pc.not_equal(block.cells, "0").to_numpy(False))
    places = places[indices[block.locate(places)[1]] >= 0]
    encoded = block.cells.take(places).dictionary_encode()
    written = encoded.dictionary.to_pylist()
    values = np.array(list(map(_count, written)), np.int64)[encoded.indices.to_numpy()]
    for wrong in places[values < 0][:1]:
        raise GpuburstError(
            f"In {path}, the column {block.names[block.locate(wrong)[1]]!r} holds "
            f"{block.cells[wrong].as_py()!r}, but counts are needed: whole numbers of at least 0, "
            "written as 1200, and not tf-idf or frequencies. "
            "For a series of numbers, give --column."
        )
    if "NA" in written and path.name not in (noted := remarks["Counts of NA read as 0, in"]):
        noted.append(path.name)
    rows, own = block.locate(places[values > 0])
    return values[values > 0], rows, indices[own]


def _blocks(path: Path, reading: Reading, remarks: Remarks) -> tuple[Block, Iterator[Block]]:
    """The first block, and all blocks, which have its columns."""
    blocks = tables.read(path, reading, remarks)
    if (first := next(blocks, None)) is None:
        raise GpuburstError(f"{path} has no rows of counts. Leave it out with --exclude.")

    def alike(block: Block) -> Block:
        if block.names != first.names:
            raise GpuburstError(f"The records of {path} differ in their keys. Save it as CSV.")
        return block

    return first, map(alike, chain([first], blocks))


def _without_totals(found: Counts, remarks: Remarks) -> Counts:
    """A spreadsheet may end in a row or a column that sums the others."""
    labels, words, counts, fields = found

    def is_kept(names: list[str], matrix: scipy.sparse.coo_array) -> Array:
        kept = np.ones(len(names), bool)
        for index in {0, len(names) - 1} if len(names) > 2 else ():
            if TOTAL.fullmatch(names[index]):
                kept[index] = (2 * matrix.tocsr()[[index]].toarray()[0] != matrix.sum(axis=0)).any()
                remarks[SUMS] += [names[index]] * (not kept[index])
        return kept

    rows, columns = is_kept(words, counts), is_kept(labels.to_pylist(), counts.T)
    if rows.all() and columns.all():
        return found
    fields = {name: cells.filter(columns) for name, cells in fields.items()}
    return Counts(
        labels.filter(columns),
        list(compress(words, rows)),
        counts.tocsr()[rows][:, columns].tocoo(),
        fields,
    )


def _describing_columns(block: Block) -> list[int]:
    """Those that hold text or years, and so no counts. Few columns have any letters."""
    places = np.flatnonzero(pc.not_equal(block.cells, "0").to_numpy(False))
    encoded = block.cells.take(places).dictionary_encode()
    is_text = pc.match_substring_regex(encoded.dictionary, r"^\s*\pL").to_numpy(False)
    is_text &= pc.not_equal(encoded.dictionary, "NA").to_numpy(False)
    lettered = np.unique(block.locate(places[is_text[encoded.indices]])[1]).tolist()
    dated = (i for i in headed(block, YEAR_HEADING) if block.sample(i))
    years = (i for i in dated if all(map(YEAR.fullmatch, block.sample(i))))
    return sorted({*(i for i in lettered if not is_numeric(block, i)), *years})


def read_matrix(path: Path, reading: Reading, remarks: Remarks) -> Counts:
    first, blocks = _blocks(path, reading, remarks)
    names, corner = first.names, first.names[0]
    if not first.has_header:
        raise GpuburstError(f"{path} needs a header: 'text', and then a word for each column.")
    key = label_column(first)
    is_labelled = not corner or bool(KEY_HEADING.fullmatch(corner)) or not is_numeric(first, key)
    keys = [key] * is_labelled
    others = [i for i in _describing_columns(first) if i not in keys]
    remarks["Columns read as metadata, and not as words"] += [names[i] for i in others]
    columns = np.setdiff1d(np.arange(len(names)), [*others, *keys])
    labels, entries, fields, done = [], [], [], 0
    for block in blocks:
        labels.append(block.column(key) if keys else numbered(done + 1, block.height))
        values, rows, words = _values(path, block, columns, remarks)
        entries.append((values, words, rows + done))
        fields.append([pc.utf8_trim_whitespace(block.column(i)) for i in others])
        done += block.height
    texts = pc.utf8_trim_whitespace(pa.concat_arrays(labels))
    if len(texts.unique()) < done:
        name = Counter(texts.to_pylist()).most_common(1)[0][0]
        raise GpuburstError(f"{path} has two rows for the text {name!r}. Rename or remove one.")
    values, words, rows = map(np.concatenate, zip(*entries, strict=True))
    counts = scipy.sparse.coo_array((values, (words, rows)), shape=(len(columns), done))
    cells = map(pa.concat_arrays, zip(*fields, strict=True))
    metadata = dict(zip((names[i] for i in others), cells, strict=True))
    return _without_totals(Counts(texts, [names[i] for i in columns], counts, metadata), remarks)


def _list_columns(path: Path, block: Block, reading: Reading) -> tuple[int, int | None, list[int]]:
    """The column of the words, that of the texts if there is one, and those of the counts."""
    numeric = [i for i in range(len(block.names)) if is_numeric(block, i)]
    words = word_column(block)
    if words is None:
        words = min(set(range(len(block.names))) - set(numeric), default=0)
    counts = [i for i in headed(block, COUNT_HEADING) if i in numeric][:1]
    if reading.column is not None:
        counts = [choose_column(path, block.names, None, reading.column, Remarks())]
    counts = counts or [
        i for i in numeric if i != words and not RANK_HEADING.fullmatch(block.names[i])
    ]
    if not counts or (len(counts) > 1 and not block.has_header):
        raise GpuburstError(
            f"It is not clear which column of {path} holds the counts. "
            f"Give --column one of {listed(block.names, 20)}."
        )
    texts = [i for i in headed(block, KEY_HEADING) if i not in (words, *counts)]
    texts = [
        i
        for i in texts
        if block.names[i].lower() != "id" or len(block.column(i).unique()) < block.height
    ]
    return words, texts[0] if texts and len(counts) == 1 else None, counts


def read_word_list(path: Path, reading: Reading, remarks: Remarks) -> Counts:
    """Each column of counts is a text, unless a column names the text of each row."""
    first, blocks = _blocks(path, reading, remarks)
    words, texts, counts = _list_columns(path, first, reading)
    unused = sorted(set(range(len(first.names))) - {words, texts, *counts})
    remarks["Columns that were not read"] += filter(None, (first.names[i] for i in unused))
    written, named, entries, done = [], [], [], 0
    for block in blocks:
        values, rows, columns = _values(path, block, np.array(counts), remarks)
        entries.append((values, rows + done, columns))
        written.append(block.column(words))
        named.append(block.column(texts or 0))
        done += block.height
    values, rows, columns = map(np.concatenate, zip(*entries, strict=True))
    ends = [cells[-1][-1].as_py().strip() for cells in (written, named)]
    is_last = rows == done - 1
    is_total = texts is not None and "" in ends and TOTAL.fullmatch(name := "".join(ends))
    if is_total and 2 * values[is_last].sum() == values.sum():
        remarks[SUMS].append(name)
        values, rows, columns = values[~is_last], rows[~is_last], columns[~is_last]
        named[-1] = named[-1][:-1]
    labels = as_strings([first.names[i] for i in counts] if len(counts) > 1 else [""])
    if texts is not None:
        encoded = pc.utf8_trim_whitespace(pa.concat_arrays(named)).dictionary_encode()
        labels, columns = encoded.dictionary, encoded.indices.to_numpy()[rows]
    encoded = pa.concat_arrays(written).dictionary_encode()
    shape = len(encoded.dictionary), len(labels)
    matrix = scipy.sparse.coo_array(
        (values, (encoded.indices.to_numpy()[rows], columns)), shape=shape
    )
    return _without_totals(Counts(labels, encoded.dictionary.to_pylist(), matrix, {}), remarks)
