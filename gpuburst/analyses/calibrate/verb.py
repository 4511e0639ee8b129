"""`calibrate`."""

import os
from collections.abc import Callable, Sequence
from typing import Any

from gpuburst.analyses.calibrate import findings
from gpuburst.analyses.calibrate.halves import study_halves
from gpuburst.analyses.calibrate.placebos import study_placebos
from gpuburst.analyses.calibrate.result import Calibration, make_tables, pvalue_table
from gpuburst.analyses.calibrate.splits import NULLS
from gpuburst.analyses.calibrate.study import Request
from gpuburst.analyses.design.grouping import group_texts
from gpuburst.analyses.texts.loading import load_texts
from gpuburst.analyses.word_tests import TESTS, choose_plans, choose_tests
from gpuburst.core.arrays import as_list
from gpuburst.core.errors import GpuburstError, check_choice, check_seed, check_whole
from gpuburst.core.paths import PathLike, check_destination, refuse_overwriting
from gpuburst.core.wording import counted, note
from gpuburst.engine.scheduler import Engine

USUAL_TESTS = ["permutation", "bootstrap-normal", "welch", "wilcoxon", "chi2", "llr"]
USUAL_SPLITS, USUAL_PLACEBOS, MOST_SPLITS = 500, 200, 10**6
USUAL_RESAMPLES, MOST_RESAMPLES = 999, 10**8
USUAL_FLOORS, PLACEBO_FLOORS = [20, 100], [5, 20, 100]


def calibrate(
    source: Any,
    other: Any = None,
    *,
    by: Any = None,
    groups: Any = None,
    unit: str | None = None,
    within: str | Sequence[str] | None = None,
    correction: str | None = None,
    alpha: float | None = None,
    test: str | Callable[..., Any] | Sequence[str | Callable[..., Any]] | None = None,
    statistic: Callable[..., Any] | None = None,
    null: str | Sequence[str] | None = None,
    splits: int | None = None,
    resamples: int | None = None,
    n_texts: int | None = None,
    text_length: int | None = None,
    min_count: int | Sequence[int] | None = None,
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
    gives p ≤ 0.05 for at most 5% of the words. With `by`, each split is a placebo of that
    comparison: its groups are given out at random by unit, and all of `gb.compare` is run.

    >>> texts = [["whale"] * 50, ["the"] * 50] * 20
    >>> table = calibrate(texts, test=["permutation", "llr"], min_count=100).table
    >>> (table["false_positive_05"] > 0.05).tolist()
    [False, True]

    Args:
        source: What `gb.compare` takes.
        other: A second input, for placebos of the comparison of the two.
        by: With `groups`, `unit`, `within`, `correction` and `alpha`, as in `gb.compare`.
        test: Names as in `gb.compare`, "all", or functions `f(a, b, axis)` that give p-values.
        statistic: A function `f(a, b, axis)` of the groups' frequencies, to be permuted.
        null: "texts" (the default), "gaps", "words", "lengths", several of them, or "all".
        splits: How many times the groups are made anew: 500, or 200 with `by`.
        resamples: For each split, in the tests that resample: 999, or with `by` as needed.
        n_texts: How many texts to draw. By default, about 800,000 tokens of them.
        text_length: Cut the texts to so many tokens, and leave out shorter ones.
        min_count: The table has rows for the words that reach each of these: 20 and 100, and
            with `by` also 5.
        word: Use only these words.
        pvalues: True keeps every p-value in the result's `pvalues`. A path also saves them there.
        force: Replace that file even if it is write-protected.
        loading: As in `gb.compare`.
    """
    is_placebo = by is not None or other is not None
    if not is_placebo:
        given = {"groups": groups, "unit": unit, "within": within, "correction": correction}
        _refuse(given | {"alpha": alpha}, "describes a comparison, and needs --by")
    else:
        given = {"null": null, "n-texts": n_texts, "text-length": text_length}
        _refuse(given, "does not go with --by, whose placebos use the texts as they are")
    usual = [] if is_placebo or statistic is not None else USUAL_TESTS
    tests = choose_tests(_expand(test, list(TESTS)) or usual, statistic)
    names = _expand(null, list(NULLS)) or ["texts"]
    for name in names:
        check_choice("--null", name, NULLS)
    if min_count is None:
        min_count = PLACEBO_FLOORS if is_placebo else USUAL_FLOORS
    floors = {check_whole("--min-count", each, 0) for each in as_list(min_count) or [1]}
    if splits is None:
        splits = USUAL_PLACEBOS if is_placebo else USUAL_SPLITS
    request = Request(
        *(tests, as_list(word), [1] if as_list(word) else sorted(floors)),
        *(check_whole("--splits", splits, 2, MOST_SPLITS), check_seed(seed), bool(pvalues)),
    )
    if resamples is not None:
        resamples = check_whole("--resamples", resamples, 1, MOST_RESAMPLES)
    alpha = 0.05 if alpha is None else alpha
    plans = choose_plans(tests, seed, alpha, correction, resamples, None)
    path = None
    if isinstance(pvalues, str | os.PathLike):
        path = check_destination(pvalues, Calibration.writers, force)
    engine = Engine(device, workers, quiet, scheduler, checkpoint)
    texts, column = load_texts(source, other, by, quiet=quiet, **loading)
    if path:
        refuse_overwriting(path, texts.sources)
    if column is None:
        names, resamples = list(dict.fromkeys(names)), resamples or USUAL_RESAMPLES
        study = study_halves(engine, texts, request, names, resamples, n_texts, text_length)
    else:
        grouped = group_texts(texts, column, groups, within)
        study = study_placebos(engine, grouped, request, unit, plans)

    table, *others = make_tables(study.totals, study.nulls, list(tests), study.floors, study.words)
    table, is_corrected = table.assign(**study.columns), column and correction != "none"
    summary = [
        *study.summary,
        f"Tested {counted(len(study.words), 'word')} in {request.splits:,} splits, "
        f"on {engine.name}.",
        *note("Count thresholds that no word reaches", request.floors[len(study.floors) :]),
        *note("Tests that gave NaN, which counts as p = 1", study.undefined),
        *findings.out_of_reach(tests, resamples),
        *(findings.placebo_findings(table, request.splits) if column else []),
        *findings.verdicts(table, request.splits, alpha if is_corrected else None),
    ]
    settings = {
        "input": texts.name,
        **{name: loading.get(name) for name in ("where", "segment", "ngram")},
        "test": list(tests),
        "word": word,
        **study.settings,
        "device": engine.name,
    }
    raw = None
    if request.keeps_p:
        raw = pvalue_table(study.totals.p, study.nulls, list(tests), study.words["word"])
    result = Calibration(table, settings, summary, texts.sources, others[0], others[1], raw)
    if path and raw is not None:
        result.save_table(raw, path, force)
        summary.append(f"Wrote {counted(len(raw), 'p-value')} to {path}.")
    return result


def _refuse(options: dict[str, Any], reason: str) -> None:
    for name in (name for name, value in options.items() if value is not None):
        raise GpuburstError(f"--{name} {reason}.")


def _expand(wanted: Any, everything: list[str]) -> list[Any]:
    return [x for each in as_list(wanted) for x in (everything if each == "all" else [each])]
