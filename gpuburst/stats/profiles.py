"""Compares scale profiles: the logarithms of the window lengths that were chosen."""

import numpy as np

from gpuburst.core.arrays import Array


def profile_distances(windows: Array) -> Array:
    """For each pair of rows, as in SciPy's `pdist`: the root mean square of the log₂ ratios.

    >>> profile_distances(np.array([[10, 100], [20, 200]])).round(6)
    array([1.])
    """
    from scipy.spatial.distance import pdist

    return pdist(np.log2(windows)) / np.sqrt(windows.shape[1])


def average_linkage(windows: Array) -> Array:
    from scipy.cluster.hierarchy import linkage

    return linkage(profile_distances(windows), "average")


def cut_tree(tree: Array, clusters: int | None) -> Array:
    """Cluster numbers from 1, in order of first member. By default, cut the widest step."""
    from scipy.cluster.hierarchy import fcluster

    if clusters is None:
        clusters = len(tree) + 1 - int(np.diff(tree[:, 2], prepend=0).argmax())
    labels = fcluster(tree, clusters, "maxclust")
    _, firsts, codes = np.unique(labels, return_index=True, return_inverse=True)
    return firsts.argsort().argsort()[codes] + 1
