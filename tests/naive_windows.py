"""Window lengths by the definitions, slowly. It imports nothing from the package."""

from collections import Counter
from fractions import Fraction
from itertools import combinations, pairwise

import numpy as np


def mean(window):
    return float(sum(map(Fraction, window.tolist())) / len(window))


def hapax(window):
    return sum(count == 1 for count in Counter(window.tolist()).values()) / len(window)


def ttr(window):
    return len(set(window.tolist())) / len(window)


def matrix(stretches, lengths, statistic):
    """Lengths by valid starts."""
    starts = [(own, i) for own in stretches for i in range(len(own) - max(lengths) + 1)]
    return np.array([[statistic(own[i : i + size]) for own, i in starts] for size in lengths])


def mean_matrix(stretches, lengths):
    """The same for the mean, less each window's first value, which leaves the distances alone."""
    longest, lengths = max(lengths), np.asarray(lengths)
    fitting = [np.asarray(own, float) for own in stretches if len(own) >= longest]
    windows = np.vstack([np.lib.stride_tricks.sliding_window_view(x, longest) for x in fitting])
    return (np.cumsum(windows - windows[:, :1], axis=1)[:, lengths - 1] / lengths).T


def distances(traces):
    return np.array([((traces - row) ** 2).mean(axis=1) for row in traces])


def loss(pairs, chosen):
    return pairs[list(chosen)].min(axis=0).sum()


def least_loss(pairs, k):
    return min(loss(pairs, chosen) for chosen in combinations(range(len(pairs)), k))


def least_loss_of_runs(pairs, k):
    """The best partition into k contiguous runs, each with its best medoid."""
    size = len(pairs)
    return min(
        sum(pairs[start:stop].sum(axis=0).min() for start, stop in pairwise([0, *cuts, size]))
        for cuts in combinations(range(1, size), k - 1)
    )


def without_structure(lengths, p=0.5):
    """Theorem 6.1."""
    a, b = np.meshgrid(lengths, lengths)
    return p * (1 - p) * np.abs(a - b) / (a * b)
