"""A closed-form test of equal means that allows each side its own variance. See docs/methods.md.

It is a likelihood ratio of counts whose variance is a multiple of their mean. Rows are the sides.
"""

import numpy as np

from gpuburst.core.arrays import Array
from gpuburst.kernels.design import Design
from gpuburst.kernels.variation import Variation
from gpuburst.stats.text_tests import difference

TINY = 1e-200


def guard_z(found: Variation, design: Design, lengths: Array) -> Array:
    """The signed root of G²."""
    size, means = design.side_sizes[:, None], found.means
    poisson = size * (design.side_weights**2 / lengths).sum(axis=1, keepdims=True)
    per_mean = (means > 0) / (means + TINY)
    own = np.maximum(found.squares * per_mean * (size**2 / (size - 1)), poisson)
    common = _mean(means, size / own)
    # A side with few occurrences cannot show its own variance, so it borrows the other's.
    lent = (own - poisson) * np.minimum(common * per_mean, 1)
    exposures = size / np.maximum(own, poisson + lent[::-1])
    logs = np.log(means / (_mean(means, exposures) + TINY) + TINY)
    ratio = 2 * (exposures * means * logs).sum(axis=0)
    return np.sign(difference(means)) * np.sqrt(np.maximum(ratio, 0))


def _mean(values: Array, weights: Array) -> Array:
    return (values * weights).sum(axis=0) / weights.sum(axis=0)
