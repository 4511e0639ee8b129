"""Squared distances between window lengths, in the two forms that the solvers work on."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np

from gpuburst.core.arrays import Array, DeviceArray, spans
from gpuburst.kernels.medoids import add_swap_costs

# `map`, or a parallel one. BLAS's own threads spin, and take ten times as long on a busy machine.
Run: TypeAlias = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]

LENGTHS_AT_ONCE, STARTS_AT_ONCE = 1280, 128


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
    """Distances made on demand from a W-T matrix of starts × lengths, which `centre` has seen."""

    unit = 1.0

    def __init__(self, traces: Array, run: Run = map) -> None:
        self.traces, self.size, self.run = traces, traces.shape[1], run
        self._norms = np.einsum("ij,ij->j", traces, traces) / len(traces)

    def columns(self, chosen: Array) -> Array:
        own = self.traces.take(chosen, axis=1) * (-2 / len(self.traces))
        columns = np.empty((self.size, len(chosen)))

        def fill(points: range) -> None:
            part = slice(points.start, points.stop)
            products = (own.T @ self.traces[:, part]).T
            columns[part] = products + self._norms[part, None] + self._norms[chosen]

        list(self.run(fill, spans(0, self.size, LENGTHS_AT_ONCE)))
        columns[chosen, np.arange(len(chosen))] = 0
        return np.maximum(columns, 0, out=columns)

    def among(self, chosen: Array) -> Pairs:
        return Pairs(Traces(self.traces[:, chosen]).columns(np.arange(len(chosen))))

    def cluster_costs(self, labels: Array, k: int) -> Array:
        return self.member_costs(labels == np.arange(k)[:, None])

    def member_costs(self, is_member: Array) -> Array:
        """The same for clusters that may overlap, each a row of `is_member`."""
        members = is_member.astype(np.float64)

        def product(starts: range) -> Array:
            block = self.traces[starts.start : starts.stop]
            return (block @ members.T).T @ block

        blocks = spans(0, len(self.traces), STARTS_AT_ONCE)
        products = sum(self.run(product, blocks)) / len(self.traces)
        spread = members.sum(axis=1)[:, None] * self._norms - 2 * products
        return spread + (members @ self._norms)[:, None]


def centre(traces: DeviceArray) -> DeviceArray:
    """Take each start's middle value off its row, in place.

    No distance changes, but products of rows then cancel far less.
    """
    traces -= traces[:, traces.shape[1] // 2, None].copy()
    return traces
