"""How bursty and how dispersed each word is."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from gpuburst.analyses.result import Result, strings
from gpuburst.analyses.texts.collection import Texts
from gpuburst.analyses.texts.loading import load_texts
from gpuburst.analyses.word_blocks import Work, by_blocks, word_keys
from gpuburst.analyses.word_tests.base import Sample
from gpuburst.analyses.word_tests.gaps import fit_weibull
from gpuburst.core.arrays import Array, as_list
from gpuburst.core.errors import GpuburstError, check_probability, check_seed, check_whole
from gpuburst.core.wording import counted, note
from gpuburst.engine.scheduler import Engine
from gpuburst.kernels.compiler import Device
from gpuburst.kernels.occurrences import Ragged, gaps_between, stretch_thresholds
from gpuburst.kernels.weibull import drawn_counts
from gpuburst.output.plots.words import burstiness_by_frequency

DRAWS_IN_TAIL = 100
SMALLEST_ALPHA = 1e-5


class Burstiness(Result):
    """One row for each word, commonest first."""

    @property
    def glance(self) -> tuple[str, ...]:  # type: ignore[override]
        thresholds = [name for name in self.table if name.startswith("threshold")]
        return ("word", "count", "texts", "beta", "dp_norm", *thresholds) if thresholds else ()

    def plot(self, ax: Any = None) -> Any:
        return burstiness_by_frequency(self.table, ax)


def burstiness(
    source: Any,
    *,
    word: str | Sequence[str] | None = None,
    min_count: int = 5,
    threshold_length: int | None = None,
    alpha: float = 0.01,
    seed: int = 0,
    device: str = "auto",
    workers: int | None = None,
    scheduler: Any = None,
    checkpoint: Any = None,
    quiet: bool = False,
    **loading: Any,
) -> Burstiness:
    """The Weibull shape β of each word's gaps (Lijffijt 2013, §2.2), and its dispersion over texts.

    β is 1 for a word that falls at random, and lower the burstier it is.

    >>> tokens = ["and" if i in (14, 43, 52, 91) else "x" for i in range(106)]
    >>> print(burstiness([tokens], word="and").table.loc[0, "beta"].round(4))
    2.7525

    Args:
        word: Describe only these words, and not all that occur `min_count` times.
        threshold_length: Add the smallest count that a text so long reaches with a chance of at
            most `alpha`, under three models.
        loading: As in `gb.compare`.
    """
    min_count, seed = check_whole("--min-count", min_count, 0), check_seed(seed)
    if check_probability("--alpha", alpha) < SMALLEST_ALPHA:
        raise GpuburstError(f"--alpha must be at least {SMALLEST_ALPHA:g} for the thresholds.")
    engine = Engine(device, workers, quiet, scheduler, checkpoint)
    texts, _ = load_texts(source, quiet=quiet, **loading)
    if threshold_length is not None:
        threshold_length = check_whole("--threshold-length", threshold_length, 1, 10**8)
        texts.need_positions("--threshold-length")
    empty = note("Left out as empty", texts.names.filter(texts.lengths == 0))
    texts = texts.subset(texts.lengths > 0).noting(empty)
    words, lengths = texts.choose_words(as_list(word), min_count), texts.lengths
    thresholds = {"threshold_length": threshold_length, "alpha": alpha, "seed": seed}
    engine.identify("burstiness", input=texts, words=words, **thresholds)
    sample = Sample.ungrouped(engine, texts, words)
    found = sample.moments

    summary = [*texts.summary, f"Described {counted(len(words), 'word')}, on {engine.name}."]
    if texts.load_tokens:
        texts.need_positions("Burstiness")
        positions = texts.positions(words, np.arange(len(lengths)))
        fits = fit_weibull(engine, gaps_between(positions, int(lengths.sum())))
        summary += note(
            "No β, with one occurrence or equal gaps",
            texts.vocabulary.take(words[np.isnan(fits[0])]),
        )
    else:
        fits = np.full((2, len(words)), np.nan)
        summary.append(
            "A count matrix holds no positions, so there is no β. Give the texts for it."
        )
    if len(lengths) == 1:
        summary.append("Dispersion needs several texts. --segment N cuts this one into pieces.")
    with np.errstate(invalid="ignore", divide="ignore"):
        variation = np.sqrt(found.squares[0] / (len(lengths) * (len(lengths) - 1))) / found.means[0]
    columns = {
        "count": found.counts[0],
        "texts": found.texts[0],
        "beta": fits[0],
        "scale": fits[1],
        "dp": found.dp,
        "dp_norm": sample.dp_norm,
        "juilland_d": np.maximum(1 - variation, 0) + (0 if len(lengths) > 1 else np.nan),
    }
    if threshold_length:
        columns |= {
            "threshold_binomial": _binomial(
                found.counts[0] / lengths.sum(), threshold_length, alpha
            ),
            "threshold_weibull": _weibull(
                engine, texts, words, fits, threshold_length, alpha, seed
            ),
            "threshold_stretches": _stretches(engine, texts, positions, threshold_length, alpha),
        }
        summary.append(f"Thresholds are for {threshold_length:,} tokens, at a level of {alpha:g}.")
        if lengths.max() < threshold_length:
            summary.append("No text is that long, so there is no threshold from stretches.")
    order = np.argsort(-found.counts[0], kind="stable")
    table = pd.DataFrame(
        {"word": strings(texts.vocabulary, words[order])}
        | {n: c[order] for n, c in columns.items()}
    )
    settings = {
        "input": texts.name,
        **{name: loading.get(name) for name in ("where", "segment", "ngram")},
        "word": word,
        "min_count": min_count,
        **thresholds,
        "device": engine.name,
    }
    return Burstiness(table, settings, summary, texts.sources)


def _binomial(rates: Array, length: int, alpha: float) -> Any:
    from scipy.stats import binom  # slow to import

    distinct, inverse = np.unique(rates, return_inverse=True)
    return pd.array(binom.isf(alpha, length, distinct)[inverse] + 1, "Int64")


def _weibull(
    engine: Engine, texts: Texts, words: Array, fits: Array, length: int, alpha: float, seed: int
) -> Any:
    draws, rows = math.ceil(DRAWS_IN_TAIL / alpha), np.flatnonzero(np.isfinite(fits[0]))
    keys, rank = (
        word_keys(texts.vocabulary.take(words[rows]), seed),
        draws - 1 - int(alpha * draws + 1e-9),
    )

    def task(device: Device, block: slice) -> Array:
        counts = drawn_counts(device, fits[:, rows[block]], length, keys[block], draws)
        return device.get(device.xp.partition(counts, rank, axis=1)[:, rank]) + 1

    thresholds = np.full(len(words), np.nan)
    if len(rows):
        work = Work("Drawing texts", np.full(len(rows), draws // 2), 3e-8)
        thresholds[rows] = by_blocks(engine, work, task)
    return pd.array(thresholds, "Int64")


def _stretches(engine: Engine, texts: Texts, positions: Ragged, length: int, alpha: float) -> Any:
    rows = np.arange(len(positions.sizes))
    if texts.lengths.max() < length:
        return pd.array([None] * len(rows), "Int64")

    offsets = texts.offsets

    def task(device: Device, block: slice) -> Array:
        return stretch_thresholds(positions.select(rows[block]), offsets, length, alpha)

    return pd.array(by_blocks(engine, Work("Sliding", positions.sizes, 2e-8), task), "Int64")
