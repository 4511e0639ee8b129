"""Whole calls at real sizes, on a GPU and on all cores of the CPU, beside the H100's targets."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import gpuburst as gb
from benchmarks import inputs
from benchmarks.gpu.cases import milliseconds, times
from benchmarks.gpu.clock import timed
from benchmarks.gpu.word_cases import novels
from gpuburst.analyses.windows.exact import exact_distances
from gpuburst.analyses.windows.measures import Measure
from gpuburst.engine.devices import Cpu
from gpuburst.engine.scheduler import Engine
from gpuburst.kernels.compiler import Device

COLUMNS = ("Call", "GPU", "Target", "CPU", "CPU ÷ GPU", "In kernels", "Most of that")
LONG_SECONDS = 20  # there is no time to run such a call twice
TABLE_TESTS = "chi2 llr welch wilcoxon bootstrap-normal permutation-plain iat iat-weibull"
CORPORA = {"novels": (100, 115_000), "essays": (400, 5000), "posts": (30_000, 20)}


class Call(NamedTuple):
    run: Callable[[str, bool], pd.DataFrame]  # of the device, and whether to use a tiny input
    target: float | None = None
    error: float = 1e-9


@cache
def _corpus(n_texts: int, length: int) -> Any:
    folder = inputs.generated_corpus(n_texts, length)
    return gb.open(folder, metadata=folder / "groups.csv", quiet=True)


def corpus(kind: str, is_tiny: bool) -> Any:
    return _corpus(*((8, 30) if is_tiny else CORPORA[kind]))


@cache
def genome(is_tiny: bool) -> Any:
    return gb.open(inputs.generated_fasta(20_000 if is_tiny else 250_000_000), quiet=True)


def compare(device: str, is_tiny: bool, kind: str = "novels", **options: Any) -> pd.DataFrame:
    options |= {"resamples": 40, "min_count": 2} if is_tiny else {}
    result = gb.compare(corpus(kind, is_tiny), by="group", device=device, quiet=True, **options)
    return result.table.set_index("word").sort_index()[["p"]]


def permutations(device: str, is_tiny: bool) -> pd.DataFrame:
    """Of 100,000 words in 100 texts."""
    counts, options = novels(is_tiny)[0], {"resamples": 40 if is_tiny else 10**6, "min_count": 1}
    options |= {
        "vocabulary": counts.words.astype(str),
        "lengths": counts.lengths,
        "by": counts.design.in_a,
    }
    table = gb.compare(counts.counts.T, device=device, quiet=True, **options).table
    return table.set_index("word").sort_index()[["p"]]


def burstiness(device: str, is_tiny: bool) -> pd.DataFrame:
    return gb.burstiness(corpus("novels", is_tiny), min_count=2, device=device, quiet=True).table


def calibrate(device: str, is_tiny: bool) -> pd.DataFrame:
    sizes = {"splits": 2, "min_count": 3} if is_tiny else {"text_length": 2000}
    options = {
        "test": TABLE_TESTS.split(),
        "null": ["texts", "gaps", "words"],
        "resamples": 200,
        **sizes,
    }
    return gb.calibrate(corpus("essays", is_tiny), device=device, quiet=True, **options).table


def scan(device: str, is_tiny: bool) -> pd.DataFrame:
    return gb.scan(genome(is_tiny), event="G+C", window=10_000, device=device, quiet=True).table


def distances(device: str, is_tiny: bool) -> pd.DataFrame:
    signal, longest = Measure("frequency", "G+C").signal(genome(is_tiny)), 30 if is_tiny else 10_000
    engine, lengths = Engine(device, quiet=True), np.arange(1, longest + 1)
    return pd.DataFrame(exact_distances(engine, [signal], lengths, np.float32).matrix[::499])


def windows(device: str, is_tiny: bool, **options: Any) -> pd.DataFrame:
    options |= {"event": "G+C", "max_window": 30 if is_tiny else 10_000}
    return gb.windows(genome(is_tiny), device=device, quiet=True, **options).table[["loss"]]


CALLS = {
    "a million permutations": Call(permutations, 1),
    "W-T distances of 250 Mb": Call(distances, 0.2, 1e-6),
    "compare": Call(compare),
    "compare, in strata": Call(partial(compare, within="batch")),
    "compare, max-t": Call(partial(compare, correction="max-t")),
    "compare, bootstrap": Call(partial(compare, test="bootstrap", resamples=9_999)),
    "compare, wilcoxon": Call(partial(compare, test="wilcoxon")),
    "compare, iat": Call(partial(compare, test="iat", resamples=999)),
    "compare, iat-weibull": Call(partial(compare, test="iat-weibull", resamples=999), error=0.03),
    "compare, 30,000 short texts": Call(partial(compare, kind="posts", resamples=9_999)),
    "burstiness": Call(burstiness),
    "scan of 250 Mb": Call(scan),
    "windows of 250 Mb": Call(windows),
    "windows, 1,000 positions": Call(partial(windows, positions=1000)),
    "calibrate, the thesis's Table 4.4": Call(calibrate, 10, 0.01),
}


def measure(name: str, device: Device, is_tiny: bool) -> Iterator[list[str]]:
    call, found = CALLS[name], []
    for each in Cpu(), device:
        work = partial(call.run, each.name.split()[0], is_tiny)
        first = timed(each, work)  # makes the data, and compiles
        found.append(timed(each, work) if first.seconds < LONG_SECONDS else first)
    on_cpu, own = found
    target = f"{call.target:g} s" + ", missed" * (own.seconds > call.target) if call.target else ""
    most = ", ".join(f"{kernel} {milliseconds(x)}" for kernel, x in own.kernels.most_common(2))
    beside = milliseconds(on_cpu.seconds), times(on_cpu.seconds / own.seconds)
    yield [
        name,
        milliseconds(own.seconds),
        target,
        *beside,
        milliseconds(own.kernels.total()),
        most,
    ]
    pd.testing.assert_frame_equal(own.result, on_cpu.result, rtol=1e-5, atol=call.error)
