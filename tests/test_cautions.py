"""What `compare` says when a test's assumptions fail, and when a call is mistaken."""

import numpy as np
import pandas as pd
import pytest

import gpuburst as gb

LABELS = ["a"] * 10 + ["b"] * 10
NOISE = [[f"w{n}" for n in row] for row in np.random.default_rng(0).integers(0, 4000, (20, 1000))]
CLEAR = [["she", "ran"] * 90] * 30 + [["he", "ran"] * 90] * 30


def warnings_of(result):
    return " ".join(line for line in result.summary if line.startswith("Warning"))


def test_rare_words_that_an_approximate_test_finds_in_noise_are_all_flagged():
    result = gb.compare(NOISE, by=LABELS, test="iat-separate")
    found = result.table["significant"].sum()
    assert f"as with {found} of the {found} that it finds" in warnings_of(result)


@pytest.mark.parametrize("test", ["iat", "welch", "bootstrap-separate"])
def test_common_words_are_not_flagged(test):
    result = gb.compare(CLEAR, by=[0] * 30 + [1] * 30, test=test)
    assert result.table["significant"].sum() == 2
    assert not warnings_of(result)


def test_units_are_said_not_to_reach_tests_of_tokens():
    metadata = pd.DataFrame({"group": LABELS, "author": np.arange(20) // 2})
    result = gb.compare(NOISE, metadata=metadata, by="group", unit="author", test=["welch", "llr"])
    assert "--unit has no effect on llr" in warnings_of(result)


def test_intervals_of_small_groups_cover_nearly_as_they_say():
    random = np.random.default_rng(0)
    counts = random.poisson(random.gamma(4, 10, (14, 600)))
    words = np.arange(600).astype(str)
    table = gb.compare(counts, lengths=[10**5] * 14, by=np.arange(14) < 7, word=words).table
    assert 0.94 < ((table["log_ratio_low"] < 0) & (table["log_ratio_high"] > 0)).mean() < 0.995


def test_totals_alone_are_sent_to_a_test_that_takes_them():
    with pytest.raises(gb.GpuburstError, match="--test llr"):
        gb.compare(np.array([[5, 9], [7, 2]]), by=["x", "y"])


@pytest.mark.parametrize("option", ["test", "statistic"])
def test_a_users_function_needs_an_axis_and_may_give_nan(option):
    options = {"by": LABELS, "word": {"w1", "w2"}, "resamples": 99}
    with pytest.raises(gb.GpuburstError, match=r"\(a, b, axis\)"):
        gb.compare(NOISE, **options, **{option: lambda a, b: 0})
    result = gb.compare(NOISE, **options, **{option: lambda a, b, axis: a.sum(axis) * np.nan})
    assert result.table["p"].tolist() == [1, 1]
    assert any("NaN for 2 words" in line for line in result.summary)


def test_the_summary_names_each_groups_words():
    summary = gb.compare(CLEAR, by=["F"] * 30 + ["M"] * 30).summary
    assert summary[-2:] == ["More frequent in F: she.", "More frequent in M: he."]


def test_a_users_function_may_share_a_tests_name():
    def welch(a, b, axis):
        return np.full(len(a), 0.5)

    table = gb.compare(CLEAR, by=[0] * 30 + [1] * 30, test=[welch, "welch"]).table
    assert table["p"].tolist() == [0.5] * 3
    assert sorted(table["p_welch"]) == [0, 0, 1]
