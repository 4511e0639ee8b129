"""The texts of two groups, in the strata that --within gives."""

import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow.compute as pc

from gpuburst.analyses.texts.collection import Texts
from gpuburst.analyses.texts.groups import two_groups
from gpuburst.core.arrays import Array, as_list
from gpuburst.core.errors import GpuburstError
from gpuburst.core.wording import note
from gpuburst.store.conditions import LEFT_OUT, Column
from gpuburst.store.parts import SOURCE_TEXT

MOST_UNIQUE_CELLS = 2000  # a longer column with no value twice holds names, and is not searched


@dataclass(frozen=True)
class Grouped:
    texts: Texts  # none of them empty
    names: list[str]
    by: str
    within: list[str]
    in_a: Array
    strata: Array

    def but(self, **changes: Any) -> "Grouped":
        """For changes that keep the texts and their metadata, which is then not parsed again."""
        other = copy.copy(self)
        vars(other).update(changes)
        return other

    def keeping(self, is_kept: Array, heading: str) -> "Grouped":
        """The summary names the others under `heading`."""
        if is_kept.all():
            return self
        texts = self.texts.subset(is_kept).noting(note(heading, self.texts.names.filter(~is_kept)))
        return replace(self, texts=texts, in_a=self.in_a[is_kept], strata=self.strata[is_kept])

    def keeping_mixed(self, is_mixed: Array, what: str) -> "Grouped":
        """Keeps the texts of the strata that hold both groups. A stratum is one `what`."""
        if not is_mixed.any():
            raise GpuburstError(
                f"No {what} holds both {self.names[0]} and {self.names[1]}, so the groups cannot "
                "be compared within it. Drop --within, or put numbers in wider bins, as in year:20."
            )
        return self.keeping(is_mixed, f"Left out, as their {what} holds one group only")

    @property
    def stratum_name(self) -> str:
        return " with ".join(self.within)

    def with_whole_texts(self, column: Column) -> Column:
        """Where the cell is blank, the segments of one text still belong together."""
        for sources in (each for each in self.columns if each.name == SOURCE_TEXT):
            column = column.or_else(sources) if column.can_fill_from(sources) else column
        return column

    def restates_groups(self, column: Column) -> bool:
        """Whether it is the column of the groups, or a copy, whose values the user has chosen."""
        own = Column.named(self.texts, self.by).codes
        pairs = own * (len(column.values) + 1) + column.codes
        return len({len(np.unique(each)) for each in (own, column.codes, pairs)}) == 1

    @cached_property
    def columns(self) -> list[Column]:
        """The metadata in which a unit or a confounder may be found."""
        n_texts = len(self.in_a)
        return [
            Column(name, cells, na_is_blank=True)
            for name, cells in self.texts.columns
            if name not in self.within
            and 1 < pc.count_distinct(cells).as_py() < max(n_texts, MOST_UNIQUE_CELLS)
        ]


def is_mixed(strata: Array, in_a: Array) -> Array:
    """Whether each one's stratum holds both groups."""
    sizes, in_group = np.bincount(strata), np.bincount(strata, in_a)
    return ((in_group > 0) & (in_group < sizes))[strata]


def group_texts(texts: Texts, by: str, groups: Any, within: Any) -> Grouped:
    if not all(isinstance(name, str) for name in as_list(within)):
        raise GpuburstError(
            "within= names columns. Put the texts' strata in a column of metadata=."
        )
    chosen = two_groups(texts, by, groups)
    in_a, is_grouped = chosen.of_text == 0, chosen.of_text != LEFT_OUT
    texts, in_a = texts.subset(is_grouped).noting(chosen.notes), in_a[is_grouped]
    grouped = Grouped(texts, chosen.names, by, [], in_a, np.zeros(len(in_a), np.int64))
    grouped = grouped.keeping(texts.lengths > 0, "Left out as empty")
    for name, is_in in zip(grouped.names, (grouped.in_a, ~grouped.in_a), strict=True):
        if not is_in.any():
            raise GpuburstError(f"The group {name} has no text with words. Choose other groups.")
    for name in dict.fromkeys(as_list(within)):
        grouped = _within(grouped, Column.named(grouped.texts, name))
    if not grouped.within:
        return grouped
    return grouped.keeping_mixed(is_mixed(grouped.strata, grouped.in_a), grouped.stratum_name)


def _within(grouped: Grouped, column: Column) -> Grouped:
    is_known = column.codes != LEFT_OUT
    if not is_known.any():
        raise GpuburstError(f"No text has a {column.name}, so --within cannot use it.")
    both = grouped.strata * (len(column.values) + 1) + column.codes + 1
    return replace(
        grouped,
        texts=grouped.texts.noting(column.notes),
        within=[*grouped.within, column.name],
        strata=np.unique_inverse(both).inverse_indices,
    ).keeping(is_known, f"Left out with no {column.name}")
