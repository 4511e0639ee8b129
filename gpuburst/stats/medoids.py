"""k-medoids on window lengths, which are points in ascending order.

A solver returns one choice of points for each number of medoids from 1 to k.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from gpuburst.core.arrays import Array
from gpuburst.kernels.medoids import add_swap_costs, extend_medians, partition_runs
from gpuburst.stats.distances import Distances, Pairs, Traces

GAIN = 1e-10  # a smaller share of the loss may be rounding, and could go round in circles
SHORTLIST = 256
COARSE = 96
STEPS = np.array([1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64])
REPETITIONS = 40  # §6.5.1


def assign_each(distances: Distances, choices: list[Array]) -> list[tuple[Array, float]]:
    """For each choice, every point's nearest medoid, and the loss. A medoid covers itself."""
    used = np.unique(np.concatenate(choices))
    columns, outcomes = distances.columns(used), []
    for medoids in choices:
        own = columns[:, used.searchsorted(medoids)]
        labels = own.argmin(axis=1)
        labels[medoids] = np.arange(len(medoids))
        outcomes.append((labels, float(own.min(axis=1).sum() * distances.unit)))
    return outcomes


def assign(distances: Distances, medoids: Array) -> tuple[Array, float]:
    return assign_each(distances, [medoids])[0]


def _recentre(distances: Distances, labels: Array, k: int) -> Array:
    """The best medoid of each cluster."""
    is_member = labels == np.arange(k)[:, None]
    return np.where(is_member, distances.cluster_costs(labels, k), np.inf).argmin(axis=1)


def best_runs(columns: Array, k: int) -> list[Array]:
    """The candidates that serve the best partitions into contiguous runs."""
    size, candidates = columns.shape
    costs, last = np.full((k + 1, size + 1), np.inf), np.zeros((k + 1, size + 1), np.int64)
    costs[:, 0] = 0
    partition_runs(columns, np.full((k, candidates), np.inf), costs, last)
    choices = []
    for count in range(1, k + 1):
        chosen, end = set(), size
        for runs in range(count, 0, -1):
            if end:
                chosen.add(medoid := last[runs, end])
                before = np.cumsum(np.append(0.0, columns[: end - 1, medoid]))
                end = int((costs[runs - 1, :end] - before).argmin())
        spare = np.setdiff1d(np.arange(count), list(chosen))  # two runs may share a medoid
        choices.append(np.concatenate([sorted(chosen), spare])[:count])
    return choices


def _swap(columns: Array, medoids: Array) -> Array:
    """Swap medoids for other candidates until no swap lowers the loss."""
    k, medoids = len(medoids), medoids.copy()
    while k > 1:
        own = columns[:, medoids].astype(np.float64)
        near, second = np.ascontiguousarray(np.sort(own, axis=1)[:, :2].T)
        costs = np.zeros((k + 1, columns.shape[1]))
        add_swap_costs(columns, own.argmin(axis=1), near, second, costs)
        losses = costs[:k] + costs[k]
        losses[:, medoids] = np.inf
        leaving, entering = np.unravel_index(losses.argmin(), losses.shape)
        if losses[leaving, entering] >= near.sum() * (1 - GAIN):
            break
        medoids[leaving] = entering
        if columns.shape[1] > 2 * (SHORTLIST + k):  # a long descent is cheaper among few
            best = np.argsort(losses, axis=1)[:, : SHORTLIST // k]
            few = np.union1d(medoids, best)
            medoids = few[_swap(columns.take(few, axis=1), few.searchsorted(medoids))]
    return medoids


def dp(distances: Distances, k: int, seed: int = 0) -> list[Array]:
    """The best partition into contiguous runs, then swaps until none helps.

    Without all pairs, the candidates are a coarse grid that grows around the k medoids, until it
    holds their neighbours and the best medoid of each cluster.
    """
    if isinstance(distances, Traces):
        return _dp_on_pool(distances, k)
    assert isinstance(distances, Pairs)
    swapped = distances.run(partial(_swap, distances.matrix), best_runs(distances.matrix, k))
    return list(map(np.sort, swapped))


def _dp_on_pool(distances: Traces, k: int) -> list[Array]:
    size = distances.size
    new = np.union1d(np.linspace(0, 1, COARSE + k) ** 2 * (size - 1) // 1, range(k)).astype(int)
    pool, columns, is_settled = new[:0], np.empty((size, 0)), False
    while len(new):
        pool, columns = np.append(pool, new), np.hstack([columns, distances.columns(new)])
        choices = [_swap(columns, each) for each in best_runs(columns, k)]
        if is_settled:  # the smaller choices have had one last step
            break
        is_member = np.vstack(
            [columns[:, each].argmin(axis=1) == np.arange(len(each))[:, None] for each in choices]
        )
        centres = distances.member_costs(is_member).argmin(axis=1)
        around = (pool[choices[-1], None] + np.concatenate([-STEPS, STEPS])).clip(0, size - 1)
        is_settled = bool(np.isin(np.append(around, centres[-k:]), pool).all())
        new = np.setdiff1d(np.append(around, centres), pool)
    return [np.sort(pool[each]) for each in choices]


def _seed_medoids(distances: Distances, k: int, random: np.random.Generator) -> Array:
    """Arthur and Vassilvitskii's seeding."""
    medoids, near = [int(random.integers(distances.size))], np.full(distances.size, np.inf)
    while len(medoids) < k:
        near = np.minimum(near, distances.columns(np.array(medoids[-1:]))[:, 0])
        weights = near.copy() if near.any() else np.ones(distances.size)
        weights[medoids] = 0
        medoids.append(random.choice(distances.size, p=weights / weights.sum()))
    return np.array(medoids)


def _pam(distances: Distances, k: int, random: np.random.Generator) -> Array:
    """Algorithm 6.2."""
    medoids = _seed_medoids(distances, k, random)
    labels, loss = assign(distances, medoids)
    while True:
        moved = _recentre(distances, labels, k)
        labels, lower = assign(distances, moved)
        if lower >= loss * (1 - GAIN):
            return medoids
        medoids, loss = moved, lower


def pam(distances: Distances, k: int, seed: int = 0) -> list[Array]:
    return [
        np.sort(_pam(distances, count, np.random.default_rng([seed, count])))
        for count in range(1, k + 1)
    ]


def clara(
    distances: Distances,
    k: int,
    seed: int = 0,
    repetitions: int = REPETITIONS,
    sample_size: int | None = None,
) -> list[Array]:
    """Algorithm 6.1, with the best medoids so far in each sample.

    All numbers of medoids advance together, so that one pass over the distances judges them all.
    """
    random = np.random.default_rng(seed)

    def solve_sample(kept: Array) -> Array:
        size = min(sample_size or 40 + 2 * len(kept), distances.size)  # §6.4.3
        others = np.delete(np.arange(distances.size), kept)
        sample = np.append(kept, random.choice(others, size - len(kept), replace=False))
        return sample[_pam(distances.among(sample), len(kept), random)]

    seeds = _seed_medoids(distances, k, random)
    best, least = [seeds[:count] for count in range(1, k + 1)], np.full(k, np.inf)
    for _ in range(repetitions):
        found = list(map(solve_sample, best))
        for place, (_, loss) in enumerate(assign_each(distances, found)):
            if loss < least[place]:
                best[place], least[place] = found[place], loss
    return list(map(np.sort, best))


SOLVERS: dict[str, Callable[..., list[Array]]] = {"dp": dp, "pam++": pam, "clara++": clara}


def choice_without_structure(lengths: Array, k: int) -> Array:
    """The best k lengths for independent positions.

    Theorem 6.1 makes D proportional to |1/a − 1/b|, so they are the k-medians of the reciprocals.

    >>> choice_without_structure(np.arange(1, 101), 3)
    array([ 1,  7, 56])
    """
    sums = np.append(0, np.cumsum(1 / lengths))
    costs, cuts = np.full((k + 1, len(sums)), np.inf), np.zeros((k + 1, len(sums)), np.int64)
    costs[0, 0] = 0
    for runs in range(1, k + 1):
        cuts[runs, :runs] = runs - 1
        extend_medians(sums, costs[runs - 1], costs[runs], cuts[runs])
    ends = [len(lengths)]
    for runs in range(k, 0, -1):
        ends.insert(0, cuts[runs, ends[0]])
    return lengths[(np.add(ends[:-1], ends[1:]) - 1) // 2]
