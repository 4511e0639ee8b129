"""`calibrate`."""

import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from gpuburst.analyses.calibrate.cutting import choose_sizes, cut
from gpuburst.analyses.calibrate.result import Calibration, make_tables, pvalue_table
from gpuburst.analyses.calibrate.splits import NULLS, Null, Words
from gpuburst.analyses.calibrate.tallies import LEVELS
from gpuburst.analyses.calibrate.trials import SECONDS_PER_RESAMPLE, Trials
from gpuburst.analyses.result import strings
from gpuburst.analyses.texts.collection import Texts
from gpuburst.analyses.texts.loading import load_texts
from gpuburst.analyses.word_blocks import word_keys
from gpuburst.analyses.word_tests import TESTS, choose_tests
from gpuburst.analyses.word_tests.base import Sample
from gpuburst.analyses.word_tests.gaps import fit_weibull
from gpuburst.core.arrays import Array, as_list
from gpuburst.core.errors import GpuburstError, check_choice, check_seed, check_whole
from gpuburst.core.paths import PathLike, check_destination, refuse_overwriting
from gpuburst.core.wording import counted, listed, note
from gpuburst.engine.scheduler import Engine
from gpuburst.kernels.occurrences import Ragged, gaps_between

USUAL_TESTS = ["permutation", "bootstrap-normal", "welch", "wilcoxon", "chi2", "llr"]
MOST_SPLITS = 10**6
MOST_RESAMPLES = 10**8
MOST_KEPT_PVALUES = 2 * 10**8


def calibrate(
    source: Any,
    *,
    test: str | Callable[..., Any] | Sequence[str | Callable[..., Any]] | None = None,
    statistic: Callable[..., Any] | None = None,
    null: str | Sequence[str] = "texts",
    splits: int = 500,
    resamples: int = 999,
    n_texts: int | None = None,
    text_length: int | None = None,
    min_count: int | Sequence[int] = (20, 100),
    word: str | Sequence[str] | None = None,
    pvalues: PathLike | bool = False,
    force: bool = False,
    seed: int = 0,
    device: str = "auto",
    workers: int | None = None,
    scheduler: Any = None,
    checkpoint: Any = None,
    quiet: bool = False,
    **loading: Any,
) -> Calibration:
    """Find how each test behaves on this corpus when nothing differs (Lijffijt 2013, §4.5.1).

    The corpus is split many times into two groups that differ by chance alone. A valid test then
    gives p ≤ 0.05 for at most 5% of the words.

    >>> texts = [["whale"] * 50, ["the"] * 50] * 20
    >>> table = calibrate(texts, test=["permutation", "llr"], min_count=100).table
    >>> (table["false_positive_05"] > 0.05).tolist()
    [False, True]

    Args:
        source: What `gb.compare` takes.
        test: Names as in `gb.compare`, "all", or functions `f(a, b, axis)` that give p-values.
        statistic: A function `f(a, b, axis)` of the groups' frequencies, to be permuted.
        null: "texts", "gaps", "words", "lengths", several of them, or "all".
        splits: How many times the groups are made anew.
        resamples: For each split, in the tests that resample.
        n_texts: How many texts to draw. By default, about 800,000 tokens of them.
        text_length: Cut the texts to so many tokens, and leave out shorter ones.
        min_count: The table has rows for the words that reach each of these in the cut texts.
        word: Use only these words.
        pvalues: True keeps every p-value in the result's `pvalues`. A path also saves them there.
        force: Replace that file even if it is write-protected.
        loading: As in `gb.compare`.
    """
    tests = choose_tests(_expand(test, list(TESTS)) or USUAL_TESTS * (statistic is None), statistic)
    names = _expand(null, list(NULLS)) or ["texts"]
    for name in names:
        check_choice("--null", name, NULLS)
    floors = [check_whole("--min-count", each, 0) for each in as_list(min_count) or [1]]
    seed = check_seed(seed)
    trials = Trials(
        tests,
        check_whole("--splits", splits, 2, MOST_SPLITS),
        check_whole("--resamples", resamples, 1, MOST_RESAMPLES),
        keeps_p=bool(pvalues),
    )
    path = None
    if isinstance(pvalues, str | os.PathLike):
        path = check_destination(pvalues, Calibration.writers, force)
    engine = Engine(device, workers, quiet, scheduler, checkpoint)
    texts, _ = load_texts(source, quiet=quiet, **loading)
    if path:
        refuse_overwriting(path, texts.sources)
    if "gaps" in names:
        texts.need_positions("The null gaps")
    for name in (name for name, each in tests.items() if each.unit == "gap"):
        texts.need_positions(f"The {name} test")
    has_order = texts.load_tokens is not None
    n_texts, length = choose_sizes(texts.lengths, n_texts, text_length)
    texts = cut(texts, n_texts, length, seed)
    names = list(dict.fromkeys(names))
    nulls = [Null(name, n_texts, length, seed) for name in names]

    floors = [1] if as_list(word) else sorted(set(floors))
    chosen = _commonest_first(texts, as_list(word), floors[0])
    positions = texts.positions(chosen, np.arange(n_texts))
    reaching = {floor: n for floor in floors if (n := int((positions.sizes >= floor).sum()))}
    n_pvalues = len(nulls) * len(tests) * len(chosen) * trials.splits
    if trials.keeps_p and n_pvalues > MOST_KEPT_PVALUES:
        raise GpuburstError(
            f"--pvalues keeps up to {MOST_KEPT_PVALUES:,} p-values, and this study has "
            f"{n_pvalues:,}. Raise --min-count, or choose fewer tests, nulls or splits."
        )
    words = Words(positions, word_keys(texts.vocabulary.take(chosen), seed))
    study = {"null": names, "n_texts": n_texts, "text_length": length, "min_count": floors}
    study |= {"splits": trials.splits, "resamples": trials.resamples, "seed": seed}
    engine.identify("calibrate", input=positions, test=tests, pvalues=trials.keeps_p, **study)
    totals, undefined = trials.run(engine, nulls, words, list(reaching.values()))

    described = _describe(engine.here, texts, chosen, positions, has_order)
    table, by_word, histograms = make_tables(totals, names, list(tests), list(reaching), described)
    summary = [
        *texts.summary,
        f"Tested {counted(len(chosen), 'word')} in {trials.splits:,} splits, on {engine.name}.",
        *note("Count thresholds that no word reaches", floors[len(reaching) :]),
        *note("Tests that gave NaN, which counts as p = 1", undefined),
        *_out_of_reach(trials),
        *_findings(table),
    ]
    settings = {
        "input": texts.name,
        **{name: loading.get(name) for name in ("where", "segment", "ngram")},
        "test": list(tests),
        "word": word,
        **study,
        "device": engine.name,
    }
    raw = None
    if trials.keeps_p:
        raw = pvalue_table(totals.p, names, list(tests), described["word"])
    result = Calibration(table, settings, summary, texts.sources, by_word, histograms, raw)
    if path and raw is not None:
        result.save_table(raw, path, force)
        summary.append(f"Wrote {counted(n_pvalues, 'p-value')} to {path}.")
    return result


def _expand(wanted: Any, everything: list[str]) -> list[Any]:
    return [x for each in as_list(wanted) for x in (everything if each == "all" else [each])]


def _commonest_first(texts: Texts, named: list[str], min_count: int) -> Array:
    try:
        words = texts.choose_words(named, min_count)
    except GpuburstError as error:
        sizes = f"{len(texts.lengths):,} texts cut to {counted(texts.lengths[0], 'token')}"
        remedy = "--n-texts and --text-length set that"
        raise GpuburstError(f"{error} Words are counted in {sizes}; {remedy}.") from None
    return words[np.argsort(-texts.counts[words].sum(axis=1), kind="stable")]


def _describe(
    engine: Engine, texts: Texts, words: Array, positions: Ragged, has_order: bool
) -> pd.DataFrame:
    """Each word's frequency, dispersion and burstiness in the cut texts."""
    gaps = gaps_between(positions, int(texts.lengths.sum()))
    columns = {
        "word": strings(texts.vocabulary, words),
        "count": positions.sizes,
        "dp_norm": Sample.ungrouped(engine, texts, words).dp_norm,
        "beta": fit_weibull(engine, gaps)[0] if has_order else np.nan,
    }
    return pd.DataFrame(columns)


def _out_of_reach(trials: Trials) -> list[str]:
    """A rate of 0 says nothing of a test whose p-values cannot be so small."""
    names = [name for name in trials.tests if name in (*SECONDS_PER_RESAMPLE, "statistic")]
    levels = [level for level in LEVELS.values() if level * (1 + trials.resamples) < 1]
    if not (names and levels):
        return []
    return [
        f"With {counted(trials.resamples, 'resample')}, p cannot reach {max(levels)} in "
        f"{listed(names, 99)}. Raise --resamples to test that level."
    ]


def _findings(table: pd.DataFrame) -> list[str]:
    """For each null, the tests that pass a level by more than chance explains."""
    is_over = np.zeros(len(table), bool)
    for name, level in LEVELS.items():
        rate, error = (table[f"false_positive_{name}{end}"].to_numpy() for end in ("", "_se"))
        is_over |= rate - 3 * error > level
    nulls, tests = (np.array(table[name].unique()) for name in ("null", "test"))
    failing = is_over.reshape(len(nulls), len(tests), -1).sum(axis=-1) > 0
    return [
        f"{heading} false positives under {null}: {listed(own.tolist(), 99)}."
        for null, fails in zip(nulls, failing, strict=True)
        for heading, own in (("Too many", tests[fails]), ("No clear excess of", tests[~fails]))
        if len(own)
    ]
