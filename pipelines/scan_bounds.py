"""How tight and how powerful the scan's bounds are, and bursty words (Lijffijt 2013, §5.5.1–3)."""

import itertools
from typing import Annotated, Any

import numpy as np
import pandas as pd
from figures import BLUE, GREY, ORANGE, finish, panels, plain
from matplotlib.figure import Figure
from pydantic import Field
from study import IN_PROCESS, Chance, Count, Outputs, Seed, Some, Source, Study, main

import gpuburst as gb

METHODS = ["glaz-naus", "first-order", "hochberg"]
DESIGN = ["window", "rate"]
LEVELS = {"01": 0.01, "02": 0.02, "05": 0.05, "10": 0.1}


def simulate(
    study: Study,
    *,
    windows: Some[Count],
    rates: Some[Chance],
    starts: Count = 10_000,
    sequences: Count = 1000,
    burst: Annotated[float, Field(ge=0)] = 0,
    seed: Seed = 0,
) -> Outputs:
    """Figures 5.1–5.3: the smallest p-value in each random sequence, by each method.

    `burst` raises the expected count of the middle window by so many standard deviations. The
    shares under each level are then power, and otherwise false positives.
    """
    random, rows = np.random.default_rng(seed), []
    for window, rate in itertools.product(windows, rates):
        chances = np.full(starts + window - 1, rate)
        chances[starts // 2 :][:window] += burst * np.sqrt(rate * (1 - rate) / window)
        for _ in range(sequences):
            events = random.random(len(chances)) < chances
            p = [smallest_p(events, window, rate, method) for method in METHODS]
            rows.append([window, rate, gb.window_counts(events, window).max(), *p])
    table = pd.DataFrame(rows, columns=[*DESIGN, "peak_count", *METHODS])
    long = table.melt(DESIGN, METHODS, "method", "p")
    shares = {f"share_{name}": long["p"] <= level for name, level in LEVELS.items()}
    summary = long.assign(**shares).groupby([*DESIGN, "method"], sort=False)
    summary = summary.agg({"p": "min"} | dict.fromkeys(shares, "mean")).sort_index()
    yield "pvalues.tsv", table
    yield "shares.tsv", summary.rename(columns={"p": "smallest_p"}).reset_index()
    yield "distribution.png", distribution(table, len(rates))
    yield "against_hochberg.png", against_hochberg(table, len(rates))


def smallest_p(events: Any, window: int, rate: float, method: str) -> float:
    """A scan reports regions under its level, so any p-value above 0.999 is taken as 1."""
    if not events.any():
        return 1
    options: dict[str, Any] = {"tail": "high", "rate": rate, "method": method, "alpha": 0.999}
    regions = gb.scan(events, window=window, **options, **IN_PROCESS).table
    return float(10 ** min(regions["log10_p"], default=0))


def by_design(table: pd.DataFrame, columns: int) -> tuple[Figure, list[tuple[Any, pd.DataFrame]]]:
    designs = table.groupby(DESIGN, sort=False)
    figure, axes = panels(len(designs), columns, (3, 2.7), sharex=True, sharey=True)
    for ax, ((window, rate), _) in zip(axes, designs, strict=True):
        ax.plot([1e-4, 1], [1e-4, 1], "-", color=GREY)
        ax.set(title=f"window {window:,}, rate {rate:g}", xscale="log", yscale="log")
        ax.set(xlim=(1e-4, 1.3), ylim=(1e-4, 1.3))
    return figure, [(ax, own) for ax, (_, own) in zip(axes, designs, strict=True)]


def distribution(table: pd.DataFrame, columns: int) -> Figure:
    """With no burst, an exact p-value would touch the diagonal, and a valid one stays under it."""
    figure, designs = by_design(table, columns)
    for (ax, own), (method, width) in itertools.product(
        designs, zip(METHODS, (3, 1.5, 1.5), strict=True)
    ):
        ax.ecdf(own[method], label=method, linewidth=width)
    return finish(figure, "level", "share of sequences with a region")


def against_hochberg(table: pd.DataFrame, columns: int) -> Figure:
    figure, designs = by_design(table, columns)
    for (ax, own), method in itertools.product(designs, METHODS[:2]):
        ax.plot(own[method], own["hochberg"], ".", label=method, markersize=4)
    return finish(figure, "smallest p by the bound", "smallest p by Hochberg's procedure")


def words(
    study: Study,
    *,
    source: Source,
    counts: Some[tuple[Count, Count]],
    reading: dict[str, Any] | None = None,
    each: Count = 5,
    shown: list[str] | None = None,
    **options: Any,
) -> Outputs:
    """Tables 5.1 and 5.2: the most and least bursty words in each range of counts, scanned.

    Each word and tail is a scan of its own, with no correction between them.
    """
    text = gb.open(source, **reading or {})
    fitted = study.call(gb.burstiness, text).table.dropna(subset="beta").sort_values("beta")
    parts = []
    for low, high in counts:
        own = fitted[fitted["count"].between(low, high)].assign(counts=f"{low}–{high}")
        if len(own) < 2 * each:
            raise gb.GpuburstError(
                f"{len(own)} words occur {low} to {high} times. Widen `counts`, or lower `each`."
            )
        parts += [own.head(each).assign(kind="bursty"), own.tail(each).assign(kind="even")]
    chosen = pd.concat(parts)[["counts", "kind", "word", "count", "beta"]]
    regions = []
    for tail in ("high", "low"):
        scans = [options | {"event": word, "tail": tail} for word in chosen["word"]]
        tables = [study.call(gb.scan, text, **own).table for own in scans]
        chosen[tail] = [len(table) for table in tables]
        regions += tables
    yield "words.tsv", chosen
    yield "regions.tsv", pd.concat(regions)

    figure, (ax,) = panels(1, size=(8, 4.5))
    ax.scatter(fitted["count"], fitted["beta"], 6, GREY, linewidths=0)
    for (kind, own), colour in zip(chosen.groupby("kind"), (ORANGE, BLUE), strict=True):
        ax.scatter(own["count"], own["beta"], 16, colour, label=kind)
    ax.set(xscale="log", ylim=(0, 2))
    yield "burstiness.png", finish(figure, "count", "Weibull β (lower is burstier)")

    shown = shown or [part["word"].iloc[0] for part in parts]
    figure, axes = panels(len(shown), 1, (11, 2.3))
    for ax, word in zip(axes, shown, strict=True):
        # Twice the level over both tails gives the regions that the table counts.
        both = options | {"event": word, "tail": "both", "alpha": 2 * options.get("alpha", 0.05)}
        study.call(gb.scan, text, **both).plot(ax).set_title(plain(word), loc="left")
    yield "regions.png", figure


if __name__ == "__main__":
    main(__doc__, simulate, words)
