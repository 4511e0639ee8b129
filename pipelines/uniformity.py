"""Are the p-values uniform when nothing differs? (Lijffijt 2013, §4.5.1)"""

from typing import Any

import numpy as np
import pandas as pd
from figures import BLUE, GREY, ORANGE, finish, panels, plain
from matplotlib.figure import Figure
from scipy import stats
from study import Outputs, Source, Study, main

import gpuburst as gb

VERDICTS = {"rejected": "non-uniform", "anticonservative": "too small"}


def vocabulary(study: Study, *, source: Source, **options: Any) -> Outputs:
    """Table 4.4, and Figures 4.3 and 4.4 for each null, at the highest count threshold."""
    result = study.call(gb.calibrate, source, **options)
    yield "rates.tsv", result
    yield "words.tsv", result.words
    yield "rejections.tsv", side_by_side(result.table)
    yield "overview.png", result
    common = result.words[result.words["min_count"] == result.words["min_count"].max()]
    for null, words in common.groupby("null"):
        for verdict in VERDICTS:
            yield f"{verdict}_{null}.png", by_burstiness(words, verdict)


def side_by_side(table: pd.DataFrame) -> pd.DataFrame:
    """Percentages of words, with a row for each test and direction."""
    table = table.assign(design=table["null"] + "_" + table["min_count"].astype(str))
    long = table.melt(["test", "design"], list(VERDICTS), "verdict")
    wide = long.pivot_table("value", ["verdict", "test"], "design", sort=False)
    return (100 * wide).round(1).reset_index()


def by_burstiness(words: pd.DataFrame, verdict: str) -> Figure:
    tests = words.groupby("test", sort=False)
    figure, axes = panels(len(tests), sharex=True, sharey=True)
    for ax, (test, own) in zip(axes, tests, strict=True):
        for flag, colour, label in (
            (False, GREY, "not rejected"),
            (True, ORANGE, VERDICTS[verdict]),
        ):
            shown = own[own[verdict] == flag]
            ax.scatter(shown["count"], shown["beta"], 8, colour, linewidths=0, label=label)
        ax.set(title=f"{test}: {own[verdict].mean():.1%}", xscale="log")
    figure.suptitle(f"null {words['null'].iloc[0]}", x=0.01, ha="left")
    return finish(figure, "count", "Weibull β (lower is burstier)")


def word(
    study: Study, *, source: Source, word: str, null: str = "texts", **options: Any
) -> Outputs:
    """Figure 4.2: one word's p-values in rising order, beside uniform ones."""
    options |= {"word": word, "null": null, "pvalues": True}
    pvalues = study.call(gb.calibrate, source, **options).pvalues
    tests, rows = pvalues.groupby(["null", "test"])["p"], []
    figure, axes = panels(len(tests), sharex=True, sharey=True)
    for ax, ((null, test), p) in zip(axes, tests, strict=True):
        ks = stats.kstest(p, "uniform")
        rows.append((null, test, ks.statistic, ks.pvalue, (p <= 0.05).mean()))
        ax.plot([0, len(p)], [0, 1], "--", color=GREY, label="uniform")
        ax.plot(np.arange(len(p)) + 1, np.sort(p), "-", color=BLUE, label=plain(word))
        ax.set_title(f"{test}, null {null}\nKS p = {ks.pvalue:.2g}")
    yield "pvalues.tsv", pvalues
    yield (
        "tests.tsv",
        pd.DataFrame(rows, columns=["null", "test", "ks", "ks_p", "false_positive_05"]),
    )
    yield "pvalues.png", finish(figure, "splits, in order of p", "p")


if __name__ == "__main__":
    main(__doc__, vocabulary, word)
