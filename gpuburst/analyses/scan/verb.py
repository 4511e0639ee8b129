"""`scan`."""

import numbers
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from gpuburst.analyses.result import warn
from gpuburst.analyses.scan.findings import (
    FAR_FROM_NULL,
    Findings,
    bare,
    describe,
    run_sweep,
    untested,
)
from gpuburst.analyses.scan.plan import DIRECTIONS, Plan, Testing
from gpuburst.analyses.scan.result import Scan, check_track
from gpuburst.core.arrays import as_list
from gpuburst.core.errors import (
    GpuburstError,
    check_choice,
    check_probability,
    check_seed,
    check_whole,
)
from gpuburst.core.paths import PathLike
from gpuburst.core.wording import counted
from gpuburst.engine.scheduler import Engine
from gpuburst.kernels.regions import FIRST
from gpuburst.stats.scan_bounds import METHODS
from gpuburst.store.base import Store
from gpuburst.store.flags import Flags, is_array
from gpuburst.store.opening import Source, open_stores

RATES = ("per-input", "per-sequence")


def scan(
    source: Source,
    *,
    event: Any = None,
    window: int | Sequence[int] | None = None,
    step: int = 1,
    tail: str = "both",
    alpha: float = 0.05,
    method: str = "glaz-naus",
    rate: str | float = "per-input",
    min_ratio: float = 1,
    both_strands: bool = False,
    track: PathLike | None = None,
    track_value: str = "frequency",
    track_step: int | None = None,
    seed: int = 0,
    device: str = "auto",
    workers: int | None = None,
    scheduler: Any = None,
    checkpoint: Any = None,
    quiet: bool = False,
    **reading: Any,
) -> Scan:
    """Test a window at every step, and merge the significant ones into regions.

    The null is that positions are independent, at the event's rate. Under it, the chance of any
    region in the whole call is at most `alpha`, by the bound of Glaz and Naus (1991).

    >>> flags = np.arange(2000) % 10 == 0
    >>> flags[700:730] = True
    >>> scan(flags, window=30).table[["peak_start", "peak_count", "direction"]].values.tolist()
    [[700, 30, 'high']]

    Args:
        source: Genomes or corpora, as `gb.open` takes them; `reading` holds its options. Or a
            NumPy, CuPy, Dask or zarr array of 0s and 1s, which needs no `event`.
        event: One or a list of: bases such as "G+C", a motif such as "CpG", a word, a set such
            as "he+she", a phrase, or an array with a 0 or 1 for each position of the input.
        window: One length or a list. No window crosses a gap or a sequence's end.
        tail: "high", "low" or "both".
        method: "glaz-naus", "first-order", "hochberg", or "binomial", which corrects nothing.
        rate: "per-input", "per-sequence", or one rate for all.
        min_ratio: Test against rates this many times higher and lower.
        both_strands: A motif's reverse complement counts too.
        track: With `track_value` and `track_step`, as in `Scan.save_track`.
        seed: Taken as by the other verbs. A scan draws no random numbers, so it changes nothing.
    """
    check_seed(seed)
    lengths = list(dict.fromkeys(check_whole("--window", each, 1) for each in as_list(window)))
    testing = _check_testing(step, tail, alpha, method, rate, min_ratio)
    if not lengths:
        raise GpuburstError("A scan needs --window, as in --event G+C --window 10000.")
    if track is not None:
        check_track(track, track_value, track_step)
    elif track_value != "frequency" or track_step is not None:
        raise GpuburstError("--track-value and --track-step describe a track. Give --track FILE.")
    engine = Engine(device, workers, quiet, scheduler, checkpoint)
    stores = open_stores(source, quiet=quiet, **reading)
    plan = Plan(engine, testing, both_strands)
    events = _events(event, stores)
    work = {"input": stores, "event": events, "window": lengths, "both_strands": both_strands}
    engine.identify("scan", **work, **asdict(testing))
    plan.build(stores, events, lengths)
    findings = [run_sweep(engine, sweep) for sweep in plan.sweeps]
    settings: dict[str, Any] = asdict(testing) | {
        "both_strands": both_strands,
        "tests": plan.tests,
        "scans": [each.facts() for each in findings],
        "device": engine.name,
    }
    summary = _summary(plan, stores, lengths, findings, settings["scans"])
    sources = [path for store in stores for path in store.sources]
    result = Scan(_table(findings), settings, summary, sources, findings, engine.here)
    if track is not None:
        summary += [f"Wrote {path}." for path in result.save_track(track, track_value, track_step)]
    return result


def _check_testing(
    step: int, tail: str, alpha: float, method: str, rate: str | float, min_ratio: float
) -> Testing:
    check_choice("--tail", tail, ("both", *DIRECTIONS))
    check_choice("--method", method, METHODS)
    if not (isinstance(min_ratio, numbers.Real) and 1 <= float(min_ratio) <= 1e6):
        raise GpuburstError(f"--min-ratio is {min_ratio!r}, but must be from 1 to a million.")
    if rate not in RATES:
        try:
            rate = check_probability("--rate", float(rate))
        except (TypeError, ValueError):
            raise GpuburstError(
                f"--rate is {rate!r}. Give {', '.join(RATES)} or a number between 0 and 1."
            ) from None
    step, alpha = check_whole("--step", step, 1), check_probability("--alpha", alpha)
    return Testing(step, tail, alpha, method, rate, float(min_ratio))


def _events(event: Any, stores: list[Store]) -> dict[str, Any]:
    """Each event as text or as `Flags`, under its name in the table."""
    if event is None and all(isinstance(store, Flags) for store in stores):
        return {"1": "1"}
    given = [event] if is_array(event) else as_list(event)
    if not given:
        raise GpuburstError("A scan needs --event, as in --event G+C --window 10000.")
    arrays = [Flags(each) for each in given if is_array(each)]
    named = {"indicator" + f"_{n}" * (len(arrays) > 1): each for n, each in enumerate(arrays, 1)}
    return {str(each): str(each) for each in given if not is_array(each)} | named


def _table(findings: list[Findings]) -> pd.DataFrame:
    if len(findings) == 1:
        return findings[0].table()
    numbers: dict[str, int] = {}
    inputs = [numbers.setdefault(each.sweep.input, len(numbers)) for each in findings]
    starts = [each.runs[:, FIRST] for each in findings]
    order = np.lexsort([np.concatenate(starts), np.repeat(inputs, list(map(len, starts)))])
    return pd.concat([each.table() for each in findings]).take(order).reset_index(drop=True)


def _summary(
    plan: Plan,
    stores: list[Store],
    lengths: list[int],
    findings: list[Findings],
    scans: list[dict[str, Any]],
) -> list[str]:
    testing, lines = plan.testing, [line for store in stores for line in store.summary]
    for sweep, facts in zip(plan.sweeps, scans, strict=True):
        lines += describe(sweep, facts)
    for store in stores:
        lines += bare(store, f" in {store.name}" * (len(stores) > 1))
        for length in lengths:
            where = f" in {store.name} at window {length:,}" * (len(stores) * len(lengths) > 1)
            lines += untested(store, length, where)
    for heading, names in plan.remarks.items():
        plan.remarks[heading] = list(dict.fromkeys(names))  # each window length named them anew
    lines += plan.remarks.lines()
    if testing.min_ratio == 1 and any(s["variance_ratio"] > FAR_FROM_NULL for s in scans):
        lines.append(
            "Counts vary far more than independent positions allow, so weak differences are "
            "significant. --min-ratio R keeps those beyond a factor of R."
        )
    total = sum(len(each.runs) for each in findings)
    low = sum(int(each.is_low.sum()) for each in findings)
    promise = f"a family-wise error rate of {testing.alpha:g} over {counted(plan.tests, 'test')}"
    if testing.method == "binomial":
        promise = f"p ≤ {testing.alpha:g} in one window"
        lines.append(warn("--method binomial corrects nothing, so chance alone gives regions."))
    ratio = f", beyond a factor of {testing.min_ratio:g}" * (testing.min_ratio > 1)
    return [
        *lines,
        f"{counted(total, 'region')} ({total - low:,} high, {low:,} low) at {promise}{ratio}. "
        f"Method {testing.method}, step {testing.step:,}, on {plan.engine.name}.",
    ]
