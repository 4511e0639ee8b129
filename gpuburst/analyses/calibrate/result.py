"""The result of `calibrate`, and its tables."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from gpuburst.analyses.calibrate.trials import LEVELS, Run
from gpuburst.analyses.result import Result
from gpuburst.core.arrays import Array
from gpuburst.kernels.pvalues import BINS
from gpuburst.output.plots import calibration
from gpuburst.stats import uniformity

UNIFORMITY_LEVEL = 0.01
KEYS = ["null", "test", "min_count"]

Tallies = dict[str, list[Run]]  # for each null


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

    glance = (*KEYS, "words", "rejected", "anticonservative", "false_positive_05")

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
    tallies: Tallies, tests: list[str], words: pd.DataFrame, floors: dict[int, int]
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The table, its words and its histograms. `floors` says how many words reach each count."""
    rows, by_word, histograms = [], [], []
    for null, runs in tallies.items():
        for index, test in enumerate(tests):
            for min_count, n_words in floors.items():
                own = [found[index] for block, found in runs if block.stop <= n_words]
                by_split = np.sum([tally.by_split for tally in own], axis=0) / n_words
                splits, key = (
                    by_split.shape[1],
                    dict(zip(KEYS, (null, test, min_count), strict=True)),
                )
                distances = np.hstack([tally.distances for tally in own])
                level = UNIFORMITY_LEVEL / (n_words * len(tests))
                is_far = distances >= uniformity.critical_distances(splits, level)[:, None]
                verdicts = {"rejected": is_far[0], "anticonservative": is_far[1]}
                rows.append(
                    key
                    | {"words": n_words}
                    | {name: flags.mean() for name, flags in verdicts.items()}
                    | _by_level(by_split.mean(axis=1))
                    | _by_level(by_split.std(axis=1, ddof=1) / np.sqrt(splits), "_se")
                )
                rates = np.hstack([tally.by_word for tally in own]) / splits
                measures = {"ks": distances[0], "ks_anticonservative": distances[1]} | verdicts
                by_word.append(
                    pd.DataFrame(key | dict(words[:n_words]) | measures | _by_level(rates))
                )
                histograms.append(sum(tally.histogram for tally in own))
    table = pd.DataFrame(rows)
    ends = np.arange(1, BINS + 1) / BINS
    counted = pd.DataFrame(np.array(histograms), pd.MultiIndex.from_frame(table[KEYS]), ends)
    return table, pd.concat(by_word, ignore_index=True), counted


def _by_level(values: Array, ending: str = "") -> dict[str, Any]:
    return {f"false_positive_{name}{ending}": x for name, x in zip(LEVELS, values, strict=True)}


def pvalue_table(tallies: Tallies, tests: list[str], words: pd.Series, splits: int) -> pd.DataFrame:
    p = np.empty((len(tallies), len(tests), len(words), splits))
    for own, runs in zip(p, tallies.values(), strict=True):
        for block, found in runs:
            own[:, block.start : block.stop] = [tally.p for tally in found]
    axes = {"null": list(tallies), "test": tests, "word": words, "split": range(splits)}
    codes = pd.MultiIndex.from_product([range(size) for size in p.shape]).codes
    columns = {
        name: pd.Categorical.from_codes(own, labels) if name != "split" else own.astype(np.int32)
        for (name, labels), own in zip(axes.items(), codes, strict=True)
    }
    return pd.DataFrame(columns | {"p": p.ravel()}, copy=False)
