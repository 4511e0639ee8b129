"""The result of `calibrate`, and its tables."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from gpuburst.analyses.calibrate.tallies import LEVELS, Totals
from gpuburst.analyses.result import Result
from gpuburst.core.arrays import Array
from gpuburst.kernels.pvalues import BINS
from gpuburst.output.plots import calibration
from gpuburst.stats import uniformity

UNIFORMITY_LEVEL = 0.01
VERDICTS = ["rejected", "anticonservative"]
KEYS = ["null", "test", "min_count"]


@dataclass(repr=False, eq=False)
class Calibration(Result):
    """One row for each null, test and count threshold.

    Attributes:
        words: The words behind each of those rows, with their distances from uniformity.
        histograms: For each of those rows, how many p-values lie in each thousandth of 0 to 1.
        pvalues: One row for each null, test, word and split, if they were asked for.
    """

    words: pd.DataFrame
    histograms: pd.DataFrame
    pvalues: pd.DataFrame | None

    @property
    def glance(self) -> tuple[str, ...]:  # type: ignore[override]
        own = ["any_found", "median_found"] if "any_found" in self.table else VERDICTS
        return *KEYS, "words", *own, "false_positive_05"

    def plot(self, ax: Any = None) -> Any:
        """For each null and test, the p-values and the rejected words.

        On axes of your own, the false-positive rate at each level.
        """
        if ax is not None:
            return calibration.false_positives(self.histograms, ax)
        return calibration.overview(self.histograms, self.words)

    def gallery(self) -> dict[str, Callable[[], Any]]:
        return {
            "Each test's p-values, and the words for which they are not uniform.": self.plot,
            "False positives at each level. A valid test stays on or under the diagonal.": partial(
                calibration.false_positives, self.histograms, None
            ),
        }


def make_tables(
    totals: Totals, nulls: list[str], tests: list[str], floors: list[int], words: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The table, its words and its histograms. `totals.stops` words reach each of `floors`."""
    index = pd.MultiIndex.from_product([nulls, tests, floors], names=KEYS)
    table, splits = index.to_frame(index=False), totals.by_split.shape[-1]
    sizes = np.tile(totals.stops, len(nulls) * len(tests))

    row = np.repeat(np.arange(len(table)), sizes)
    word = np.concatenate([np.arange(size) for size in sizes])
    distances, by_word = (
        each.reshape(-1, *each.shape[2:])[row // len(floors), :, word].T
        for each in (totals.distances, totals.by_word)
    )
    levels = UNIFORMITY_LEVEL / (sizes * len(tests))
    critical = np.array([uniformity.critical_distances(splits, level) for level in levels])
    verdicts = dict(zip(VERDICTS, distances >= critical[row].T, strict=True))
    described = {name: table[name].array.take(row) for name in KEYS}
    described |= {name: words[name].array.take(word) for name in words}
    described |= {"ks": distances[0], "ks_anticonservative": distances[1]} | verdicts

    by_split = totals.by_split.reshape(len(table), len(LEVELS), splits)
    table = table.assign(
        words=sizes,
        **{name: np.bincount(row, flags) / sizes for name, flags in verdicts.items()},
        **_by_level(by_split.mean(axis=-1).T / sizes),
        **_by_level(by_split.std(axis=-1, ddof=1).T / np.sqrt(splits) / sizes, "_se"),
    )
    ends = np.arange(1, BINS + 1) / BINS
    histograms = pd.DataFrame(totals.histograms.reshape(-1, BINS), index, ends)
    return table, pd.DataFrame(described | _by_level(by_word / splits), copy=False), histograms


def _by_level(values: Array, ending: str = "") -> dict[str, Any]:
    return {f"false_positive_{name}{ending}": x for name, x in zip(LEVELS, values, strict=True)}


def pvalue_table(p: Array, nulls: list[str], tests: list[str], words: pd.Series) -> pd.DataFrame:
    axes = {"null": nulls, "test": tests, "word": words, "split": range(p.shape[-1])}
    codes = pd.MultiIndex.from_product([range(size) for size in p.shape]).codes
    columns = {
        name: pd.Categorical.from_codes(own, labels) if name != "split" else own.astype(np.int32)
        for (name, labels), own in zip(axes.items(), codes, strict=True)
    }
    return pd.DataFrame(columns | {"p": p.ravel()}, copy=False)
