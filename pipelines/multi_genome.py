"""Deviating regions and window lengths in many genomes (Lijffijt 2013, §5.5.4 and §6.5.2)."""

from typing import Any

import pandas as pd
from figures import draw_spread, finish, panels, plain, ranked, spread
from study import Count, Outputs, Source, Study, main

import gpuburst as gb

SCAN = ["input", "event", "window"]


def scan(study: Study, *, source: Source, **options: Any) -> Outputs:
    """One call for all genomes, so that the error rate covers them together."""
    result = study.call(gb.scan, source, **options)
    regions = result.table.assign(length=result.table["end"] - result.table["start"])
    ordered = regions.groupby([*SCAN, "sequence"])
    # Regions of one direction never overlap, so this is a high and a low one.
    regions["overlaps"] = (
        regions["start"] < ordered["end"].cummax().groupby(ordered.ngroup()).shift()
    )
    regions["high"], regions["low"] = (regions["direction"] == each for each in ("high", "low"))
    totals = regions.groupby(SCAN)[["high", "low", "overlaps"]].sum()
    genomes = pd.DataFrame(result.settings["scans"]).set_index(SCAN)
    genomes = genomes.join(totals.reindex(genomes.index, fill_value=0))
    genomes["median_length"] = regions.groupby(SCAN)["length"].median()
    yield "regions.tsv", result
    yield "genomes.tsv", genomes.reset_index()
    yield "regions.png", result
    if len(genomes) > 1:
        figure, axes = panels(3, size=(3.6, 0.25 * len(genomes) + 0.6), sharey=True)
        shown = genomes.reset_index().sort_values(["event", "window"], kind="stable")
        labels = [plain(f"{name}, {event}, {size:,}") for name, event, size in shown[SCAN].values]
        for ax, column in zip(axes, ("rate", "variance_ratio", "share_covered"), strict=True):
            ax.barh(labels, shown[column].astype(float))
            ax.set(xlabel=column.replace("_", " "), ylim=(len(labels) - 0.4, -0.6))
        yield "genomes.png", figure


def windows(study: Study, *, source: Source, **options: Any) -> Outputs:
    """Figures 6.9 and 6.10, and the genomes' tree by the scales at which they vary."""
    result = study.call(gb.windows, source, **options)
    yield "windows.tsv", result
    yield "losses.tsv", result.losses.drop(columns="windows")
    yield "lengths.png", result.plot(kind="lengths").figure
    yield "trace.png", result.plot(kind="trace").figure
    if "cluster" in result.table:
        yield "distances.tsv", result.distances
        yield "tree.png", result.plot(kind="tree").figure


def sampling(
    study: Study,
    *,
    source: Source,
    reading: dict[str, Any] | None = None,
    positions: Count = 1000,
    seeds: Count = 20,
    **options: Any,
) -> Outputs:
    """In one genome, how far a choice from a sample of the starts strays from that from all."""
    genome = gb.open(source, **reading or {})
    exact = ranked(study.call(gb.windows, genome, **options))
    samples = [options | {"positions": positions, "seed": seed} for seed in range(seeds)]
    sampled = pd.concat(ranked(study.call(gb.windows, genome, **each)) for each in samples)
    table = spread(sampled, "event").merge(exact.rename(columns={"window": "exact"}))
    figure, (ax,) = panels(1, size=(9, 4))
    draw_spread(ax, table, "event")
    x = table["event"].factorize()[0]
    ax.hlines(table["exact"], x - 0.4, x + 0.4, "black", linewidth=0.6, label="all starts")
    yield "spread.tsv", table
    yield "spread.png", finish(figure, "event", f"window length, from {positions:,} starts")


if __name__ == "__main__":
    main(__doc__, scan, windows, sampling)
