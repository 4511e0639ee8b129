"""Compare two groups of texts with many tests, side by side (Lijffijt 2013, §4.5.2 and §4.5.3)."""

import itertools
from typing import Annotated, Any

import numpy as np
import pandas as pd
from figures import finish, panels
from matplotlib.figure import Figure
from pydantic import Field, NonNegativeFloat
from study import Chance, Count, Outputs, Some, Source, Study, main

import gpuburst as gb

DESCRIBING = ["word", "count_a", "count_b", "per_million_a", "per_million_b", "dp_norm", "favours"]


def compare(
    study: Study,
    *,
    source: Source,
    tests: Annotated[dict[str, dict[str, Any]], Field(min_length=2)],
    reading: dict[str, Any] | None = None,
    alpha: Chance = 0.05,
    frequent: Count = 5000,
    levels: Some[Chance] = (0.01, 0.001, 0.0001),  # type: ignore[assignment]
    per_100_000: Some[NonNegativeFloat] = (0, 1, 10),  # type: ignore[assignment]
    **options: Any,
) -> Outputs:
    """The first of `tests` is the reference, and the others are set against it."""
    corpus = gb.open(source, **reading or {})
    results = {
        name: study.call(gb.compare, corpus, **options | own | {"test": name, "alpha": alpha})
        for name, own in tests.items()
    }
    first, reference = next(iter(results.items()))
    words = reference.table[DESCRIBING].set_index("word")
    p, adjusted = (
        pd.DataFrame(
            {name: each.table.set_index("word")[column] for name, each in results.items()},
            words.index,
        )
        for column in ("p", "p_adjusted")
    )
    found, count = adjusted <= alpha, words["count_a"] + words["count_b"]
    table = words.join([p.add_prefix("p_"), adjusted.add_prefix("p_adjusted_")])
    is_disputed = found.any(axis=1) & ~found[first]

    yield "words.tsv", table.reset_index()
    yield "frequent.tsv", table[found[first] & (count >= frequent)].reset_index()
    yield "disputed.tsv", table[is_disputed & (count >= frequent)].reset_index()
    totals = {
        "words": len(words),
        "significant": found.sum(),
        "also_by_reference": found[found[first]].sum(),
        "frequent": found[count >= frequent].sum(),
        "in_one_group": found[(words["count_a"] == 0) | (words["count_b"] == 0)].sum(),
        "median_dp_norm": found.apply(lambda is_found: words["dp_norm"][is_found].median()),
    }
    yield "tests.tsv", pd.DataFrame(totals).rename_axis("test").reset_index()
    rate = 100_000 * count / sum(reference.settings["tokens"])
    yield "overlap.tsv", overlap(p, rate, per_100_000, levels)
    yield "thresholds.png", thresholds(p, (words["count_a"] > 0) & (words["count_b"] > 0))
    yield "reference.png", reference


def overlap(
    p: pd.DataFrame, rate: pd.Series, floors: list[float], levels: list[float]
) -> pd.DataFrame:
    """Table 4.9: the words under each uncorrected level, by a test and by the reference too."""
    rows = []
    for floor, level in itertools.product(floors, levels):
        found = p[rate >= floor] <= level
        shared = found[found.iloc[:, 0]].sum()
        rows += [(floor, level, test, len(found), found[test].sum(), shared[test]) for test in p]
    columns = ["per_100_000", "level", "test", "words", "significant", "also_by_reference"]
    return pd.DataFrame(rows, columns=columns)


def thresholds(p: pd.DataFrame, is_in_both: pd.Series) -> Figure:
    """Figure 4.5. The line of a test that resamples ends at its smallest p-value."""
    figure, axes = panels(2, size=(5, 4.2), sharey=True)
    levels = np.logspace(-8, 0, 400)
    for ax, (title, own) in zip(
        axes, {"all words": p, "words in both groups": p[is_in_both]}.items(), strict=True
    ):
        for test, values in own.items():
            found = np.sort(values).searchsorted(levels, "right")
            ax.plot(levels, np.where(found, found, np.nan) / len(own), label=test)
        ax.set(title=f"{title} ({len(own):,})", xscale="log", yscale="log")
        ax.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    return finish(figure, "level, uncorrected", "words with p at or below it")


if __name__ == "__main__":
    main(__doc__, compare)
