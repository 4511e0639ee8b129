"""Sums texts into the units of a design."""

import numpy as np
from scipy.sparse import coo_array, csr_array

from gpuburst.analyses.design.grouping import Grouped, is_mixed
from gpuburst.analyses.texts.collection import Texts
from gpuburst.core.arrays import Array
from gpuburst.core.errors import GpuburstError
from gpuburst.core.wording import note
from gpuburst.kernels.design import Design
from gpuburst.kernels.pooling import pool
from gpuburst.store.conditions import LEFT_OUT, Column


def levels_of(column: Column) -> Array:
    """A number for each text's value. A blank cell is a value of its own."""
    is_blank = column.codes == LEFT_OUT
    return np.where(is_blank, len(column.values) + np.cumsum(is_blank) - 1, column.codes)


def make_design(grouped: Grouped, unit: Column | None) -> tuple[Grouped, Design]:
    """The texts that the design can use, and the design. With no `unit`, each text is one."""
    if unit is None:
        return grouped, _in_order(grouped.in_a, grouped.strata, np.arange(len(grouped.in_a)))
    halves, units = np.unique_inverse(2 * levels_of(unit) + grouped.in_a)
    levels, in_a = halves // 2, halves % 2 == 1
    strata = _main_strata(units, grouped)
    # A unit with texts in both groups becomes two, in a stratum of their own.
    pairs = np.flatnonzero((np.diff(levels) == 0) & (np.diff(strata) == 0))
    strata[pairs] = strata[pairs + 1] = strata.max() + 1 + np.arange(len(pairs))
    is_kept, names = is_mixed(strata, in_a), grouped.texts.names
    if not is_kept.any():
        raise GpuburstError(
            f"Each {unit.name} counts in the {grouped.stratum_name} that holds most of its tokens, "
            "and then none of those holds both groups. Give --unit none, or drop --within."
        )
    notes = [
        *unit.notes,
        *note(f"Units of their own, with no {unit.name}", names.filter(unit.codes == LEFT_OUT)),
        *note(
            "Units with texts in both groups, which are compared with themselves",
            [unit.values[level] for level in levels[pairs]],
        ),
    ]
    grouped = grouped.but(texts=grouped.texts.noting(notes)).keeping(
        is_kept[units], "Left out, as the other group has no unit left to compare them with"
    )
    kept_units = (np.cumsum(is_kept) - 1)[units[is_kept[units]]]
    return grouped, _in_order(in_a[is_kept], strata[is_kept], kept_units)


def _main_strata(units: Array, grouped: Grouped) -> Array:
    """The stratum that holds most of each unit's tokens."""
    if not grouped.within:
        return np.zeros(units.max() + 1, np.int64)
    tokens = coo_array((grouped.texts.lengths, (units, grouped.strata)))
    tokens.sum_duplicates()
    order = np.lexsort([-tokens.data, tokens.row])
    return tokens.col[order][np.diff(tokens.row[order], prepend=-1) > 0].astype(np.int64)


def _in_order(in_a: Array, strata: Array, units: Array) -> Design:
    order, places = np.argsort(strata, kind="stable"), np.empty(len(strata), np.int64)
    places[order] = np.arange(len(order))
    numbers = np.cumsum(np.diff(strata[order], prepend=strata[order[0]]) > 0)
    return Design(in_a[order], numbers, places[units])


def count_by_unit(texts: Texts, design: Design) -> tuple[csr_array, Array]:
    """Words by units, and the units' lengths."""
    if np.array_equal(design.units, np.arange(len(design.units))):
        return texts.counts, texts.lengths
    counts = pool(texts.counts, design.units)
    if design.n_strata > 1:
        counts.sort_indices()
    return counts, np.bincount(design.units, texts.lengths).astype(np.int64)
