"""Every verb and primitive on a GPU against the CPU. tests/test_gpu.py runs these checks too.

Each gives its results on the device that it is given. Those of `STREAMED` have more data than
`SMALL_MEMORY`, the size of the emulated device.
"""

from collections.abc import Callable
from functools import partial
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd

import gpuburst as gb
from benchmarks import inputs
from gpuburst.analyses.word_tests import TESTS
from gpuburst.engine import devices

SMALL_MEMORY = 8 << 20
EXACT_TESTS = [name for name in TESTS if name != "iat-weibull"]


def _texts(n_texts: int = 8, length: int = 60, n_words: int = 40) -> list[list[str]]:
    numbers = np.random.default_rng(0).zipf(1.6, (n_texts, length)) % n_words
    return np.array([f"w{n}" for n in range(n_words)], object)[numbers].tolist()


def _flags(length: int) -> np.ndarray:
    random = np.random.default_rng(0)
    return random.random(length) < np.repeat(random.beta(3, 3, length // 1000), 1000)


def _table(result: Any, device: str) -> pd.DataFrame:
    assert result.settings["device"].startswith(device)
    return result.table


def adaptive(device: str, lengths: list[int]) -> pd.DataFrame:
    counts = np.random.default_rng(0).poisson(np.geomspace(0.1, 9, 12), (24, 12))
    counts[:12, 0] += 9
    options = {"vocabulary": list("abcdefghijkl"), "lengths": lengths, "min_count": 1}
    table = _table(gb.compare(counts, by=[1] * 12 + [2] * 12, device=device, **options), device)
    assert table["resamples"].max() > 9_999
    return table


def compare(device: str, **options: Any) -> pd.DataFrame:
    options |= {"by": list("aaabbbbb"), "resamples": 300, "min_count": 1, "alpha": 0.9}
    return _table(gb.compare(_texts(), device=device, **options), device)


def designed(device: str, **options: Any) -> pd.DataFrame:
    """In units, pairs and strata. The last column is the overall test."""
    metadata = pd.DataFrame({"author": np.arange(24) // 2, "year": np.arange(24) % 5})
    options |= {"by": ["a"] * 11 + ["b"] * 13, "resamples": 300, "min_count": 1, "alpha": 0.9}
    result = gb.compare(_texts(24), metadata=metadata, device=device, **options)
    return _table(result, device).assign(overall=result.settings["overall_p"])


def placebos(device: str) -> pd.DataFrame:
    options = {"by": list("ab") * 4, "splits": 3, "resamples": 40, "pvalues": True}
    return gb.calibrate(_texts(), device=device, **options).pvalues


def weibull_p(device: str) -> pd.DataFrame:
    return compare(device, test="iat-weibull").set_index("word").sort_index()[["p"]]


def burstiness(device: str, **options: Any) -> pd.DataFrame:
    return _table(gb.burstiness(_texts(), device=device, **options), device)


def thresholds(device: str) -> pd.DataFrame:
    return burstiness(device, threshold_length=30, alpha=0.2).filter(like="threshold")


def calibrate(device: str) -> pd.DataFrame:
    options = {"null": "all", "word": ["w2", "w9"], "splits": 3, "resamples": 40, "pvalues": True}
    return gb.calibrate(_texts(12, 200), test=EXACT_TESTS, device=device, **options).pvalues


def scan(device: str, **options: Any) -> pd.DataFrame:
    table = _table(gb.scan(_flags(400_000), device=device, **options), device)
    assert len(table) > 20
    return table


def track(device: str) -> pd.DataFrame:
    path = inputs.SCRATCH / f"{device[:3]}.bedgraph"
    gb.scan(inputs.generated_fasta(90_000, 3), event="CpG", window=500, track=path, device=device)
    return pd.read_table(path, header=None)


def windows(device: str, **options: Any) -> pd.DataFrame:
    walks = list(np.random.default_rng(0).integers(-1, 2, (2, 300)).cumsum(axis=1) % 9.0)
    return _table(gb.windows(walks, max_window=30, k=3, device=device, **options), device)


def primitive(device: str, function: Callable[..., Any], values: Any, *args: Any) -> pd.DataFrame:
    """It must return an array on the device that holds its input."""
    with (holder := (devices.choose_gpus(device) or [devices.Cpu()])[0]):
        found = function(holder.put(values), *args)
        assert devices.device_of(found).name == holder.name
        return pd.DataFrame(holder.get(found))


def many_counts(device: str) -> pd.DataFrame:
    counts = np.random.default_rng(0).poisson(3, (3000, 400))
    options = {"vocabulary": list(map(str, range(400))), "test": ["permutation", "wilcoxon"]}
    labels = np.arange(len(counts)) % 2
    return gb.compare(counts, by=labels, resamples=30, device=device, **options).table


def many_gaps(device: str) -> pd.DataFrame:
    texts = np.random.default_rng(0).integers(40, size=(4, 300_000)).astype(str).tolist()
    shuffled = gb.compare(texts, by=list("aabb"), test="iat", resamples=9, device=device).table
    return shuffled.merge(gb.burstiness(texts, device=device).table, on="word")


def many_splits(device: str) -> pd.DataFrame:
    options = {"null": "words", "test": "iat", "splits": 64, "resamples": 9, "pvalues": True}
    return gb.calibrate(_texts(20, 700, 20), device=device, **options).pvalues


def long_scan(device: str) -> pd.DataFrame:
    return gb.scan(np.tile(_flags(10**6), 70), window=5000, device=device).table


def long_series(device: str, **options: Any) -> pd.DataFrame:
    series = np.random.default_rng(0).normal(size=1_500_000).cumsum()
    return gb.windows(series, max_window=40, k=3, device=device, **options).table


_VALUES = np.random.default_rng(0).random((3, 90))
STREAMED = {
    "compare, streamed": many_counts,
    "gaps and burstiness, streamed": many_gaps,
    "calibrate, streamed": many_splits,
    "scan, streamed": long_scan,
    "windows, streamed": long_series,
    "windows, sampled and streamed": partial(long_series, positions=30_000),
}
VERBS: dict[str, Callable[[str], pd.DataFrame]] = {
    "compare, adaptive": partial(adaptive, lengths=[900] * 24),
    "compare, unequal lengths": partial(adaptive, lengths=[300] * 12 + [900] * 12),
    "compare, every test": partial(compare, test=EXACT_TESTS),
    "compare, max-t": partial(compare, correction="max-t"),
    "compare, units": partial(designed, unit="author"),
    "compare, strata": partial(designed, within="year:2", correction="max-t"),
    "compare, own statistic": partial(compare, statistic=lambda a, b, axis: a.max(axis)),
    "compare, iat-weibull": weibull_p,
    "burstiness": burstiness,
    "burstiness, thresholds": thresholds,
    "calibrate": calibrate,
    "calibrate, placebos": placebos,
    "scan": partial(scan, window=[30, 5000]),
    "scan, hochberg": partial(scan, window=300, step=7, method="hochberg"),
    "scan, track": track,
    "windows": windows,
    "windows, grid": partial(windows, grid=8),
    "windows, hapax": partial(windows, statistic="hapax", positions=50),
    "window_counts": lambda device: primitive(device, gb.window_counts, _flags(9000), 70),
    "resample": lambda device: primitive(device, gb.resample, _VALUES, np.arange(90) < 40),
    "wt_matrix": lambda device: primitive(device, gb.wt_matrix, _VALUES[0], 9),
    "wt_distances": lambda device: primitive(device, gb.wt_distances, _flags(1000), 9),
    **STREAMED,
}
# Weibull draws use floats, which the devices may round differently.
ERRORS = {"compare, iat-weibull": 0.01, "burstiness, thresholds": 1}


def check(name: str, device: str) -> None:
    with mock.patch.object(devices, "MOST_GPU_BYTES", SMALL_MEMORY // 4):
        found, expected = VERBS[name](device), VERBS[name]("cpu")
    assert len(expected)
    error = ERRORS.get(name, 1e-12)
    pd.testing.assert_frame_equal(found, expected, check_exact=False, rtol=1e-6, atol=error)
