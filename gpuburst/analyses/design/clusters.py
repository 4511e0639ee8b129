"""Finds the unit in the metadata: the column whose texts resemble each other the most."""

from typing import NamedTuple

import numpy as np

from gpuburst.analyses.design.grouping import Grouped
from gpuburst.analyses.design.units import levels_of, make_design
from gpuburst.core.arrays import Array, ceil_div
from gpuburst.kernels.clusters import level_squares
from gpuburst.kernels.design import Design
from gpuburst.kernels.rows import Counts
from gpuburst.kernels.variation import Variation, variation
from gpuburst.store.conditions import Column

WORDS, WIDESPREAD_WORDS = 500, 2000  # the first are chosen among the second
MOST_VALUES, FEWEST_WORDS = 1 << 23, 16  # with very many texts, a sample of the words serves
LEAST_EFFECT, FEWEST_LEVELS = 1.1, 8
NEARLY = 0.9  # of the largest effect
FIRST_SHUFFLES, SHUFFLES, MOST_EXCEEDANCES = 20, 199, 1  # for p ≤ 0.01
FAR_OUT = 10  # standard deviations, which no distribution reaches with a chance over 0.01


class Clusters(NamedTuple):
    """A column with a clear design effect."""

    column: Column
    effect: float
    sizes: tuple[int, int]  # its levels in each group
    n_levels: int

    @property
    def is_enough(self) -> bool:
        return min(self.sizes) >= FEWEST_LEVELS

    @property
    def is_nested(self) -> bool:
        return sum(self.sizes) == self.n_levels


def sample_of_words(words: Array, n_units: int) -> Array:
    """As many of them as a dense matrix has room for."""
    return words[:: ceil_div(len(words), max(FEWEST_WORDS, MOST_VALUES // n_units))]


def largest(values: Array, count: int) -> Array:
    """The places of the `count` largest values, in that order. The first of equals wins."""
    least = np.partition(values, -count)[-count] if count < len(values) else values.min()
    places = np.flatnonzero(values >= least)
    return places[np.argsort(-values[places], kind="stable")[:count]]


def _residuals(grouped: Grouped, design: Design) -> Array:
    """The design's units, which are texts, by the most evenly used words. A word has length 1."""
    texts, spread = grouped.texts, np.diff(grouped.texts.counts.indptr)
    words = largest(spread, min(WIDESPREAD_WORDS, int(np.count_nonzero(spread))))
    counts = Counts(texts.counts, words, texts.lengths, Design.of_texts(grouped.in_a))
    words = words[largest(Variation.of(variation(counts)).effective_units, WORDS)]
    values = counts.frequencies(sample_of_words(words, len(texts.lengths)))
    values = values[np.argsort(design.units)]
    residuals = design.residuals(values)
    size, length = (np.sqrt(np.einsum("uw,uw->w", x, x)) for x in (values, residuals))
    return residuals / np.where(length > 1e-5 * size, length, np.inf)  # else it is only rounding


def _clear_effect(residuals: Array, cells: Array, levels: Array) -> float:
    """The design effect, or 0 unless it is large and beyond chance."""
    found = level_squares(residuals, cells, levels, range(1 + FIRST_SHUFFLES))
    while True:
        observed, shuffled = found[0], found[1:]
        if observed <= max(LEAST_EFFECT * shuffled.mean(), 1e-6):
            return 0
        if np.count_nonzero(shuffled >= observed * (1 - 1e-5)) > MOST_EXCEEDANCES:
            return 0
        if len(shuffled) == SHUFFLES or observed >= shuffled.mean() + FAR_OUT * shuffled.std():
            return observed / shuffled.mean()
        more = level_squares(residuals, cells, levels, range(len(found), 1 + SHUFFLES))
        found = np.concatenate([found, more])


def find_clusters(grouped: Grouped) -> list[Clusters]:
    candidates = [(column, levels_of(column)) for column in grouped.columns]
    candidates = [each for each in candidates if each[1].max() + 1 < len(grouped.in_a)]
    if not candidates:
        return []
    design = make_design(grouped, None)[1]
    cells = (2 * design.strata + design.in_a)[design.units]
    order = np.argsort(cells, kind="stable")
    residuals, found = _residuals(grouped, design)[design.units[order]], []
    for column, levels in candidates:
        if effect := _clear_effect(residuals, cells[order], levels[order]):
            a, b = (len(np.unique(levels[side])) for side in (grouped.in_a, ~grouped.in_a))
            found.append(Clusters(column, effect, (a, b), int(levels.max()) + 1))
    return found


def ranked(found: list[Clusters]) -> list[Clusters]:
    """Those with enough levels, the largest effect first."""
    return sorted((each for each in found if each.is_enough), key=lambda each: -each.effect)


def best_unit(found: list[Clusters]) -> Clusters | None:
    """The column with the most levels, among those with enough and nearly the largest effect."""
    usable = ranked(found)
    near = [each for each in found if each.is_enough and each.effect >= NEARLY * usable[0].effect]
    return max(near, key=lambda each: each.n_levels, default=None)


def too_few(found: list[Clusters], grouped: Grouped) -> Clusters | None:
    """The strongest column that has too few levels to be the unit, unless the unit covers it."""
    unit = best_unit(found)
    few = [
        each
        for each in found
        if not each.is_enough
        and (unit is None or (each.is_nested and each.effect > unit.effect))
        and not grouped.restates_groups(each.column)
    ]
    return max(few, key=lambda each: each.effect, default=None)
