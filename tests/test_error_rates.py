"""The default comparison on placebos, where it must find nothing, and on real differences."""

import numpy as np
import pytest
from scipy import stats
from scipy.sparse import csr_array, vstack

import gpuburst as gb
from gpuburst.kernels.design import Design
from gpuburst.kernels.rows import Counts
from gpuburst.kernels.variation import Variation, variation
from gpuburst.stats.guard import guard_z


def stretches(corpus, lengths, random):
    """Texts by words: the texts in a random order, each cut to a stretch that starts anywhere."""
    texts = np.split(corpus.array("tokens").read(), corpus.offsets[1:-1])
    rows = []
    for text, length in zip(random.permutation(len(texts)), lengths, strict=True):
        own = np.roll(texts[text], random.integers(len(texts[text])))[:length]
        rows.append(csr_array(np.bincount(own, minlength=len(corpus.vocabulary))[None]))
    return vstack(rows)


@pytest.mark.parametrize(
    ("name", "size", "length"),
    [("eltec", 49, 50), ("eltec", 49, 20_000), ("eltec", 10, 2000), ("brown", 250, 200)],
)
def test_cutting_one_group_short_makes_no_difference(request, name, size, length):
    corpus, random = request.getfixturevalue(name), np.random.default_rng(0)
    in_a, p, false_alarms = np.arange(len(corpus.names)) < size, [], 0
    for _ in range(5):
        counts = stretches(corpus, np.where(in_a, length, 10**9), random)
        results = [gb.compare(counts, by=in_a, correction=x) for x in (None, "max-t")]
        p += results[0].table.query("count >= 20")["p"].tolist()
        false_alarms += sum(result.table["significant"].any() for result in results)
        false_alarms += results[0].settings["overall_p"] <= 0.05
    assert np.mean(np.array(p) <= 0.05) <= 0.06
    assert np.mean(np.array(p) <= 0.002) <= 0.003
    assert false_alarms <= 2


def test_the_guard_holds_for_scores_that_run_with_the_lengths(eltec):
    random, scores = np.random.default_rng(0), np.arange(99.0)
    counts = stretches(eltec, np.geomspace(500, 200_000, 99).astype(int), random).T.tocsr()
    lengths, words = counts.sum(axis=0), np.flatnonzero(counts.sum(axis=1) >= 20)
    design = Design.of_texts(scores)
    z = guard_z(Variation.of(variation(Counts(counts, words, lengths, design))), design, lengths)
    permuted = random.permuted(np.tile(scores, (999, 1)), axis=1)
    sums = counts[words].toarray() / lengths @ np.vstack([scores, permuted]).T
    tails = np.minimum((sums <= sums[:, :1]).mean(axis=1), (sums >= sums[:, :1]).mean(axis=1))
    assert np.mean(2 * tails <= 0.05) > 0.15
    assert np.mean(np.maximum(2 * tails, 2 * stats.norm.sf(abs(z))) <= 0.05) <= 0.06


def test_a_small_group_that_varies_more():
    random, shapes = np.random.default_rng(0), np.repeat([1, 0.3], [10, 90])[:, None] ** -2.0
    counts = random.poisson(random.gamma(shapes, np.geomspace(1, 300, 8000) / shapes))
    options = {"lengths": [10**7] * 100, "by": np.arange(100) < 10, "resamples": 999}
    table = gb.compare(counts, test=["permutation", "permutation-plain"], **options).table
    assert (table["p"] <= 0.05).mean() <= 0.11
    assert (table["p_permutation-plain"] <= 0.05).mean() > 0.2


def significant(*inputs, **options):
    return set(gb.compare(*inputs, **options).table.query("significant")["word"])


def test_british_novels_against_american_prose(eltec, brown):
    found = significant(eltec, brown, unit="none")
    assert len(found) >= 1500
    assert found >= {"honour", "colour", "program"}


def test_periods_and_genders(eltec):
    periods = {"by": "reference-year", "groups": ["..1879", "1880.."]}
    assert len(significant(eltec, unit="none", **periods)) >= 400
    assert len(significant(eltec, unit="none", by="author-gender")) >= 5


def test_what_a_small_genre_avoids_and_prefers(brown):
    assert significant(brown, by="genre", groups="government") >= {"she", "her"}
    assert "god" in significant(brown, by="genre", groups="religion")
