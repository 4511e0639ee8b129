"""Tells from its first rows what a table holds: texts, counts of words, or a series."""

import re
from pathlib import Path

import regex

from gpuburst.core.errors import GpuburstError
from gpuburst.core.wording import Remarks
from gpuburst.readers import tables
from gpuburst.readers.columns import choose_column
from gpuburst.readers.delimited import HEAD_ROWS
from gpuburst.readers.options import Reading
from gpuburst.readers.tables import KEY_HEADING, NUMBER, TEXT_HEADING, WORD_HEADING, Block

TEXTS, MATRIX, WORD_LIST, SERIES = "table", "matrix", "wordlist", "series"
PROSE = regex.compile(r"\p{L}\p{P}*+\s++\p{P}*+\p{L}|[\p{Han}\p{Hiragana}\p{Thai}]{4}")
TIME = re.compile(r"(?i)time.*|date.*")
NOT_THERE = ("", "NA")  # as pandas and R write it
COLUMNS_SEEN = 50
LONGEST_TITLE = 40  # characters, on average, of the texts' names in a matrix


def is_numeric(block: Block, column: int) -> bool:
    cells = [cell for cell in block.sample(column) if cell not in NOT_THERE]
    return 2 * sum(bool(NUMBER.fullmatch(cell)) for cell in cells) >= max(len(cells), 1)


def is_prose(block: Block, column: int) -> bool:
    """Whether most rows hold several words, and not the same ones."""
    cells = {cell for cell in block.sample(column) if PROSE.search(cell, 0, 500)}
    return 2 * len(cells) >= min(block.height, HEAD_ROWS)


def headed(block: Block, heading: re.Pattern[str]) -> list[int]:
    return [i for i, name in enumerate(block.names) if heading.fullmatch(name)]


def word_column(block: Block) -> int | None:
    return next((i for i in headed(block, WORD_HEADING) if not is_numeric(block, i)), None)


def label_column(block: Block) -> int:
    """The column that names the texts of a matrix: the first, unless that holds counts."""
    others = (i for i in headed(block, KEY_HEADING) if not is_numeric(block, i))
    return (
        next(others, 0) if is_numeric(block, 0) and not KEY_HEADING.fullmatch(block.names[0]) else 0
    )


def _counts_layout(path: Path, block: Block, numeric: list[bool], prose: list[int]) -> str | None:
    key = label_column(block)
    corner, labels = block.names[key], block.sample(key)
    others = numeric[:key] + numeric[key + 1 :]
    words = word_column(block)
    if words is not None and any(numeric) and not set(prose) - {words}:
        cells = block.sample(words)
        is_long = any(KEY_HEADING.fullmatch(name) for name in block.names)
        if 2 * len(set(cells)) > len(cells) or is_long:
            return WORD_LIST
    if len(numeric) == 2 and not prose and not block.has_header and sum(numeric) == 1:
        cells = block.sample(numeric.index(False))
        return WORD_LIST if 2 * sum(x[0].isalpha() for x in set(cells)) > len(cells) else None
    if set(prose) - {key} or 2 * sum(others) <= len(others):
        return None
    is_wide = len(block.names) > COLUMNS_SEEN
    is_named = 2 * sum(label[0].isalpha() for label in set(labels)) > len(labels)
    is_title = not prose or (
        (is_wide or not TEXT_HEADING.fullmatch(corner))
        and sum(map(len, labels)) < LONGEST_TITLE * len(labels)
    )
    if KEY_HEADING.fullmatch(corner) and is_title and len(numeric) > 2:
        return MATRIX if is_named or is_wide or corner.lower() != "id" else None
    if not corner and is_named and is_title:
        if len(numeric) == 2:
            return WORD_LIST
        raise GpuburstError(
            f"{path} looks like a table of counts, but its first column has no heading. Give "
            "--format matrix if each row is a text, or --format wordlist if each row is a word."
        )
    return None


def contents_of(path: Path, reading: Reading) -> str:
    block = tables.head(path, reading)
    otherwise = SERIES if tables.container_of(path) == "delimited" else TEXTS
    if block is None:
        return otherwise
    seen = range(min(len(block.names), COLUMNS_SEEN))
    numeric = [is_numeric(block, column) for column in seen]
    prose = [column for column in seen if is_prose(block, column)]
    if reading.column is not None:
        try:
            chosen = choose_column(path, block.names, None, reading.column, Remarks())
        except GpuburstError:  # the reader names the columns
            return TEXTS if prose else otherwise
        if any(map(str.isalpha, "".join(block.sample(chosen))[:9999])) and not is_numeric(
            block, chosen
        ):
            return TEXTS
        return (
            WORD_LIST if word_column(block) is not None and not headed(block, TIME) else otherwise
        )
    if layout := _counts_layout(path, block, numeric, prose):
        return layout
    named = [
        i
        for i in headed(block, TEXT_HEADING)
        if 2 * len(block.sample(i)) >= min(block.height, HEAD_ROWS) and not is_numeric(block, i)
    ]
    return TEXTS if prose or named else otherwise
