"""Squared distances between window lengths, in the two forms that the solvers work on."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np

from gpuburst.core.arrays import Array, DeviceArray, ceil_div, spans
from gpuburst.kernels.medoids import add_swap_costs

# `map`, or a parallel one. BLAS's own threads spin, and take ten times as long on a busy machine.
Run: TypeAlias = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]

LENGTHS_AT_ONCE, STARTS_AT_ONCE = 1280, 128
MOST_TASKS = 16  # of those whose results are as long as the lengths


class Distances(Protocol):
    size: int
    unit: float  # what a distance of 1 stands for

    def columns(self, chosen: Array) -> Array:
        """The distance from every point (rows) to each chosen one (columns)."""

    def among(self, chosen: Array) -> "Pairs": ...

    def cluster_costs(self, labels: Array, k: int) -> Array:
        """For each cluster (rows), the sum of the distances from its members to every point."""


class Pairs:
    """The symmetric matrix of all pairs."""

    def __init__(self, matrix: Array, unit: float = 1.0, run: Run = map) -> None:
        self.matrix, self.size, self.unit, self.run = matrix, len(matrix), unit, run

    def columns(self, chosen: Array) -> Array:
        return np.ascontiguousarray(self.matrix[chosen].T, np.float64)

    def among(self, chosen: Array) -> "Pairs":
        return Pairs(self.matrix[np.ix_(chosen, chosen)], self.unit)

    def cluster_costs(self, labels: Array, k: int) -> Array:
        costs = np.zeros((k + 1, self.size))
        add_swap_costs(self.matrix, labels, np.zeros(self.size), np.full(self.size, np.inf), costs)
        return costs[:k]


class Traces:
    """Distances made on demand from a W-T matrix of starts × lengths, which is `held / divisors`.

    It holds values that `centre` has seen, or counts. Those take less room, and need no centring,
    as their products are exact.
    """

    unit = 1.0

    def __init__(self, held: Array, run: Run = map, divisors: Array | None = None) -> None:
        self.held, self.size, self.run = held, held.shape[1], run
        self.divisors = np.ones(self.size) if divisors is None else divisors.astype(np.float64)
        squares = np.einsum("ij,ij->j", held, held, dtype=np.float64)
        self._norms = squares / self.divisors**2 / len(held)

    def _blocks(self, starts: range, points: slice, step: int) -> Iterator[tuple[slice, Array]]:
        for block in spans(starts.start, starts.stop, step):
            rows = slice(block.start, block.stop)
            yield rows, self.held[rows, points].astype(np.float64, copy=False)

    def columns(self, chosen: Array) -> Array:
        own = self.held.take(chosen, axis=1)
        columns = np.empty((self.size, len(chosen)))

        def fill(points: range) -> None:
            part, products = slice(points.start, points.stop), np.zeros((len(chosen), len(points)))
            for rows, block in self._blocks(range(len(own)), part, LENGTHS_AT_ONCE):
                products += own[rows].astype(np.float64, copy=False).T @ block
            products /= np.outer(self.divisors[chosen] * (len(own) / -2), self.divisors[part])
            columns[part] = products.T + self._norms[part, None] + self._norms[chosen]

        list(self.run(fill, spans(0, self.size, LENGTHS_AT_ONCE)))
        columns[chosen, np.arange(len(chosen))] = 0
        return np.maximum(columns, 0, out=columns)

    def among(self, chosen: Array) -> Pairs:
        few = Traces(self.held[:, chosen], divisors=self.divisors[chosen])
        return Pairs(few.columns(np.arange(len(chosen))))

    def cluster_costs(self, labels: Array, k: int) -> Array:
        return self.member_costs(labels == np.arange(k)[:, None])

    def member_costs(self, is_member: Array) -> Array:
        """The same for clusters that may overlap, each a row of `is_member`."""
        weights, n_starts = is_member / self.divisors, len(self.held)

        def product(starts: range) -> Array:
            total = np.zeros(weights.shape)
            for _, block in self._blocks(starts, slice(None), STARTS_AT_ONCE):
                total += (block @ weights.T).T @ block
            return total

        tasks = spans(0, n_starts, max(STARTS_AT_ONCE, ceil_div(n_starts, MOST_TASKS)))
        products = sum(self.run(product, tasks)) / (n_starts * self.divisors)
        spread = is_member.sum(axis=1)[:, None] * self._norms - 2 * products
        return spread + (is_member @ self._norms)[:, None]


def centre(traces: DeviceArray) -> DeviceArray:
    """Take each start's middle value off its row, in place.

    No distance changes, but products of rows then cancel far less.
    """
    traces -= traces[:, traces.shape[1] // 2, None].copy()
    return traces
