"""Slow, obvious versions of the algorithms. Nothing here comes from the package."""

import functools
import gzip
import itertools
import re
import unicodedata
from fractions import Fraction
from xml.etree import ElementTree

import mpmath
import numpy as np

mpmath.mp.dps = 60
MASK = 2**64 - 1


def tokens(text):
    """The default tokens of a text with no Han or kana."""
    text = text.lower().translate({0x2019: "'", 0x2010: "-", 0x2011: "-", 0xAD: "", 0x2060: ""})
    text = unicodedata.normalize("NFC", text)
    kinds = {c: unicodedata.category(c) for c in set(text)}
    starts = "".join(c for c, kind in kinds.items() if kind[0] == "L" or kind == "Nd") + "a"
    marks = "".join(c for c, kind in kinds.items() if kind[0] == "M")
    run = f"[{starts}][{starts}{marks}]*"
    return re.findall(f"{run}(?:['-]{run})*", text)


def tei_body(path):
    def text_of(element):
        name = element.tag.split("}")[-1]
        inner = (element.text or "") + "".join(map(text_of, element))
        is_block = name in ("p", "l", "head", "div", "label", "trailer", "gap", "milestone")
        return ("" if name == "note" else f" {inner} " if is_block else inner) + (
            element.tail or ""
        )

    return text_of(ElementTree.parse(path).find(".//{*}body"))


def fasta(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
        records = [record.partition("\n") for record in file.read().split(">")[1:]]
    return {head.split()[0]: body.replace("\n", "") for head, _, body in records}


def splitmix(key, counter):
    z = (key + (counter + 1) * 0x9E3779B97F4A7C15) & MASK
    z = ((z ^ z >> 30) * 0xBF58476D1CE4E5B9) & MASK
    z = ((z ^ z >> 27) * 0x94D049BB133111EB) & MASK
    return z ^ z >> 31


def permutations(seed, resamples, n_texts, size_a):
    """The documented stream of permutations, as a 0/1 matrix of resamples by texts."""
    rows = []
    for resample in range(resamples):
        key, row = splitmix(splitmix(seed, 0), resample), []
        for text in range(n_texts):
            high, low = divmod(splitmix(key, text // 2), 2**32)
            drawn = (low if text % 2 else high) * (n_texts - text) >> 32
            row.append(int(drawn < size_a - sum(row)))
        rows.append(row)
    return np.array(rows)


def all_splits(n_texts, size_a):
    choices = itertools.combinations(range(n_texts), size_a)
    return np.array([[text in chosen for text in range(n_texts)] for chosen in choices], int)


def mean_difference(counts, lengths, in_a):
    rates = [
        Fraction(int(count), int(length)) for count, length in zip(counts, lengths, strict=True)
    ]
    a, b = ([r for r, side in zip(rates, in_a, strict=True) if side == s] for s in (1, 0))
    return abs(sum(a) / len(a) - sum(b) / len(b))


def exceedances(statistic, counts, lengths, in_a, splits):
    observed = statistic(counts, lengths, in_a)
    distinct, repeats = np.unique(splits, axis=0, return_counts=True)
    return repeats @ [statistic(counts, lengths, split) >= observed for split in distinct]


def window_counts(flags, window, step=1):
    sums = np.concatenate([[0], np.cumsum(flags)])
    return (sums[window:] - sums[:-window])[::step] if window < len(sums) else sums[:0]


def regions(flags, window, high, low, step=1):
    """(start, end, direction, peak_start, peak_count) of each region in one stretch."""
    counts, found = window_counts(flags, window, step), []
    for direction, significant, sign in (("high", counts >= high, 1), ("low", counts <= low, -1)):
        starts = np.flatnonzero(significant) * step
        for run in np.split(starts, np.flatnonzero(np.diff(starts) > window) + 1):
            if len(run):
                peak = run[np.argmax(sign * counts[run // step])]
                found.append((run[0], run[-1] + window, direction, peak, counts[peak // step]))
    return sorted(found)


def stretches(sequence):
    return [match.span() for match in re.finditer("[ACGTacgt]+", sequence)]


def matches(sequence, alternatives, overlapping=False):
    """Flags at the starts of regular expressions. The longest of those that start together wins."""
    either = "|".join(sorted(alternatives, key=lambda each: -len(re.sub(r"\[.*?]", ".", each))))
    if re.fullmatch(r"\[\w+]", either):  # a set of letters, quickly enough for a chromosome
        return np.isin(np.frombuffer(sequence.upper().encode(), np.uint8), list(either.encode()))
    flags = np.zeros(len(sequence), bool)
    found = re.finditer(f"(?={either})" if overlapping else either, sequence.upper())
    flags[[match.start() for match in found]] = True
    return flags


def mass(k, m, p):
    return mpmath.binomial(m, k) * p**k * (1 - p) ** (m - k) if 0 <= k <= m else 0


@functools.cache
def tail(k, m, p):
    if k <= 0 or k > m:
        return mpmath.mpf(k <= 0)
    term = total = mass(k, m, p)
    for j in range(k, m):
        term *= p * (m - j) / ((1 - p) * (j + 1))
        total += term
        if term < total * 1e-50:
            break
    return total


def first_order(k, m, n, p, step=1):
    p, steps = mpmath.mpf(p), (n - m) // step
    if step >= m:
        return -mpmath.expm1((steps + 1) * mpmath.log1p(-tail(k, m, p)))
    return tail(k, m, p) + steps * _crossing(k, m, p, step)


@functools.cache
def _crossing(k, m, p, step):
    """That a window reaches k, and the one a step before it does not."""
    return sum(
        mass(j, m - step, p) * tail(k - j, step, p) * (1 - tail(k - j, step, p))
        for j in range(max(0, k - step), k)
    )


def glaz_naus(k, m, n, p):
    """The hazard, -log(1 - P), which keeps its digits when P is tiny."""
    p = mpmath.mpf(p)

    def cdf(j, size):
        return 1 - tail(j + 1, size, p)

    g = (k - 1) * cdf(k - 2, m) - m * p * cdf(k - 3, m - 1)
    p2 = tail(k, m, p) * (2 - tail(k, m, p)) + mass(k, m, p) * g
    f = mass(k, m, p) * (k * cdf(k - 1, m) - m * p * cdf(k - 2, m - 1)) / m
    if p2 >= 1 - 1e-9:
        return mpmath.inf
    return -mpmath.log1p(-p2) + max(n - 2 * m, 0) * mpmath.log1p(f / ((1 - p2) * (1 - p2 + f)))


def scan_p(k, m, lengths, p, step=1, method="glaz-naus"):
    """Combined over stretches."""
    if method == "binomial":
        return tail(k, m, mpmath.mpf(p))
    first = [(n, min(first_order(k, m, n, p, step), 1)) for n in lengths if n >= m]
    if method == "first-order":
        return min(sum(bound for _, bound in first), 1)
    return -mpmath.expm1(-sum(min(glaz_naus(k, m, n, p), -mpmath.log1p(-b)) for n, b in first))


def hochberg(p):
    order = np.argsort(-p)
    adjusted = np.empty(len(p))
    adjusted[order] = np.minimum.accumulate(p[order] * np.arange(1, len(p) + 1))
    return adjusted


def exact_scan_p(k, m, n, p):
    """By a Markov chain over the contents of the last window."""
    states = np.arange(2**m)
    ones = np.array([state.bit_count() for state in range(2**m)])
    chance = p**ones * (1 - p) ** (m - ones) * (ones < k)
    for _ in range(n - m):
        chance = np.repeat(chance.reshape(2, -1).sum(axis=0), 2) * np.where(states & 1, p, 1 - p)
        chance *= ones < k
    return 1 - chance.sum()
