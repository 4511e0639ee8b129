"""Scale profiles: how much a statistic changes from each scale to the next, and their clusters.

The chosen lengths would not do as a profile. They are whole numbers, and jump between choices that
are nearly as good.
"""

import numpy as np

from gpuburst.core.arrays import Array
from gpuburst.stats.distances import Distances

FLOOR = 1e-12  # of the largest change. A periodic series has changes of 0
MOST_CLUSTERS = 20  # unless more are asked for


def profile_steps(lengths: Array) -> Array:
    """The places of lengths that about double, from the shortest to the longest."""
    count = max(3, round(np.log2(lengths[-1] / lengths[0])) + 1)
    return np.unique(lengths.searchsorted(np.geomspace(lengths[0], lengths[-1], count).round()))


def scale_profile(distances: Distances, lengths: Array) -> Array:
    """log₂ of each step's distance over that of Theorem 6.1, less the mean of these."""
    steps = profile_steps(lengths)
    ratios = distances.among(steps).matrix.diagonal(1) / -np.diff(1 / lengths[steps])
    if not ratios.any():
        return ratios
    logs = np.log2(np.maximum(ratios, FLOOR * ratios.max()))
    return logs - logs.mean()


def profile_distances(profiles: Array) -> Array:
    """For each pair of rows, as in SciPy's `pdist`: the root mean square of their difference.

    >>> profile_distances(np.array([[-1, 1], [-2, 2]])).round(6)
    array([1.])
    """
    from scipy.spatial.distance import pdist

    return pdist(profiles) / np.sqrt(profiles.shape[1])


def average_linkage(profiles: Array) -> Array:
    from scipy.cluster.hierarchy import linkage

    return linkage(profile_distances(profiles), "average")


def mean_silhouette(pairs: Array, labels: Array) -> float:
    """Rousseeuw's measure of how well clusters stand apart. A lone point counts as 0."""
    is_member = labels[:, None] == np.unique(labels)
    sums, sizes = pairs @ is_member, is_member.sum(axis=0)
    if len(sizes) < 2:
        return -1.0
    others = is_member @ sizes - 1
    within = sums[is_member] / np.maximum(others, 1)
    between = np.where(is_member, np.inf, sums / sizes).min(axis=1)
    return float(np.mean((others > 0) * (between - within) / np.maximum(between, within)))


def cluster(profiles: Array, clusters: int | None) -> Array:
    """Cluster numbers from 1, in order of first member. By default, with the best silhouette."""
    from scipy.cluster.hierarchy import fcluster
    from scipy.spatial.distance import squareform

    tree, pairs = average_linkage(profiles), squareform(profile_distances(profiles))
    counts = [clusters] if clusters else range(2, max(2, min(len(tree), MOST_CLUSTERS)) + 1)
    cuts = [
        fcluster(tree, tree[-count, 2] if count <= len(tree) else 0, "distance") for count in counts
    ]
    labels = max(cuts, key=lambda cut: mean_silhouette(pairs, cut))
    _, firsts, codes = np.unique(labels, return_index=True, return_inverse=True)
    return firsts.argsort().argsort()[codes] + 1
