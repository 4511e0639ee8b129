"""`gb.windows`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from gpuburst.analyses.result import warn
from gpuburst.analyses.sequences import sequence_of
from gpuburst.analyses.windows.choosing import Choice, Chooser
from gpuburst.analyses.windows.measures import AVERAGES, DEFAULT_POSITIONS, Measure, choose_measures
from gpuburst.analyses.windows.plan import Plan, candidate_lengths
from gpuburst.analyses.windows.result import MOST_COMPARED, Windows
from gpuburst.analyses.windows.sampled import trace_matrix
from gpuburst.analyses.windows.signals import Statistic
from gpuburst.analyses.windows.subjects import Part, divide, open_inputs
from gpuburst.core.arrays import Array, as_list
from gpuburst.core.errors import GpuburstError, check_choice, check_seed, check_whole
from gpuburst.core.wording import Remarks, counted, listed
from gpuburst.engine.scheduler import Engine
from gpuburst.output.plots.windows import Traces
from gpuburst.readers.options import Reading
from gpuburst.stats.medoids import SOLVERS, choice_without_structure
from gpuburst.stats.profiles import cluster, profile_steps

PLOTTED_WINDOWS = 50  # the trace plot spans so many of the longest window
PLOTTED_POINTS = 3000
CONSTANT = "Left out, as the statistic is the same at every length"


def windows(
    source: Any,
    *,
    event: str | Sequence[str] | None = None,
    max_window: int | None = None,
    k: int = 5,
    statistic: Statistic | None = None,
    min_window: int = 1,
    grid: int | None = None,
    positions: int | None = None,
    solver: str = "dp",
    repetitions: int | None = None,
    sample_size: int | None = None,
    by: str | None = None,
    where: str | Sequence[str] | None = None,
    clusters: int | None = None,
    seed: int = 0,
    device: str = "auto",
    workers: int | None = None,
    scheduler: Any = None,
    checkpoint: Any = None,
    quiet: bool = False,
    **reading: Any,
) -> Windows:
    """Choose the k window lengths that together show most of a sequence's structure.

    The distance between two lengths is the mean, over starts, of the squared difference of the
    statistic. The loss is the sum, over all lengths, of the distance to the nearest chosen one
    (Lijffijt 2013, chapter 6).

    Args:
        source: One or more of what `gb.open` takes, arrays, or texts as lists of tokens.
        event: One or more, such as "G+C", "CpG" or a word. Matches may overlap.
        statistic: "frequency", "mean", "hapax", "ttr", or a function from a window to a number.
        grid: Choose among so many log-spaced lengths, instead of all.
        positions: Sample so many starts. By default "frequency" and "mean" use all, and the
            other statistics 10,000.
        solver: "dp", "pam++" or "clara++".
        repetitions: How many samples of lengths "clara++" solves (default 40).
        sample_size: How many lengths each of them holds (default 40 + 2k).
        by: "sequence" or a metadata column, for a choice for each.
        where: Conditions on the metadata, such as "year<1900".
        clusters: How many clusters to cut the inputs into. By default, the best separated.

    >>> windows(np.arange(500.0), max_window=30, k=2).table["window"].tolist()
    [8, 23]
    """
    if max_window is None:
        raise GpuburstError("Give --max-window, the longest length to choose from, such as 10000.")
    candidates = candidate_lengths(min_window, max_window, grid)
    k, longest = check_whole("-k", k, 1), int(candidates[-1])
    if k > len(candidates):
        raise GpuburstError(
            f"-k is {k:,}, but there are only {counted(len(candidates), 'length')} to choose from. "
            f"Lower -k, or raise {'--max-window' if grid is None else '--grid'}."
        )
    options = _solver_options(solver, k, repetitions, sample_size)
    seed = check_seed(seed)
    positions = None if positions is None else check_whole("--positions", positions, 1)
    clusters = None if clusters is None else check_whole("--clusters", clusters, 1)
    engine, remarks = Engine(device, workers, quiet, scheduler, checkpoint), Remarks()
    if reading.get("segment") is not None:  # whole texts are chosen before they are cut
        reading, where = reading | {"where": where}, None
    stores = open_inputs(source, event is not None or statistic == "frequency", quiet, reading)
    measures = choose_measures(stores, event, statistic)
    statistic = measures[0].statistic
    positions = positions or (None if statistic in AVERAGES else DEFAULT_POSITIONS)
    subjects, notes = divide(stores, by, as_list(where), reading)
    subjects = _fitting(subjects, longest, remarks)
    if clusters and clusters > len(subjects):
        raise GpuburstError(f"--clusters is {clusters}, but the inputs are only {len(subjects)}.")

    engine.identify(
        "windows",
        input=stores,
        measures=measures,
        by=by,
        where=where,
        lengths=candidates,
        k=k,
        positions=positions,
        solver=(solver, options),
        seed=seed,
    )
    plans = {}
    for measure in measures:
        signal_of = cache(measure.signal)  # the sequences of a store share one search
        for name, parts in subjects.items():
            signals = [replace(signal_of(store), stretches=own) for store, own in parts]
            plans[name, measure] = Plan(signals, statistic, positions, seed)
    needed = max(plan.check(len(candidates), longest, k) for plan in plans.values())
    chooser = Chooser(np.asarray(candidates), k, solver, options)
    made = dict(zip(plans, chooser.choose_all(engine, list(plans.values()), needed), strict=True))
    choices = {}
    for name, measure in product(subjects, measures):
        if made[name, measure].losses[0] == 0 and len(candidates) > 1:
            remarks[CONSTANT].append(f"{measure.name} in {name}")
        else:
            choices[name, measure] = made[name, measure]
    if not choices:
        raise GpuburstError(f"There is nothing to choose. {' '.join(remarks.lines())}")
    table, losses = _tables(choices, choice_without_structure(chooser.lengths, k))
    profiles = _profiles(choices, measures, chooser.lengths)

    starts = "all starts" if positions is None else f"up to {counted(positions, 'start')}"
    summary = [
        *(line for store in stores for line in store.summary),
        *notes,
        *remarks.lines(),
        f"Chose {k:,} of {counted(len(candidates), 'length')} from {candidates[0]:,} to "
        f"{longest:,} for the {measures[0].statistic_name}, by {solver} over {starts}, "
        f"on {engine.name}.",
        *_findings(table, losses),
        *_cluster(table, profiles, clusters),
    ]
    if len(few := table.loc[table["share_used"] < 0.5, "input"].unique()):
        summary.append(
            warn(
                f"A window of {longest:,} fits at under half of the positions of {listed(few)}. "
                "A shorter --max-window would use more of the data."
            )
        )
    settings = {
        "inputs": [store.name for store in stores],
        "event": event,
        "statistic": statistic,
        "min_window": int(candidates[0]),
        "max_window": longest,
        "k": k,
        "grid": grid,
        "positions": positions,
        "solver": solver,
        "repetitions": repetitions,
        "sample_size": sample_size,
        "by": by,
        "where": where,
        "seed": seed,
        "device": engine.name,
    }
    sources = [path for store in stores for path in store.sources]
    sources += Reading(metadata=reading.get("metadata")).metadata_paths
    loaders = {
        (name, measure.name): partial(_traces, subjects[name], measure, choice.windows[-1], longest)
        for (name, measure), choice in choices.items()
    }
    return Windows(table, settings, summary, sources, losses, profiles, loaders)


def _solver_options(solver: str, k: int, repetitions: Any, sample_size: Any) -> dict[str, int]:
    check_choice("--solver", solver, SOLVERS)
    given = {"repetitions": (repetitions, 1), "sample_size": (sample_size, k)}
    options = {
        name: check_whole(f"--{name.replace('_', '-')}", value, least)
        for name, (value, least) in given.items()
        if value is not None
    }
    if options and solver != "clara++":
        raise GpuburstError("--repetitions and --sample-size apply only to --solver clara++.")
    return options


def _longest_stretch(part: Part) -> int:
    return int(np.diff(part.stretches).max(initial=0))


def _fitting(
    subjects: dict[str, list[Part]], longest: int, remarks: Remarks
) -> dict[str, list[Part]]:
    reach = {name: max(map(_longest_stretch, parts)) for name, parts in subjects.items()}
    if (most := max(reach.values(), default=0)) < longest:
        raise GpuburstError(
            f"No window of {longest:,} fits in {listed(subjects, 3)}: the longest stretch without "
            f"a gap or a boundary is {most:,}. Give a shorter --max-window."
        )
    remarks[f"Left out, as no window of {longest:,} fits"] += [
        name for name in subjects if reach[name] < longest
    ]
    return {name: parts for name, parts in subjects.items() if reach[name] >= longest}


def _tables(
    choices: dict[tuple[str, Measure], Choice], baseline: Array
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each chosen length, and one for each k."""
    k, (windows, losses, covers, shares, _) = len(baseline), zip(*choices.values(), strict=True)
    keys = pd.DataFrame([(name, each.name) for name, each in choices], columns=["input", "event"])
    keys = keys.loc[keys.index.repeat(k)].reset_index(drop=True)
    by_row, (first, last, count) = np.repeat(losses, k, axis=0), np.concatenate(covers).T
    columns = {
        "window": np.concatenate([each[-1] for each in windows]),
        "covers_from": first,
        "covers_to": last,
        "loss": by_row[:, -1],
        "baseline_window": np.tile(baseline, len(choices)),
        "share_used": np.repeat(shares, k),
        "covers": count,
        **{f"loss_k{fewer}": by_row[:, fewer - 1] for fewer in range(1, k)},
    }
    by_k = {
        "k": np.tile(np.arange(1, k + 1), len(choices)),
        "loss": np.concatenate(losses),
        "windows": [tuple(each.tolist()) for own in windows for each in own],
    }
    return keys.join(pd.DataFrame(columns)), keys.join(pd.DataFrame(by_k))


def _findings(table: pd.DataFrame, losses: pd.DataFrame) -> list[str]:
    k = losses["k"].max()
    baseline = ", ".join(map(str, table["baseline_window"][:k]))
    lines = [f"A frequency or a mean with no structure would give {baseline}."]
    if len(table) == k:
        by_k = ", ".join(f"{loss:.5g}" for loss in losses["loss"])
        share = table["share_used"].iloc[0]
        lines.append(f"Loss for k = 1 to {k}: {by_k}. {share:.1%} of positions are valid starts.")
    return lines


def _profiles(
    choices: dict[tuple[str, Measure], Choice], measures: list[Measure], lengths: Array
) -> pd.DataFrame:
    """A row for each input that has a choice for every event."""
    rows = {
        name: np.concatenate([choices[name, measure].profile for measure in measures])
        for name in dict.fromkeys(name for name, _ in choices)
        if all((name, measure) in choices for measure in measures)
    }
    steps = [measure.name for measure in measures], lengths[profile_steps(lengths)[:-1]]
    columns = pd.MultiIndex.from_product(steps, names=["event", "window"])
    return pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="input"), columns)


def _cluster(table: pd.DataFrame, profiles: pd.DataFrame, clusters: int | None) -> list[str]:
    """Give the table a column of clusters, if it has inputs to compare."""
    if len(profiles) < 2 or profiles.empty:
        return []
    if len(profiles) > MOST_COMPARED:
        return [f"Not clustered: there are over {MOST_COMPARED:,} inputs. --by COLUMN pools them."]
    numbers = pd.Series(cluster(profiles.to_numpy(), clusters), profiles.index)
    table.insert(9, "cluster", table["input"].map(numbers).astype("Int64"))
    members = [f"[{listed(own.index)}]" for _, own in numbers.groupby(numbers)]
    return [f"The scale profiles form {counted(len(members), 'cluster')}: {listed(members)}."]


def _traces(parts: list[Part], measure: Measure, lengths: Array, longest: int) -> Traces:
    """The statistic at the chosen lengths, from the beginning of the longest stretch."""
    store, stretches = max(parts, key=_longest_stretch)
    start, end = stretches[np.diff(stretches).argmax()]
    span = min(end - start, PLOTTED_WINDOWS * longest)
    signal = replace(measure.signal(store), stretches=np.array([[start, start + span]]))
    ranks = np.unique(np.linspace(0, span - lengths[-1], PLOTTED_POINTS).astype(np.int64))
    values = trace_matrix(Engine("cpu", quiet=True), [signal], measure.statistic, lengths, ranks)
    sequence = sequence_of(store, start)
    label = measure.statistic_name + (f" of {measure.event}" if measure.event else "")
    starts = start - store.offsets[sequence] + ranks
    return Traces(store.names[sequence].as_py(), label, starts, lengths, values)
