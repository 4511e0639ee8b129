"""Checks of the closed forms against SciPy, and of the gap kernels against known chances."""

from typing import Any

import numpy as np
from scipy import stats

from gpuburst.api.checks.resampling import COMMON_LENGTH, RESAMPLES, example
from gpuburst.core.arrays import Array
from gpuburst.kernels import fisher, gaps, moments, weibull
from gpuburst.kernels.compiler import Device
from gpuburst.kernels.occurrences import Ragged

KEYS = np.array([7], np.uint64)
DRAWS = 4000


def _near(found: Any, expected: Any, error: float = 0) -> tuple[Array, Array]:
    """Devices may round differently, so an answer within the error counts as the expected one."""
    return np.where(np.isclose(found, expected, 1e-7, error), expected, found), np.asarray(expected)


def _with_chance(hits: Array, chance: float) -> tuple[Array, Array]:
    """The hits themselves must still be the same on every device."""
    found, expected = _near(hits / DRAWS, [chance], 0.03)
    return np.append(hits, found), np.append(hits, expected)


def _gaps(*values: int) -> Ragged:
    return Ragged(np.array([0, len(values)]), np.array(values, np.uint32))


def check_moments(device: Device) -> tuple[Array, Array]:
    counts, frequencies = example(20, 9)
    sides = [
        frequencies[:, side] / COMMON_LENGTH for side in (counts.design.in_a, ~counts.design.in_a)
    ]
    expected = [x.mean(axis=1) for x in sides] + [x.var(axis=1) * x.shape[1] for x in sides]
    return _near(moments.moments(device, counts)[4:8], expected, 1e-15)


def check_ranks(device: Device) -> tuple[Array, Array]:
    counts, frequencies = example(20, 9)
    ties = [sum(np.unique_counts(row).counts ** 3) - len(row) for row in frequencies]
    expected = [stats.rankdata(frequencies, axis=1) @ counts.design.in_a, ties]
    return moments.rank_sums(device, counts), np.array(expected)


def check_fisher(device: Device) -> tuple[Array, Array]:
    counts, tokens = np.array([[0, 3, 40, 90], [5, 6, 2, 400]]), np.array([1000, 2000])
    expected = [stats.fisher_exact([pair, tokens - pair]).pvalue for pair in counts.T]
    return _near(fisher.fisher_p(device, counts, tokens), expected)


def check_shuffles(device: Device) -> tuple[Array, Array]:
    """With gaps 1, 1 and 8, four tokens hold all three occurrences from 2 of the 10 starts."""
    resamples = range(RESAMPLES.start, RESAMPLES.start + DRAWS)
    args = _gaps(1, 1, 8), np.array([3]), np.array([4, 6]), KEYS, resamples
    return _with_chance(gaps.shuffle_exceedances(device, *args), 0.2)


def check_regeneration(device: Device) -> tuple[Array, Array]:
    """B has none, so the frequencies tie where the gap of 9 covers A's 3 tokens: 6 in 10."""
    args = _gaps(1, 9), _gaps(), np.array([3, 5]), KEYS, range(DRAWS)
    return _with_chance(gaps.regenerated_halves(device, *args), 0.6)


def check_weibull_fit(device: Device) -> tuple[Array, Array]:
    return _near(weibull.fit(device, _gaps(29, 9, 39, 29))[:, 0], [2.7525, 29.772], 1e-3)


def check_weibull_draws(device: Device) -> tuple[Array, Array]:
    """A shape of 1 gives Poisson counts."""
    fits, tokens = np.array([[1.0], [50.0]]), np.array([100, 100])
    counts = device.get(weibull.drawn_counts(device, fits, 100, KEYS, DRAWS))
    hits = weibull.drawn_exceedances(device, fits, np.array([[3], [1]]), tokens, KEYS, range(DRAWS))
    expected = [stats.poisson.cdf(1, 2), 2 * stats.skellam.sf(1, 2, 2)]
    return _near([(counts <= 1).mean(), hits[0] / DRAWS], expected, 0.03)


CHECKS = {
    "moments": check_moments,
    "ranks": check_ranks,
    "Fisher's test": check_fisher,
    "shuffled gaps": check_shuffles,
    "regenerated gaps": check_regeneration,
    "Weibull fit": check_weibull_fit,
    "Weibull draws": check_weibull_draws,
}
