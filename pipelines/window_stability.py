"""The stability of window lengths in simulations, texts and series (Lijffijt 2013, §6.5)."""

import itertools
from typing import Any

import numpy as np
import pandas as pd
from figures import draw_spread, finish, panels, ranked, spread
from matplotlib.figure import Figure
from pydantic import BaseModel, NonNegativeFloat
from scipy import stats
from study import IN_PROCESS, Chance, Count, Outputs, Seed, Some, Source, Study, main

import gpuburst as gb


class Process(BaseModel, extra="forbid"):
    """Algorithm 6.3, or with `cycles` 6.4: the rate triples on the way, and a sine is added."""

    length: Count
    rate: Chance
    cycles: NonNegativeFloat = 0
    seed: Seed = 0

    def chances(self) -> Any:
        time = np.linspace(0, 1, self.length)
        varying = 0.5 + time + 0.5 * np.sin(2 * np.pi * self.cycles * time)
        return self.rate * (varying if self.cycles else np.ones(self.length))

    def draw(self) -> Any:
        return np.random.default_rng(self.seed).random(self.length) < self.chances()


def choices(events: Any, options: dict[str, Any], **labels: Any) -> list[dict[str, Any]]:
    """A row for each chosen length, for every k up to that of the options."""
    losses = gb.windows(events, **IN_PROCESS | options).losses
    return [
        labels | {"k": k, "loss": loss, "rank": rank, "window": window}
        for k, loss, windows in losses[["k", "loss", "windows"]].values
        for rank, window in enumerate(windows, 1)
    ]


def spreads(rows: list[dict[str, Any]], key: str, ks: slice = slice(None)) -> Outputs:
    """Every run's lengths, their spread for each value of `key`, and a panel for each k."""
    runs = pd.DataFrame(rows)
    table = spread(runs, "k", key).join(runs.groupby(["k", key])["loss"].mean(), ["k", key])
    by_k = list(table.groupby("k"))[ks]
    figure, axes = panels(len(by_k), 1, (10, 2 + 2 / len(by_k)), sharex=True, sharey=True)
    for ax, (k, own) in zip(axes, by_k[::-1], strict=True):
        draw_spread(ax, own, key)
        ax.set_title(f"k = {k}")
    yield "runs.tsv", runs
    yield "spread.tsv", table
    yield "spread.png", finish(figure, key, "window length: the median, and 90% of the runs")


def solvers(
    study: Study,
    *,
    process: Process,
    repetitions: Some[Count],
    sample_sizes: Some[Count],
    runs: Count = 100,
    **options: Any,
) -> Outputs:
    """Experiment 1: each solver on one sequence, with many seeds."""
    events, rows = process.draw(), []
    ways = {
        f"clara++ {r} × {s}": {"solver": "clara++", "repetitions": r, "sample_size": s}
        for r, s in itertools.product(repetitions, sample_sizes)
    } | {name: {"solver": name} for name in ("pam++", "dp")}
    for (name, own), seed in itertools.product(ways.items(), range(runs)):
        rows += choices(events, options | own | {"seed": seed}, solver=name, run=seed)
    yield from spreads(rows, "solver")


def shuffles(
    study: Study, *, process: Process, solvers: Some[str], runs: Count = 100, **options: Any
) -> Outputs:
    """Experiment 2: the same events in many random orders."""
    events, rows = process.draw(), []
    for solver, seed in itertools.product(solvers, range(runs)):
        shuffled = np.random.default_rng([process.seed, 1, seed]).permutation(events)
        rows += choices(
            shuffled, options | {"solver": solver, "seed": seed}, solver=solver, run=seed
        )
    yield from spreads(rows, "solver")


def samples(
    study: Study, *, process: Process, positions: Some[Count], runs: Count = 100, **options: Any
) -> Outputs:
    """Experiment 3: choices from more and more starts, beside the choice from all."""
    events, rows = process.draw(), []
    for count, seed in itertools.product(positions, range(runs)):
        own = options | {"positions": count, "seed": seed}
        rows += choices(events, own, starts=str(count), run=seed)
    rows += choices(events, options, starts="all", run=0)
    yield from spreads(rows, "starts", slice(-1, None))


def scales(study: Study, *, process: Process, **options: Any) -> Outputs:
    """Experiment 4: the frequency at the chosen lengths, over the rate that made the sequence."""
    events = process.draw()
    result = study.call(gb.windows, events, **options)
    figure, axes = panels(len(result.table), 1, (10, 2), sharex=True)
    for ax, window in zip(axes, result.table["window"], strict=True):
        frequencies = gb.window_counts(events, window) / window
        ax.plot(
            np.arange(len(frequencies)) + window / 2, frequencies, lw=0.8, label="in the window"
        )
        ax.plot(process.chances(), linewidth=0.8, label="true rate")
        ax.set_title(f"window {window:,}")
    yield "windows.tsv", result
    yield "trace.png", finish(figure, "position", "frequency")


def words(
    study: Study,
    *,
    source: Source,
    reading: dict[str, Any] | None = None,
    min_count: Count = 100,
    each: Count = 30,
    **options: Any,
) -> Outputs:
    """Figure 6.7: the lengths for the most and the least bursty words."""
    text = gb.open(source, **reading or {})
    fitted = study.call(gb.burstiness, text, min_count=min_count).table.dropna(subset="beta")
    if len(fitted) < 2 * each:
        raise gb.GpuburstError(
            f"{len(fitted)} words occur {min_count} times. Lower `min_count` or `each`."
        )
    fitted = fitted.sort_values("beta")[["word", "count", "beta"]]
    chosen = pd.concat([fitted[:each].assign(group="bursty"), fitted[-each:].assign(group="even")])
    result = study.call(gb.windows, text, **options | {"event": chosen["word"].tolist()})
    lengths = chosen.merge(ranked(result).rename(columns={"event": "word"})).drop(columns="input")
    yield from between_groups(lengths)
    lengths["word"] += lengths["beta"].map(" {:.2f}".format)
    yield "words.png", spread_figure(lengths, "word", "word and β", (12, 4.5))


def genres(
    study: Study,
    *,
    source: Source,
    by: str,
    reading: dict[str, Any] | None = None,
    groups: dict[str, Some[str]] | None = None,
    **options: Any,
) -> Outputs:
    """Figure 6.8: the lengths for each text, by a metadata column or by `groups` of its values."""
    corpus: Any = gb.open(source, **reading or {})
    if by not in corpus.metadata:
        raise gb.GpuburstError(f"`by` is {by!r}, but the columns are {list(corpus.metadata)}.")
    labels = corpus.metadata[by]
    if groups:
        joined = {value: name for name, values in groups.items() for value in values}
        if len(joined) < sum(len(set(values)) for values in groups.values()):
            raise gb.GpuburstError(f"Two of `groups` share a {by}. Put each in one group.")
        if unknown := set(joined) - set(labels):
            raise gb.GpuburstError(f"No text has {sorted(unknown)} as its {by}. Correct `groups`.")
        labels = labels.map(joined)
    lengths = ranked(study.call(gb.windows, corpus, **options | {"by": "sequence"}))
    lengths["group"] = lengths["input"].map(labels)
    yield from between_groups(lengths.dropna(subset="group"))


def between_groups(lengths: pd.DataFrame) -> Outputs:
    """Each group's lengths, and an uncorrected rank-sum test of each two groups at each rank."""
    tests = [
        (rank, a, b, stats.mannwhitneyu(in_a, in_b).pvalue)
        for rank, own in lengths.groupby("rank")
        for (a, in_a), (b, in_b) in itertools.combinations(own.groupby("group")["window"], 2)
    ]
    yield "lengths.tsv", lengths
    yield "groups.tsv", spread(lengths, "group")
    yield "tests.tsv", pd.DataFrame(tests, columns=["rank", "group_a", "group_b", "p"])
    yield "groups.png", spread_figure(lengths, "group", "the median, and 90% of the group", (7, 4))


def spread_figure(lengths: pd.DataFrame, key: str, label: str, size: tuple[float, float]) -> Figure:
    figure, (ax,) = panels(1, size=size)
    draw_spread(ax, spread(lengths, key), key)
    return finish(figure, label, "window length")


def series(study: Study, *, source: Source, **options: Any) -> Outputs:
    """Figure 6.11: a series' mean at the chosen lengths."""
    result = study.call(gb.windows, source, **options)
    yield "windows.tsv", result
    yield "trace.png", result


if __name__ == "__main__":
    main(__doc__, solvers, shuffles, samples, scales, words, genres, series)
