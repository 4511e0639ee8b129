"""Finds the unit in the metadata: the column whose texts resemble each other the most."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from gpuburst.analyses.design.grouping import Grouped
from gpuburst.analyses.design.units import levels_of, make_design
from gpuburst.core.arrays import Array, ceil_div
from gpuburst.kernels.clusters import level_squares
from gpuburst.kernels.design import Design
from gpuburst.kernels.rows import Counts
from gpuburst.kernels.variation import Variation, variation
from gpuburst.store.conditions import Column
from gpuburst.store.parts import SOURCE_TEXT

WORDS, WIDESPREAD_WORDS = 500, 2000  # the first are chosen among the second
MOST_VALUES, FEWEST_WORDS = 1 << 23, 16  # with very many texts, a sample of the words serves
LEAST_EFFECT, FEWEST_LEVELS = 1.1, 8
MOST_SPLIT = 1.25  # the levels in each group, added up, over all levels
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
        """Whether nearly every level lies in one group."""
        return sum(self.sizes) <= MOST_SPLIT * self.n_levels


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


def _effects(grouped: Grouped, candidates: list[Array]) -> list[float]:
    if not candidates:
        return []
    design = make_design(grouped, None)[1]
    cells = (2 * design.strata + design.in_a)[design.units]
    order = np.argsort(cells, kind="stable")
    residuals = _residuals(grouped, design)[design.units[order]]
    # Columns often come twice, in other words. Numbered by their first texts, they are then equal.
    numbered = [pd.factorize(levels[order])[0] for levels in candidates]
    distinct = {levels.tobytes(): levels for levels in numbered}
    effects = {key: _clear_effect(residuals, cells[order], x) for key, x in distinct.items()}
    return [effects[levels.tobytes()] for levels in numbered]


def find_clusters(grouped: Grouped) -> list[Clusters]:
    candidates, levels = [], []
    for column in grouped.columns:
        own = levels_of(grouped.with_whole_texts(column))
        if own.max() + 1 < len(own):
            a, b = (np.count_nonzero(np.bincount(own[x])) for x in (grouped.in_a, ~grouped.in_a))
            candidates.append(Clusters(column, 0, (int(a), int(b)), int(own.max()) + 1))
            levels.append(own)
    effects = np.array(_effects(grouped, levels))
    if grouped.within:
        # Narrow strata hide a cluster that fills its side of one, as a president's years do.
        hidden = [i for i, each in enumerate(candidates) if each.is_nested]
        unstratified = grouped.but(within=[], strata=0 * grouped.strata)
        found = _effects(unstratified, [levels[i] for i in hidden])
        effects[hidden] = np.maximum(effects[hidden], found)
    return [each._replace(effect=x) for each, x in zip(candidates, effects, strict=True) if x]


def best_unit(found: list[Clusters]) -> Clusters | None:
    """The column with the most levels, among those with enough and nearly the largest effect."""
    usable = [each for each in found if each.is_enough]
    strongest = max((each.effect for each in usable), default=0)
    near = [each for each in usable if each.effect >= NEARLY * strongest]
    return max(near, key=lambda each: each.n_levels, default=None)


def too_few(found: list[Clusters], grouped: Grouped) -> Clusters | None:
    """The column that most deserves to be the unit but has too few levels, if the unit needs it."""
    unit = best_unit(found)
    few = [
        each
        for each in found
        if not each.is_enough
        and (unit is None or (each.is_nested and each.effect > unit.effect))
        and (each.column.name == SOURCE_TEXT or not grouped.restates_groups(each.column))
    ]
    return max(few, key=lambda each: (each.is_nested, each.n_levels), default=None)
