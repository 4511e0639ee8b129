"""Chooses texts by their metadata."""

import copy
import operator
import re
import unicodedata
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import pandas as pd
import pyarrow as pa

from gpuburst.core.arrays import Array, as_list
from gpuburst.core.errors import GpuburstError
from gpuburst.core.wording import counted, listed, note

NUMBER = r"\s*(-?\d+(?:\.\d+)?)?\s*"
RANGE = re.compile(rf"{NUMBER}\.\.{NUMBER}")
BINS = re.compile(r"(.+):\s*(-?\d*\.?\d+)\s*", re.DOTALL)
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

    _is_binned = False

    def __init__(self, name: str, cells: pa.Array, na_is_blank: bool = False) -> None:
        self.name, encoded = name, cells.dictionary_encode()
        codes, written = encoded.indices.to_numpy(), encoded.dictionary.to_pylist()
        folded = ["" if na_is_blank and cell == "NA" else fold(cell) for cell in written]
        spellings: dict[str, list[str]] = {}
        for code in np.argsort(-np.bincount(codes), kind="stable").tolist():
            spellings.setdefault(folded[code], []).append(written[code])
        spellings.pop("", None)
        self._numbers = {key: number for number, key in enumerate(sorted(spellings))}
        self.values = [spellings[key][0] for key in self._numbers]
        self.codes = np.array([self._numbers.get(key, LEFT_OUT) for key in folded])[codes]
        merged = [" = ".join(map(repr, each)) for each in spellings.values() if len(each) > 1]
        self.notes = note(f"Spellings of {self.name} that were merged", merged)

    @classmethod
    def named(cls, texts: Described, name: str, na_is_blank: bool = False) -> "Column":
        """A name such as year:20 puts a column's numbers into bins, unless a column has it."""
        names = [each for each, _ in texts.columns]
        found = [i for i, each in enumerate(names) if each == name] or [
            i for i, each in enumerate(names) if fold(each) == fold(name)
        ]
        if len(found) > 1:
            raise GpuburstError(f"The metadata has two columns named {name!r}. Rename one.")
        if found:
            return cls(*texts.columns[found[0]], na_is_blank)
        if bins := BINS.fullmatch(name):
            return cls.named(texts, bins[1]).binned(float(bins[2]))
        known = f"The columns are {listed(names, 40)}" if names else "Give --metadata"
        raise GpuburstError(f"{texts.name} has no metadata column {name!r}. {known}.")

    def binned(self, width: float) -> "Column":
        """Bins start at multiples of `width`. A cell that is no number counts as blank."""
        name, is_number = f"{self.name}:{width:.12g}", np.isfinite(self.numbers)
        if not (width > 0 and is_number.any()):
            raise GpuburstError(
                f"{name} needs a width above 0 and a column of numbers. "
                f"The values of {self.name} are {listed(self.values, 5)}."
            )
        numbers = self.numbers[is_number]
        # Rounding keeps 0.3 out of the bin of 0.2, where 0.3 / 0.1 falls just short of 3.
        bins, places = np.unique_inverse(np.floor(np.round(numbers / width, 9)))
        last = width - 1 if width % 1 == 0 and (numbers % 1 == 0).all() else width
        other, renumbered = copy.copy(self), np.full(len(self.values) + 1, LEFT_OUT)
        renumbered[np.flatnonzero(is_number)] = places
        other.name, other.codes, other.numbers = name, renumbered[self.codes], bins * width + 0.0
        other.values = [f"{start:.12g}..{start + last:.12g}" for start in other.numbers]
        other._is_binned = True
        other._numbers = {value: number for number, value in enumerate(other.values)}
        others = [self.values[number] for number in np.flatnonzero(~is_number)]
        other.notes = note(f"Values of {self.name} that are no numbers, and count as blank", others)
        return other

    def can_fill_from(self, other: "Column") -> bool:
        """Whether `other` joins any two texts that have a blank cell here."""
        codes = other.codes[(self.codes == LEFT_OUT) & (other.codes != LEFT_OUT)]
        return len(np.unique(codes)) < len(codes)

    def or_else(self, other: "Column") -> "Column":
        """Blank cells take their values from `other`, and share none with the rest."""
        is_filled = (self.codes == LEFT_OUT) & (other.codes != LEFT_OUT)
        used, places = np.unique_inverse(other.codes[is_filled])
        filled = copy.copy(self)
        filled.values = self.values + [other.values[code] for code in used]
        filled.codes = self.codes.copy()
        filled.codes[is_filled] = len(self.values) + places
        texts = counted(len(places), "text")
        filled.notes = [
            *self.notes,
            f"For the {texts} with no {self.name}, the unit is {other.name}.",
        ]
        return filled

    def select(self, wanted: Any) -> Array:
        """The texts that have a value, one of a list of values, or a number in a range."""
        return np.isin(self.codes, [n for each in as_list(wanted) for n in self._match(str(each))])

    @cached_property
    def numbers(self) -> Array:
        """The values as numbers, and NaN for those that are none. A bin's is where it starts."""
        return pd.to_numeric(np.array(self.values, object), errors="coerce")

    def _match(self, wanted: str) -> list[int]:
        if fold(wanted) in self._numbers:
            return [self._numbers[fold(wanted)]]
        if "," in wanted:
            return [number for each in wanted.split(",") for number in self._match(each)]
        if self._is_binned:
            raise GpuburstError(
                f"{self.name} has no bin {wanted.strip()!r}. For other ranges, name the column "
                f"without a width. Its bins are {listed(self.values, 20)}."
            )
        numbers = self.numbers
        if ends := RANGE.fullmatch(wanted):
            found = (numbers >= float(ends[1] or "-inf")) & (numbers <= float(ends[2] or "inf"))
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
        column, relation, value = Column.named(texts, parts[1].strip()), parts[2], parts[3]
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
