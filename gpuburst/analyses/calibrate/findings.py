"""The sentences that say which tests hold."""

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from gpuburst.analyses.calibrate.tallies import LEVELS
from gpuburst.analyses.calibrate.trials import SECONDS_PER_RESAMPLE
from gpuburst.analyses.word_tests.base import WordTest
from gpuburst.core.wording import counted, listed

BEYOND_CHANCE = 0.00135  # the tail past three standard errors


def out_of_reach(tests: dict[str, WordTest], resamples: int | None) -> list[str]:
    """A rate of 0 says nothing of a test whose p-values cannot be so small."""
    lines: dict[float, list[str]] = {}
    for name in (name for name in tests if name in (*SECONDS_PER_RESAMPLE, "statistic")):
        floor = tests[name].tails / (1 + resamples) if resamples else 0
        if levels := [level for level in LEVELS.values() if level < floor]:
            lines.setdefault(max(levels), []).append(name)
    return [
        f"With {counted(resamples or 0, 'resample')}, p cannot reach {level} in "
        f"{listed(names, 99)}. Raise --resamples to test that level."
        for level, names in lines.items()
    ]


def placebo_findings(table: pd.DataFrame, splits: int) -> list[str]:
    return [
        f"{row.test} finds significant words in {round(row.any_found * splits):,} of {splits:,} "
        f"placebos, where none differs. The median placebo has {row.median_found:,g}."
        for row in table.drop_duplicates("test").itertuples()
    ]


def verdicts(table: pd.DataFrame, splits: int, alpha: float | None) -> list[str]:
    """For each null, the tests that pass a level by more than chance explains.

    `alpha` is the share of placebos that a correction lets have a significant word.
    """
    is_over = np.zeros(len(table), bool)
    for name, level in LEVELS.items():
        rate, error = (table[f"false_positive_{name}{end}"].to_numpy() for end in ("", "_se"))
        is_over |= rate - 3 * error > level
    if alpha:
        failures = np.rint(table["any_found"].to_numpy() * splits)
        is_over |= bdtrc(failures - 1, splits, alpha) < BEYOND_CHANCE
    nulls, tests = (np.array(table[name].unique()) for name in ("null", "test"))
    failing = is_over.reshape(len(nulls), len(tests), -1).sum(axis=-1) > 0
    return [
        f"{heading} false positives under {null}: {listed(own.tolist(), 99)}."
        for null, fails in zip(nulls, failing, strict=True)
        for heading, own in (("Too many", tests[fails]), ("No clear excess of", tests[~fails]))
        if len(own)
    ]
