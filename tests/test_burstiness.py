import naive
import naive_words as exact
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

import gpuburst as gb


def by_word(source, **options):
    return gb.burstiness(source, **{"min_count": 1} | options).table.set_index("word")


def test_the_talks_example():
    tokens = ["and" if place in (14, 43, 52, 91) else "x" for place in range(1, 107)]
    row = by_word([tokens[:50], tokens[50:]]).loc["and"]
    assert [row["beta"], row["scale"]] == pytest.approx([2.7525, 29.772], rel=3e-5)


@given(
    st.lists(st.integers(1, 9) | st.integers(1, 3000), min_size=2, max_size=40).filter(
        lambda g: len(set(g)) > 1
    )
)
def test_the_fit_maximises_the_likelihood(gaps):
    row = by_word([[token for gap in gaps for token in ["x"] + ["."] * (gap - 1)]]).loc["x"]
    x = np.array(gaps) / max(gaps)
    shape = optimize.brentq(
        lambda b: x**b @ np.log(x) / (x**b).sum() - 1 / b - np.log(x).mean(), 0.01, 1e6
    )
    assert row["beta"] == pytest.approx(shape, rel=1e-8)
    assert row["scale"] == pytest.approx(max(gaps) * (x**shape).mean() ** (1 / shape), rel=1e-8)


def test_no_finite_estimate_is_a_missing_value():
    assert by_word([list("abacab")])["beta"].isna().to_dict() == {"a": True, "b": False, "c": True}


def test_dispersion():
    row = by_word(np.array([[100], [200], [300]]), lengths=[1000] * 3).iloc[0]
    assert row["dp_norm"] == pytest.approx(0.25)
    assert row["juilland_d"] == pytest.approx(1 - np.std([1, 2, 3]) / 2 / np.sqrt(2))
    assert np.isnan(row["beta"])
    row = by_word([list("aaaa"), list("aaaa"), list("ax")]).loc["x"]
    assert row[["dp", "dp_norm", "juilland_d"]].tolist() == pytest.approx([0.8, 1, 0])


@given(
    st.lists(st.text("ab.....", min_size=1, max_size=40), min_size=1, max_size=4),
    st.integers(1, 12),
    st.floats(0.01, 0.9),
)
def test_thresholds_from_stretches_and_from_the_binomial(texts, length, alpha):
    texts = [list(text) for text in [*texts, "a" + "." * 12]]
    table = by_word(texts, threshold_length=length, alpha=alpha)
    for word, row in table.iterrows():
        counts = np.concatenate(
            [naive.window_counts(np.array(text) == word, length) for text in texts]
        )
        assert row["threshold_stretches"] == next(
            k for k in range(99) if (counts >= k).sum() <= alpha * len(counts)
        )
        tails = stats.binom.sf(np.arange(-1, 20), length, row["count"] / sum(map(len, texts)))
        assert tails[int(row["threshold_binomial"])] <= alpha * (1 + 1e-9)
        assert tails[int(row["threshold_binomial"]) - 1] > alpha * (1 - 1e-9)


def test_pride_and_prejudice(data):
    path = data / "austen/pride_and_prejudice_1342.txt"
    table = by_word(path, min_count=5, threshold_length=2000)
    assert table.loc[["elizabeth", "me", "rosings"], "beta"].tolist() == pytest.approx(
        [1.048, 0.666, 0.520], abs=5e-4
    )
    for (low, high), steady, bursty in [
        ((40, 50), "hardly help perfectly point scarcely", "marry pride read rosings william"),
        ((300, 600), "an elizabeth more there when", "are me their will your"),
    ]:
        ranked = table[table["count"].between(low, high)].sort_values("beta").index
        assert (set(ranked[-5:]), set(ranked[:5])) == (set(steady.split()), set(bursty.split()))
    for word in ("the", "me", "rosings"):
        places, starts = exact.weibull_places(*table.loc[word, ["beta", "scale"]], 2000, 200_000)
        counts = places.searchsorted(starts + 2000) - places.searchsorted(starts)
        assert table.loc[word, "threshold_weibull"] == pytest.approx(
            np.quantile(counts, 0.99) + 1, abs=1
        )


def test_the_plot_holds_every_fitted_word():
    result = gb.burstiness([[f"w{n}" for n in np.random.default_rng(0).zipf(1.5, 5000)]])
    assert len(result.plot().collections[0].get_offsets()) == result.table["beta"].notna().sum()
