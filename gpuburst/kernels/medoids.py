"""The inner loops of k-medoids. `columns[i, c]` is the distance from point i to candidate c."""

import numpy as np

from gpuburst.core.arrays import Array
from gpuburst.kernels.compiler import Number, cpu_kernel

INDEX_MASK = (1 << 20) - 1


@cpu_kernel
def partition_runs(columns: Array, open_costs: Array, costs: Array, medoids: Array) -> None:
    """`costs[t, i]` becomes the least cost of the first i points in t runs or fewer.

    `medoids[t, i]` is then the last run's medoid, and `open_costs[t - 1, c]` the least such cost
    with that medoid fixed at c.
    """
    for point in range(len(columns)):
        row = columns[point]
        for runs in range(1, len(costs)):
            closed, own = costs[runs - 1, point], open_costs[runs - 1]
            # Floats of at least 0 sort as their bits do, and a minimum of integers vectorises.
            least: Number = np.iinfo(np.int64).max
            for candidate in range(len(row)):
                cost = (own[candidate] if own[candidate] < closed else closed) + row[candidate]
                own[candidate] = cost
                least = min(least, np.float64(cost).view(np.int64) & ~INDEX_MASK | candidate)
            medoids[runs, point + 1] = least & INDEX_MASK
            costs[runs, point + 1] = own[least & INDEX_MASK]


@cpu_kernel
def add_swap_costs(columns: Array, labels: Array, near: Array, second: Array, costs: Array) -> None:
    """The loss once candidate c replaces medoid t becomes `costs[t, c] + costs[-1, c]`."""
    shared = costs[-1]
    for point in range(len(columns)):
        row, own = columns[point], costs[labels[point]]
        nearest, next_nearest = near[point], second[point]
        for candidate in range(len(row)):
            distance = np.float64(row[candidate])
            kept = distance if distance < nearest else nearest
            shared[candidate] += kept
            own[candidate] += (distance if distance < next_nearest else next_nearest) - kept


@cpu_kernel
def extend_medians(sums: Array, before: Array, costs: Array, cuts: Array) -> None:
    """Add a run to the k-medians of descending points on a line, whose cumulative sums are given.

    The best cut never moves back as the end moves on, so ends are visited by bisection.
    """
    size = len(sums) - 1
    stride = 1
    while 2 * stride <= size:
        stride *= 2
    while stride:
        for end in range(stride, size + 1, 2 * stride):
            last = cuts[end + stride] if end + stride <= size else size
            for cut in range(cuts[end - stride], min(last, end - 1) + 1):
                half = (end - cut) // 2
                cost = before[cut] + (sums[cut + half] - sums[cut]) - (sums[end] - sums[end - half])
                if cost < costs[end]:
                    costs[end], cuts[end] = cost, cut
        stride //= 2
