"""Chooses texts by their metadata."""

import operator
import re
import unicodedata
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gpuburst.analyses.texts.collection import Texts
from gpuburst.core.arrays import Array, as_list
from gpuburst.core.errors import GpuburstError
from gpuburst.core.wording import listed, note

NUMBER = r"\s*(-?\d+(?:\.\d+)?)?\s*"
RANGE = re.compile(rf"{NUMBER}\.\.{NUMBER}")
CONDITION = re.compile(r"(.+?)(!=|<=|>=|==?|<|>)(.*)", re.DOTALL)
ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
LEFT_OUT = -1


def fold(value: object) -> str:
    """What stays of a value when case and spacing do not count."""
    return " ".join(unicodedata.normalize("NFKC", str(value)).casefold().split())


class Column:
    """A metadata column, with the spellings of each value merged."""

    def __init__(self, texts: Texts, name: str) -> None:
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


def meeting(texts: Texts, conditions: list[Any]) -> Array:
    """The texts that meet every condition."""
    is_kept = np.ones(len(texts.lengths), bool)
    for condition in conditions:
        if not (parts := CONDITION.fullmatch(str(condition))):
            raise GpuburstError(f"--where {condition} is not a condition such as year=1840..1879.")
        column, relation, value = Column(texts, parts[1].strip()), parts[2], parts[3]
        if relation not in ORDERS:
            is_kept &= column.select(value) != (relation == "!=")
        elif np.isnan(limit := pd.to_numeric(value, errors="coerce")):
            raise GpuburstError(f"--where {condition} compares with {value!r}, which is no number.")
        else:
            is_kept &= np.isin(
                column.codes, np.flatnonzero(ORDERS[relation](column.numbers, limit))
            )
    if not is_kept.any():
        raise GpuburstError(f"No text meets {' and '.join(map(str, conditions))}.")
    return is_kept


@dataclass(frozen=True)
class Groups:
    names: list[str]
    of_text: Array  # an index into `names`, or LEFT_OUT
    notes: list[str]


def two_groups(texts: Texts, by: str, wanted: Any) -> Groups:
    """The column's two values, the two groups that are asked for, or one against the rest."""
    column, wanted = Column(texts, by), as_list(wanted) or texts.input_names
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
        *note(f"Left out with no {column.name}", texts.names.filter(blank)),
        *note("Left out as in neither group", texts.names.filter(other)),
    ]
    return Groups(names, of_text, notes)


def all_groups(texts: Texts, by: str | None, wanted: Any) -> Groups:
    """As `two_groups` if groups are asked for. Else every value is a group, and so is a blank."""
    if wanted is not None:
        if by is None:
            raise GpuburstError("--groups needs the column that holds them. Give --by.")
        return two_groups(texts, by, wanted)
    if by is None:
        return Groups([""], np.zeros(len(texts.lengths), int), [])
    column = Column(texts, by)
    of_text = np.where(column.codes == LEFT_OUT, len(column.values), column.codes)
    return Groups([*column.values, ""], of_text, column.notes)
