"""The tests that need no resampling, for all deals of equally long texts at once.

A deal changes no count and no rank, so a split is three sums over group A. The sums are whole
numbers that recur from split to split, and a p-value is worked out once for each.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from gpuburst.core.arrays import Array, offsets_of
from gpuburst.kernels.compiler import Device
from gpuburst.kernels.fisher import fisher_p
from gpuburst.kernels.pvalues import distinct_in_rows
from gpuburst.kernels.resampling import resampled_sums
from gpuburst.kernels.rows import Rows
from gpuburst.kernels.weights import Permutation
from gpuburst.stats import text_tests, token_tests


class Deals:
    """Each test gives words by splits. The groups are equal, so none minds which is A."""

    def __init__(
        self, device: Device, counts: csr_array, length: int, deals: Permutation, splits: range
    ) -> None:
        self.device, self.counts, self.deals, self.splits = device, counts, deals, splits
        self.sizes = deals.n_texts // 2, deals.n_texts // 2
        self.tokens = np.array(self.sizes) * length

    def _sum(self, values: Array) -> tuple[Array, Array]:
        """Given a value for each entry of the counts: its sums over A, and over all texts."""
        starts = self.counts.indptr.astype(np.int64)
        totals = np.add.reduceat(values, starts[:-1], dtype=np.int64)
        values = values.astype(np.int32 if totals.max() < 2**31 else np.int64)
        rows = Rows(starts, self.counts.indices.view(np.uint32), values, np.empty(0))
        sums = resampled_sums(self.device, rows, self.deals, self.splits, np.int64)
        return self.device.get(sums), totals

    def _both(self, sums: tuple[Array, Array], cells: Array) -> Array:
        """The sums of A and of B, at some flat places of words by splits."""
        of_a = sums[0].take(cells)
        return np.array([of_a, sums[1][cells // len(self.splits)] - of_a])

    @cached_property
    def _counts(self) -> tuple[Array, Array]:
        return self._sum(self.counts.data)

    @cached_property
    def _squares(self) -> tuple[Array, Array]:
        return self._sum(self.counts.data.astype(np.int64) ** 2)

    @cached_property
    def _difference(self) -> Array:
        return 2 * self._counts[0] - self._counts[1][:, None]

    @cached_property
    def _by_difference(self) -> tuple[Array, Array]:
        return distinct_in_rows(np.abs(self._difference))

    def _moments(self, cells: Array) -> tuple[Array, Array, tuple[int, int]]:
        counts, squares = self._both(self._counts, cells), self._both(self._squares, cells)
        centred = (self.sizes[0] * squares - counts**2) / self.sizes[0]  # fits: see MOST_TOKENS
        return counts / self.sizes[0], centred, self.sizes

    def _of_counts(self, test: Callable[[Array, Array], Array]) -> Array:
        cells, numbers = self._by_difference
        return test(self._both(self._counts, cells), self.tokens)[numbers]

    def chi2(self) -> Array:
        return self._of_counts(lambda *table: token_tests.chi_squared(*table)[1])

    def llr(self) -> Array:
        return self._of_counts(lambda *table: token_tests.log_likelihood_ratio(*table)[1])

    def fisher(self) -> Array:
        return self._of_counts(lambda *table: fisher_p(self.device, *table))

    def bootstrap_normal(self) -> Array:
        cells, numbers = self._by_difference
        return text_tests.normal_p(text_tests.pooled_z(*self._moments(cells)))[numbers]

    def welch(self) -> Array:
        sign = self._difference >> 63 | 1
        squares = sign * (2 * self._squares[0] - self._squares[1][:, None])
        pairs = distinct_in_rows(squares)[1] << 32 | self._by_difference[1]
        cells, numbers = distinct_in_rows(pairs)
        return text_tests.welch(*self._moments(cells))[1][numbers]

    def wilcoxon(self) -> Array:
        n, starts, counts = sum(self.sizes), self.counts.indptr, self.counts.data
        # Each word has a run of cells, one for every count from 0 to its largest.
        firsts = offsets_of(np.maximum.reduceat(counts, starts[:-1]) + 1)
        places = np.repeat(firsts[:-1], np.diff(starts)) + counts
        tied = np.bincount(places)
        tied[firsts[:-1]] = zeros = n - np.diff(starts).astype(np.int64)
        below = (np.cumsum(tied) - tied) % n  # as each run holds all n texts
        # Twice the distance of an entry's mid-rank from that of the zeros.
        above_zeros = (2 * below + tied)[places] - np.repeat(zeros, np.diff(starts))
        sums, totals = self._sum(above_zeros)
        cells, numbers = distinct_in_rows(np.abs(2 * sums - totals[:, None]))
        words = cells // len(self.splits)
        ranks = (sums.take(cells) + self.sizes[0] * (zeros[words] + 1)) / 2
        ties = np.add.reduceat(tied.astype(float) ** 3 - tied, firsts[:-1])
        return text_tests.wilcoxon(ranks, ties[words], self.sizes)[2][numbers]


CLOSED_FORMS: dict[str, Callable[[Deals], Array]] = {
    "bootstrap-normal": Deals.bootstrap_normal,
    "welch": Deals.welch,
    "wilcoxon": Deals.wilcoxon,
    "chi2": Deals.chi2,
    "llr": Deals.llr,
    "fisher": Deals.fisher,
}
