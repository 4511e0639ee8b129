"""Names other columns in which the groups clearly differ."""

import numpy as np
from scipy.special import chdtrc

from gpuburst.analyses.design.grouping import Grouped, is_mixed
from gpuburst.core.arrays import Array
from gpuburst.kernels.design import Design
from gpuburst.store.conditions import LEFT_OUT, Column

LEVEL = 0.001
LEAST_SHARE = 0.02  # of the variation in group, that a column explains
LEAST_KEPT = 0.4  # of the units, that must be left to compare within it
UNITS_PER_VALUE = 4
MOST_NUMBERS, BINS = 12, 4  # more distinct numbers go into about so many bins


def _coarse(column: Column) -> Column:
    if len(column.values) <= MOST_NUMBERS or np.isnan(column.numbers).mean() > 0.1:
        return column
    wanted = (np.nanmax(column.numbers) - np.nanmin(column.numbers)) / BINS
    if not 0 < wanted < np.inf:
        return column
    decade = 10 ** np.floor(np.log10(wanted))
    return column.binned(decade * max(x for x in (1, 2, 5) if x * decade <= wanted * 1.001))


def _explained(design: Design, codes: Array) -> float:
    """The share, by Pearson's χ² on the centred scores; or 0 if that may be chance."""
    is_known = codes != LEFT_OUT
    sums, variances = (
        np.bincount(codes[is_known], values[is_known])
        for values in (design.centred, design.expected * (1 - design.expected))
    )
    is_used = variances > 0
    if not 1 < is_used.sum() <= is_known.sum() / UNITS_PER_VALUE:
        return 0
    chi2 = (sums[is_used] ** 2 / variances[is_used]).sum() - sums.sum() ** 2 / variances.sum()
    return chi2 / is_known.sum() if chdtrc(is_used.sum() - 1, chi2) <= LEVEL else 0


def _kept(design: Design, strata: Array, codes: Array) -> float:
    """The share of the units whose stratum would still hold both groups."""
    both = np.unique_inverse(strata * (codes.max() + 2) + codes + 1).inverse_indices
    return np.mean(is_mixed(both, design.in_a) & (codes != LEFT_OUT))


def find_confounders(grouped: Grouped, design: Design) -> list[str]:
    """The strongest first, as --within takes them. A unit counts with its first text."""
    firsts = np.unique(design.units, return_index=True)[1]
    found: dict[float, str] = {}
    for column in (_coarse(each) for each in grouped.columns if each.name != grouped.by):
        codes = column.codes[firsts]
        share = _explained(design, codes)
        if share >= LEAST_SHARE and _kept(design, grouped.strata[firsts], codes) >= LEAST_KEPT:
            found.setdefault(round(share, 9), column.name)  # a column may stand twice
    return [found[share] for share in sorted(found, reverse=True)]
