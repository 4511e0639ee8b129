"""The default test and the design effect, on dense arrays. Nothing comes from the package."""

import itertools

import numpy as np
from scipy import stats


def centred(values, strata):
    """Along the last axis, less the mean of each one's stratum."""
    same = strata[:, None] == strata
    return values - values @ (same / same.sum(axis=0))


def labellings(in_a, strata):
    """Every way to permute the groups within the strata, as rows."""
    choices = [
        itertools.combinations(np.flatnonzero(strata == each), in_a[strata == each].sum())
        for each in np.unique(strata)
    ]
    units = np.arange(len(in_a))
    return np.array([np.isin(units, sum(chosen, ())) for chosen in itertools.product(*choices)])


def sums(frequencies, in_a, strata):
    """Σ x·f as a column, and for words by all labellings."""
    rest = centred(frequencies, strata)
    return (rest @ in_a)[:, None], rest @ labellings(in_a, strata).T


def twice_the_smaller_tail(observed, null):
    tails = (null <= observed + 1e-12).mean(axis=1), (null >= observed - 1e-12).mean(axis=1)
    return np.minimum(2 * np.minimum(*tails), 1)


def guard_z(f, lengths, scores, strata):
    """For one word."""
    x, r = centred(scores * 1.0, strata), centred(f, strata)
    s, total = (strata[:, None] == strata).sum(axis=0), len(f)
    c = s / (s - 1) * (total - 1) / total
    m, n, h, v = np.zeros((4, 2))
    for i, side in enumerate([x > 0, x < 0]):
        w = abs(x[side]) / abs(x[side]).sum()
        m[i], n[i] = w @ f[side], 1 / (w @ w)
        h[i] = n[i] * (w**2 / lengths[side]).sum()
        if m[i]:
            squares = (w**2 * c[side] * (r[side] - w @ r[side]) ** 2).sum()
            v[i] = n[i] / (n[i] - 1) * n[i] * squares / m[i]
    theta = np.average(m, weights=n / np.maximum(v, h))
    lent = [max(v[i] - h[i], 0) * min(1, theta / m[i]) if m[i] else 0 for i in (1, 0)]
    e = n / np.maximum(v, h + lent)
    g2 = 2 * sum(e[i] * m[i] * np.log(m[i] / np.average(m, weights=e)) for i in (0, 1) if m[i])
    return np.sign(m[0] - m[1]) * np.sqrt(max(g2, 0))


def default_p(counts, lengths, in_a, strata):
    z = np.array([guard_z(row / lengths, lengths, in_a, strata) for row in counts])
    permuted = twice_the_smaller_tail(*sums(counts / lengths, in_a, strata))
    return np.maximum(permuted, 2 * stats.norm.sf(abs(z))), z


def effective_units(frequencies):
    return frequencies.sum(axis=1) ** 2 / (frequencies**2).sum(axis=1)


def design_effect(frequencies, in_a, levels, shuffles=2000):
    random = np.random.default_rng(0)
    residuals = (in_a - in_a.mean()) * centred(frequencies, in_a)
    residuals /= np.linalg.norm(residuals, axis=1, keepdims=True)
    products = residuals.T @ residuals

    def shuffled():
        own = levels.copy()
        own[in_a], own[~in_a] = random.permutation(own[in_a]), random.permutation(own[~in_a])
        return own

    found = [
        products[x[:, None] == x].sum() for x in [levels, *(shuffled() for _ in range(shuffles))]
    ]
    return found[0] / np.mean(found[1:])
