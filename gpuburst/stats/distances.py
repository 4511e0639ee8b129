"""Squared distances between window lengths, in the two forms that the solvers work on."""

from typing import Protocol

import numpy as np

from gpuburst.core.arrays import Array, DeviceArray
from gpuburst.kernels.medoids import add_swap_costs


class Distances(Protocol):
    size: int
    unit: float  # what a distance of 1 stands for

    def columns(self, chosen: Array) -> Array:
        """The distance from every point (rows) to each chosen one (columns)."""

    def among(self, chosen: Array) -> "Distances": ...

    def cluster_costs(self, labels: Array, k: int) -> Array:
        """For each cluster (rows), the sum of the distances from its members to every point."""


class Pairs:
    """The symmetric matrix of all pairs."""

    def __init__(self, matrix: Array, unit: float = 1.0) -> None:
        self.matrix, self.size, self.unit = matrix, len(matrix), unit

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

    def __init__(self, traces: Array) -> None:
        self.traces, self.size = traces, traces.shape[1]
        self._norms = np.einsum("ij,ij->j", traces, traces) / len(traces)

    def columns(self, chosen: Array) -> Array:
        columns = self.traces.T @ (self.traces[:, chosen] * (-2 / len(self.traces)))
        columns += self._norms[:, None]
        columns += self._norms[chosen]
        columns[chosen, np.arange(len(chosen))] = 0
        return np.maximum(columns, 0, out=columns)

    def among(self, chosen: Array) -> Pairs:
        return Pairs(Traces(self.traces[:, chosen]).columns(np.arange(len(chosen))))

    def cluster_costs(self, labels: Array, k: int) -> Array:
        return self.member_costs(labels == np.arange(k)[:, None])

    def member_costs(self, is_member: Array) -> Array:
        """The same for clusters that may overlap, each a row of `is_member`."""
        members = is_member.astype(np.float64)
        products = (members @ self.traces.T) @ self.traces / len(self.traces)
        spread = members.sum(axis=1)[:, None] * self._norms - 2 * products
        return spread + (members @ self._norms)[:, None]


def centre(traces: DeviceArray) -> DeviceArray:
    """Take each start's middle value off its row, in place.

    No distance changes, but products of rows then cancel far less.
    """
    traces -= traces[:, traces.shape[1] // 2, None].copy()
    return traces
