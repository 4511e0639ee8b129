"""`windows` beside the thesis's method: a sampled W-T matrix, its Gram matrix, and FasterPAM."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import kmedoids
import numba
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import gpuburst as gb
from benchmarks import inputs
from benchmarks.timing import Row, best_time, command
from gpuburst.engine.devices import usable_cpus

LONGEST, K, POSITIONS = 10_000, 5, 1000
BASELINE = "NumPy's Gram matrix of {:,} positions, then FasterPAM"


def _means(windows: np.ndarray) -> np.ndarray:
    return np.cumsum(windows, axis=1, dtype=float) / np.arange(1, windows.shape[1] + 1)


@numba.njit(cache=True)
def _hapaxes(windows: np.ndarray) -> np.ndarray:
    ratios, counts = np.empty(windows.shape), np.zeros(windows.max() + 1, np.int32)
    for row, window in enumerate(windows):
        hapaxes = 0
        for size, word in enumerate(window):
            counts[word] += 1
            hapaxes += (counts[word] == 1) - (counts[word] == 2)
            ratios[row, size] = hapaxes / (size + 1)
        counts[window] = 0
    return ratios


def _starts(stretches: np.ndarray, positions: int) -> np.ndarray:
    """The same sample as gpuburst's with seed 0, so that losses compare."""
    counts = np.maximum(stretches[:, 1] - stretches[:, 0] - LONGEST + 1, 0)
    ranks = np.sort(np.random.default_rng(0).integers(counts.sum(), size=positions))
    stretch = np.cumsum(counts).searchsorted(ranks, "right")
    return stretches[stretch, 0] + ranks - (np.cumsum(counts) - counts)[stretch]


def baseline(
    values: np.ndarray, stretches: np.ndarray, positions: int, statistic: Callable = _means
) -> tuple[np.ndarray, float]:
    """The chosen lengths, and their loss on the sample."""
    traces = statistic(sliding_window_view(values, LONGEST)[_starts(stretches, positions)])
    traces -= traces.mean(axis=1, keepdims=True)
    traces /= np.sqrt(positions)
    distances = traces.T @ traces
    norms = distances.diagonal().copy()
    distances *= -2
    distances += norms
    distances += norms[:, None]
    found = kmedoids.fasterpam(distances, K, random_state=0, n_cpu=usable_cpus())
    return np.sort(found.medoids) + 1, found.loss


def _choose(source: Any, device: str, **options: Any) -> Any:
    with warnings.catch_warnings(action="ignore"):
        return gb.windows(source, max_window=LONGEST, k=K, device=device, quiet=True, **options)


def _check_loss(result: Any, theirs: float) -> None:
    assert result.table["loss"].iloc[0] <= theirs * (1 + 1e-6), (result.table, theirs)


def _exact_loss(values: np.ndarray, stretches: np.ndarray, chosen: np.ndarray) -> float:
    """What a choice loses over all positions."""
    gapped = np.concatenate([np.append(values[slice(*each)], np.nan) for each in stretches])
    return gb.wt_distances(gapped, LONGEST)[chosen - 1].min(axis=0).sum()


def windows_chromosome(device: str) -> Iterator[Row]:
    genome = gb.open(inputs.chromosome())
    values = genome.indicator("G+C").compute()
    their_seconds, (chosen, loss) = best_time(
        partial(baseline, values, genome.stretches, POSITIONS)
    )
    cases = (
        ("all", None, _exact_loss(values, genome.stretches, chosen), 2),
        (f"{POSITIONS:,}", POSITIONS, loss, 10),
    )
    for name, positions, their_loss, target in cases:
        ours = partial(_choose, genome, device, event="G+C", positions=positions)
        seconds, result = best_time(ours)
        _check_loss(result, their_loss)
        work = f"`windows`, lengths 1–{LONGEST:,}, {name} positions of a chromosome"
        yield Row(work, seconds, BASELINE.format(POSITIONS), their_seconds, target)


def windows_genomes(device: str) -> Iterator[Row]:
    """The baseline's time does not depend on the genome, so one is timed and the rest scaled."""
    if inputs.REAL:
        files = sorted((inputs.REAL / "genomes/bacteria").iterdir())
        draft = inputs.REAL / "genomes/draft_contigs.fasta.gz"
    else:
        files = [inputs.generated_fasta(1_600_000 + 250_000 * i) for i in range(12)]
        draft = inputs.generated_fasta(3_000_000, 100)
    cases = {"twelve bacterial genomes": files, "a draft assembly": [draft]}
    for name, paths in cases.items():
        genomes = [gb.open(path) for path in paths]
        values, stretches = genomes[0].indicator("G+C").compute(), genomes[0].stretches
        their_seconds, (chosen, _) = best_time(partial(baseline, values, stretches, POSITIONS))
        seconds, result = best_time(partial(_choose, genomes, device, event="G+C"))
        _check_loss(result, _exact_loss(values, stretches, chosen))
        theirs = BASELINE.format(POSITIONS), their_seconds * len(genomes)
        yield Row(f"`windows`, all positions of {name}", seconds, *theirs, 2)


def windows_hapax(device: str) -> Iterator[Row]:
    folder = inputs.REAL / "austen" if inputs.REAL else inputs.generated_corpus(2, 120_000)
    novel = gb.open(max(folder.glob("*.txt"), key=lambda path: path.stat().st_size))
    tokens, positions = novel.array("tokens").read(), 10_000
    theirs = partial(baseline, tokens, novel.stretches, positions, _hapaxes)
    their_seconds, (_, loss) = best_time(theirs, 0, fewest=1)
    seconds, result = best_time(partial(_choose, novel, device, statistic="hapax"))
    _check_loss(result, loss)
    yield Row(
        "`windows`, `hapax` in a novel", seconds, BASELINE.format(positions), their_seconds, 2
    )


def windows_series(device: str) -> Iterator[Row]:
    if inputs.REAL:
        series = gb.open(inputs.REAL / "sensor/ecg_mitbih208.npz")
        values = series.read(0, series.length)
    else:
        values = np.random.default_rng(0).normal(size=108_000) + np.sin(np.arange(108_000) / 50)
    stretches = np.array([[0, len(values)]])
    their_seconds, (chosen, _) = best_time(partial(baseline, values, stretches, POSITIONS))
    seconds, result = best_time(partial(_choose, values, device))
    _check_loss(result, _exact_loss(values, stretches, chosen))
    work = "`windows`, all positions of an ECG"
    yield Row(work, seconds, BASELINE.format(POSITIONS), their_seconds, 2)


def windows_grid(device: str) -> Iterator[Row]:
    options = {"event": "G+C", "max_window": 10**6, "grid": 200, "device": device, "quiet": True}
    seconds, _ = best_time(partial(gb.windows, inputs.chromosome(), **options))
    yield Row("`windows`, 200 lengths up to a million, all positions of a chromosome", seconds)


def windows_command(device: str) -> Iterator[Row]:
    options = "--event", "G+C", "--max-window", LONGEST, "--device", device
    seconds, _ = best_time(partial(command, "windows", inputs.chromosome_file(), *options))
    yield Row("`gpuburst windows` from FASTA, all positions of a chromosome", seconds)


BENCHMARKS = (
    windows_chromosome,
    windows_genomes,
    windows_hapax,
    windows_series,
    windows_grid,
    windows_command,
)
