"""What the two kinds of calibration share: their words, and the form of their outcome."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from gpuburst.analyses.calibrate.tallies import Totals
from gpuburst.analyses.result import strings
from gpuburst.analyses.texts.collection import Texts
from gpuburst.analyses.word_tests.base import Sample, WordTest
from gpuburst.analyses.word_tests.gaps import fit_weibull
from gpuburst.core.arrays import Array
from gpuburst.core.errors import GpuburstError
from gpuburst.engine.scheduler import Engine
from gpuburst.kernels.occurrences import Ragged, gaps_between

MOST_KEPT_PVALUES = 2 * 10**8


@dataclass(frozen=True)
class Request:
    tests: dict[str, WordTest]
    named: list[str]
    floors: list[int]  # ascending
    splits: int
    seed: int
    keeps_p: bool

    def words(self, texts: Texts) -> tuple[Array, dict[int, int]]:
        """The commonest first, and how many reach each floor that any does."""
        words = texts.choose_words(self.named, self.floors[0])
        words = words[np.argsort(-texts.totals[words], kind="stable")]
        reaching = {floor: int((texts.totals[words] >= floor).sum()) for floor in self.floors}
        return words, {floor: n_words for floor, n_words in reaching.items() if n_words}

    def check_room(self, option: str, n_words: int, n_nulls: int = 1) -> None:
        if (total := n_nulls * len(self.tests) * n_words * self.splits) > MOST_KEPT_PVALUES:
            raise GpuburstError(
                f"{option} keeps up to {MOST_KEPT_PVALUES:,} p-values, and this study has "
                f"{total:,}. Raise --min-count, or choose fewer tests, nulls or splits."
            )


@dataclass(frozen=True)
class Study:
    nulls: list[str]
    floors: list[int]  # those that a word reaches
    words: pd.DataFrame
    totals: Totals
    undefined: list[str]  # the tests that gave NaN
    settings: dict[str, Any]
    summary: list[str]
    columns: dict[str, Array] = field(default_factory=dict)  # further ones of the table


def describe(engine: Engine, texts: Texts, words: Array, positions: Ragged | None) -> pd.DataFrame:
    """Each word's frequency, dispersion and, given its positions, burstiness."""
    gaps = positions and gaps_between(positions, int(texts.lengths.sum()))
    columns = {
        "word": strings(texts.vocabulary, words),
        "count": texts.totals[words].astype(np.int64),
        "dp_norm": Sample.ungrouped(engine, texts, words).dp_norm,
        "beta": fit_weibull(engine, gaps)[0] if gaps else np.nan,
    }
    return pd.DataFrame(columns)
