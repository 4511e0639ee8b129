"""Chooses texts by their metadata."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gpuburst.core.arrays import Array, as_list
from gpuburst.core.errors import GpuburstError
from gpuburst.core.wording import listed, note
from gpuburst.store.corpus import Corpus

NUMBER = r"\s*(-?\d+(?:\.\d+)?)?\s*"
RANGE = re.compile(rf"{NUMBER}\.\.{NUMBER}")
LEFT_OUT = -1


def fold(value: object) -> str:
    """What stays of a value when case and spacing do not count."""
    return " ".join(unicodedata.normalize("NFKC", str(value)).casefold().split())


class Column:
    """A metadata column, with the spellings of each value merged."""

    def __init__(self, corpus: Corpus, name: str) -> None:
        names = [each for each, _ in corpus.columns]
        found = [i for i, each in enumerate(names) if each == name] or [
            i for i, each in enumerate(names) if fold(each) == fold(name)
        ]
        if len(found) > 1:
            raise GpuburstError(f"The metadata has two columns named {name!r}. Rename one.")
        if not found:
            known = f"The columns are {listed(names, 40)}" if names else "Give --metadata"
            raise GpuburstError(f"{corpus.name} has no metadata column {name!r}. {known}.")
        self.name, cells = corpus.columns[found[0]]
        encoded = cells.dictionary_encode()
        codes, written = encoded.indices.to_numpy(), encoded.dictionary.to_pylist()
        spellings: dict[str, list[str]] = {}
        for code in np.argsort(-np.bincount(codes), kind="stable"):
            spellings.setdefault(fold(written[code]), []).append(written[code])
        spellings.pop("", None)
        self._numbers = {key: number for number, key in enumerate(sorted(spellings))}
        self.values = [spellings[key][0] for key in self._numbers]
        self.codes = np.array([self._numbers.get(fold(cell), LEFT_OUT) for cell in written])[codes]
        merged = [" = ".join(map(repr, each)) for each in spellings.values() if len(each) > 1]
        self.notes = note(f"Spellings of {self.name} that were merged", merged)

    def select(self, wanted: Any) -> Array:
        """The texts that have a value, one of a list of values, or a number in a range."""
        return np.isin(self.codes, [n for each in as_list(wanted) for n in self._match(str(each))])

    def _match(self, wanted: str) -> list[int]:
        if fold(wanted) in self._numbers:
            return [self._numbers[fold(wanted)]]
        if "," in wanted:
            return [number for each in wanted.split(",") for number in self._match(each)]
        numbers = pd.to_numeric(pd.Series(self.values), errors="coerce")
        if ends := RANGE.fullmatch(wanted):
            found = numbers.between(float(ends[1] or "-inf"), float(ends[2] or "inf"))
        else:
            found = numbers == pd.to_numeric(wanted, errors="coerce")
        if not found.any():
            raise GpuburstError(
                f"No text has {self.name} {wanted.strip()!r}. "
                f"The values are {listed(self.values, 20)}."
            )
        return np.flatnonzero(found).tolist()


@dataclass(frozen=True)
class Groups:
    names: list[str]
    of_text: Array  # 0, 1 or LEFT_OUT
    notes: list[str]


def two_groups(corpus: Corpus, by: str, wanted: Any) -> Groups:
    """The column's two values, the two groups that are asked for, or one against the rest."""
    column, wanted = Column(corpus, by), as_list(wanted)
    if not wanted:
        if len(column.values) != 2:
            remedy = "Choose with --groups A B, or --groups A for A against the rest."
            raise GpuburstError(
                f"A comparison needs two groups, but {column.name} has {len(column.values)}: "
                f"{listed(column.values, 20)}. {remedy * (len(column.values) > 2)}".strip()
            )
        wanted = column.values
    if len(wanted) > 2:
        raise GpuburstError("--groups takes one or two groups. Join values with commas, as in a,b.")
    is_known = column.codes != LEFT_OUT
    members = [column.select(each) for each in wanted]
    names = [",".join(map(str, as_list(each))) for each in wanted]
    if len(wanted) == 1:
        members.append(is_known & ~members[0])
        names.append(f"not {names[0]}")
    if (shared := members[0] & members[1]).any():
        values = [column.values[code] for code in np.unique(column.codes[shared])]
        raise GpuburstError(f"Both groups hold {column.name} {listed(values)}. Keep them apart.")
    of_text = np.select(members, [0, 1], LEFT_OUT)
    blank, other = ~is_known, is_known & (of_text == LEFT_OUT)
    notes = [
        *column.notes,
        *note(f"Left out with no {column.name}", corpus.names.filter(blank)),
        *note("Left out as in neither group", corpus.names.filter(other)),
    ]
    return Groups(names, of_text, notes)
