"""Exact answers for the word tests, by enumeration. Nothing here comes from the package."""

import itertools
from collections import Counter
from fractions import Fraction

import numpy as np


def rates(counts, lengths):
    return [
        Fraction(int(count), int(length)) for count, length in zip(counts, lengths, strict=True)
    ]


def bootstrap_means(pool, size):
    sums = Counter(map(sum, itertools.product(pool, repeat=size)))
    return {total / size: ways / len(pool) ** size for total, ways in sums.items()}


def chance(a, b, event):
    return sum(p * q * event(x, y) for x, p in a.items() for y, q in b.items())


def bootstrap_p(a, b):
    observed = abs(sum(a) / len(a) - sum(b) / len(b))
    means = (bootstrap_means(a + b, len(side)) for side in (a, b))
    return chance(*means, lambda x, y: abs(x - y) >= observed)


def separate_p(a, b):
    below = chance(a, b, lambda x, y: (x < y) + (x == y) / 2)
    return 2 * min(below, 1 - below)


def gaps_of(tokens, word):
    places = [place for place, token in enumerate(tokens) if token == word]
    return (
        [b - a for a, b in itertools.pairwise([*places, len(tokens) + places[0]])] if places else []
    )


def shuffled_p(gaps, count_a, tokens_a):
    """Over every order of the gaps and every start."""
    n, k = sum(gaps), len(gaps)
    counts = np.array(
        [
            sum((place + start) % n < tokens_a for place in itertools.accumulate(order))
            for order in itertools.permutations(gaps)
            for start in range(n)
        ]
    )
    return np.mean(abs(counts * n - k * tokens_a) >= abs(count_a * n - k * tokens_a))


def regenerated(gaps, length):
    """The distribution of the frequency when gaps are drawn with replacement."""
    found = Counter({0: float(not gaps)})

    def go(place, count, probability):
        if place >= length:
            found[Fraction(count, length)] += probability
        else:
            for gap in gaps:
                go(place + gap, count + 1, probability / len(gaps))

    for gap in gaps:
        for wait in range(gap):
            go(wait, 0, 1 / sum(gaps))
    return found


def weibull_places(shape, scale, length, draws):
    """A renewal process that has run for so long that it has forgotten its start."""
    random = np.random.default_rng(0)
    places = np.cumsum(scale * random.weibull(shape, 3_000_000))
    return places, random.uniform(0, places[-1] - length, draws)


def step_down(sizes):
    """Westfall and Young's adjusted p. `sizes` is words by resamples, the observed one first."""
    order, adjusted, highest = np.argsort(-sizes[:, 0], kind="stable"), np.empty(len(sizes)), 0
    for rank, word in enumerate(order):
        highest = max(highest, np.mean(sizes[order[rank:]].max(axis=0) >= sizes[word, 0] - 1e-9))
        adjusted[word] = highest
    return adjusted
