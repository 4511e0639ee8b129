"""Chooses texts by their metadata."""

import operator
import re
import unicodedata
from typing import Any, Protocol

import numpy as np
import pandas as pd
import pyarrow as pa

from gpuburst.core.arrays import Array, as_list
from gpuburst.core.errors import GpuburstError
from gpuburst.core.wording import listed, note

NUMBER = r"\s*(-?\d+(?:\.\d+)?)?\s*"
RANGE = re.compile(rf"{NUMBER}\.\.{NUMBER}")
CONDITION = re.compile(r"(.+?)(!=|<=|>=|==?|<|>)(.*)", re.DOTALL)
ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
LEFT_OUT = -1


class Described(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def columns(self) -> list[tuple[str, pa.Array]]: ...


def fold(value: object) -> str:
    """What stays of a value when case and spacing do not count."""
    return " ".join(unicodedata.normalize("NFKC", str(value)).casefold().split())


class Column:
    """A metadata column, with the spellings of each value merged."""

    def __init__(self, texts: Described, name: str) -> None:
        names = [each for each, _ in texts.columns]
        found = [i for i, each in enumerate(names) if each == name] or [
            i for i, each in enumerate(names) if fold(each) == fold(name)
        ]
        if len(found) > 1:
            raise GpuburstError(f"The metadata has two columns named {name!r}. Rename one.")
        if not found:
            known = f"The columns are {listed(names, 40)}" if names else "Give --metadata"
            raise GpuburstError(f"{texts.name} has no metadata column {name!r}. {known}.")
        self.name, cells = texts.columns[found[0]]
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

    @property
    def numbers(self) -> pd.Series:
        """The values as numbers, and NaN for those that are none."""
        return pd.to_numeric(pd.Series(self.values), errors="coerce")

    def _match(self, wanted: str) -> list[int]:
        if fold(wanted) in self._numbers:
            return [self._numbers[fold(wanted)]]
        if "," in wanted:
            return [number for each in wanted.split(",") for number in self._match(each)]
        numbers = self.numbers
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


def meeting(texts: Described, conditions: list[Any]) -> Array:
    """The texts that meet every condition, of which there is at least one."""
    is_kept: Any = np.True_
    for condition in conditions:
        if not (parts := CONDITION.fullmatch(str(condition))):
            raise GpuburstError(f"--where {condition} is not a condition such as year=1840..1879.")
        column, relation, value = Column(texts, parts[1].strip()), parts[2], parts[3]
        if relation not in ORDERS:
            is_kept = is_kept & (column.select(value) != (relation == "!="))
        elif np.isnan(limit := pd.to_numeric(value, errors="coerce")):
            raise GpuburstError(f"--where {condition} compares with {value!r}, which is no number.")
        else:
            is_kept = is_kept & np.isin(
                column.codes, np.flatnonzero(ORDERS[relation](column.numbers, limit))
            )
    if not is_kept.any():
        raise GpuburstError(f"No text meets {' and '.join(map(str, conditions))}.")
    return is_kept
