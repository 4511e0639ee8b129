"""`compare` and its result."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gpuburst.analyses.compare.cautions import cautions
from gpuburst.analyses.compare.sampling import check_tests, make_sample
from gpuburst.analyses.compare.table import make_table
from gpuburst.analyses.result import Result
from gpuburst.analyses.texts.groups import two_groups
from gpuburst.analyses.texts.loading import load_texts
from gpuburst.analyses.word_tests import choose_tests
from gpuburst.analyses.word_tests.base import Outcome, Plan, Sample, WordTest
from gpuburst.core.arrays import as_list
from gpuburst.core.errors import (
    GpuburstError,
    check_choice,
    check_probability,
    check_seed,
    check_whole,
)
from gpuburst.core.wording import counted, listed
from gpuburst.engine.scheduler import Engine
from gpuburst.output.plots.words import volcano
from gpuburst.stats.corrections import CORRECTIONS, adjust
from gpuburst.stats.sequential import MOST_RESAMPLES

CAPTION = "Each dot is a word. Further out is a larger difference, and higher is stronger evidence."
FEW_FOR_INTERVALS = "With under 5 texts in a group, the intervals of the log ratio are too narrow."
RATES = {
    "bh": "a false discovery rate",
    "by": "a false discovery rate",
    "none": "an uncorrected level",
}


class Comparison(Result):
    """One row for each word, smallest p first."""

    @property
    def glance(self) -> tuple[str, ...]:  # type: ignore[override]
        further = [f"p_adjusted_{name}" for name in self.settings["test"][1:]]
        main = "word", "count_a", "count_b", "log_ratio", "favours", "p", "p_adjusted"
        return *main, *(further or ["significant"])

    def gallery(self) -> dict[str, Callable[[], Any]]:
        return {CAPTION: self.plot}

    def plot(self, ax: Any = None) -> Any:
        return volcano(self.table, self.settings["groups"], ax)


def compare(
    source: Any,
    other: Any = None,
    *,
    by: Any = None,
    groups: Any = None,
    unit: str | None = None,
    word: str | Sequence[str] | None = None,
    min_count: int = 5,
    test: str | Callable[..., Any] | Sequence[str | Callable[..., Any]] | None = None,
    statistic: Callable[..., Any] | None = None,
    correction: str = "bh",
    alpha: float = 0.05,
    resamples: int | None = None,
    max_resamples: int | None = None,
    seed: int = 0,
    device: str = "auto",
    workers: int | None = None,
    scheduler: Any = None,
    checkpoint: Any = None,
    quiet: bool = False,
    **loading: Any,
) -> Comparison:
    """Test every word for a difference in frequency between two groups of texts.

    By default the statistic is the absolute difference of the groups' mean frequencies, the texts'
    labels are permuted (Lijffijt 2013, §4.4.5), and Benjamini-Hochberg corrects the p-values.

    >>> texts = [["she", "ran"] * 9] * 12 + [["he", "ran"] * 9] * 12
    >>> table = compare(texts, by=["F"] * 12 + ["M"] * 12).table
    >>> table.loc[table["significant"], ["word", "favours"]].values.tolist()
    [['she', 'F'], ['he', 'M']]

    Args:
        source: What `gb.open` takes, lists of tokens, or a count matrix of texts by words.
        other: A second input, which is then group B.
        by: The metadata column that gives each text's group, or a label for each text.
        groups: One or two groups, each a value, a list or a range such as "1840..1879".
        unit: A column, such as the author, whose texts are summed and count as one.
        word: Test only these words.
        min_count: Else test the words that occur this often in both groups together.
        test: Names from docs/choosing-a-test.md, or functions `f(a, b, axis)` that give p-values.
        statistic: A function `f(a, b, axis)` of the groups' frequencies, to be permuted.
        correction: "bh", "by", "holm", "hochberg", "bonferroni", "max-t" or "none".
        resamples: Use exactly so many. By default each word gets as many as it needs.
        max_resamples: The cap on that. By default one word alone can pass the correction.
        loading: `where`, `segment`, `ngram` and the options of `gb.open`. With a matrix,
            `vocabulary` and `lengths`.
    """
    min_count, tests = check_whole("--min-count", min_count, 0), choose_tests(test, statistic)
    check_choice("--correction", correction, [*CORRECTIONS, "max-t"])
    if correction == "max-t" and list(tests) != ["permutation"]:
        raise GpuburstError("max-t corrects the permutation test alone. For others, use holm.")
    if resamples is not None and max_resamples is not None:
        raise GpuburstError("--resamples fixes the number of resamples. Drop --max-resamples.")
    plan = Plan(
        check_seed(seed),
        check_probability("--alpha", alpha),
        correction,
        _check_resamples("--resamples", resamples),
        _check_resamples("--max-resamples", max_resamples),
    )
    engine = Engine(device, workers, quiet, scheduler, checkpoint)
    if not (unit is None or isinstance(unit, str)):
        raise GpuburstError("unit= names a column. Put each text's unit in a column of metadata=.")
    if by is None and other is None:
        raise GpuburstError("Give two inputs, or name the column that holds the groups with --by.")
    texts, column = load_texts(source, other, by, quiet=quiet, **loading)
    assert column is not None
    chosen = two_groups(texts, column, groups)
    sample = make_sample(engine, texts, chosen, unit, as_list(word), min_count)
    check_tests(tests, sample, chosen.names, unit is not None)
    engine.identify("compare", input=sample.texts, groups_or_words=sample, test=tests, **vars(plan))

    outcomes = {name: _run(each, sample, plan) for name, each in tests.items()}
    first_unit = next(iter(tests.values())).unit
    table = make_table(sample, chosen.names, outcomes, first_unit, plan, word is not None)
    sides = [
        f"{name} ({counted(size, 'text')}, {counted(tokens, 'token')})"
        for name, size, tokens in zip(chosen.names, sample.sizes, sample.tokens, strict=True)
    ]
    floor = f" with a count of at least {max(1, min_count):,}" if word is None else ""
    summary = [
        *sample.texts.summary,
        f"A is {sides[0]} and B is {sides[1]}.",
        f"Tested {counted(len(table), 'word')}{floor}, on {engine.name}.",
        *(line for outcome in outcomes.values() for line in outcome.notes),
        *cautions(tests, outcomes, sample, plan, unit is not None),
        *[FEW_FOR_INTERVALS] * int(min(sample.sizes) < 5 and table["log_ratio_low"].count() > 0),
        *(_finding(name, outcome, plan) for name, outcome in outcomes.items()),
        *_leaders(table, chosen.names),
    ]
    settings = {
        "input": texts.name,
        "by": column,
        "groups": chosen.names,
        "tokens": sample.tokens.tolist(),
        **{name: loading.get(name) for name in ("where", "segment", "ngram")},
        "unit": unit,
        "word": word,
        "min_count": min_count,
        "test": list(tests),
        **vars(plan),
        "device": engine.name,
    }
    return Comparison(table, settings, summary, texts.sources)


def _check_resamples(option: str, value: int | None) -> int | None:
    return None if value is None else check_whole(option, value, 1, MOST_RESAMPLES)


def _run(test: WordTest, sample: Sample, plan: Plan) -> Outcome:
    outcome = test.run(sample, plan)
    is_adjusted = outcome.adjusted is not None
    return outcome if is_adjusted else replace(outcome, adjusted=adjust(outcome.p, plan.correction))


def _finding(name: str, outcome: Outcome, plan: Plan) -> str:
    assert outcome.adjusted is not None
    rate, most = RATES.get(plan.correction, "a family-wise error rate"), np.max(outcome.resamples)
    effort = f" (up to {most:,} resamples)" if most else ""
    found = counted(int((outcome.adjusted <= plan.alpha).sum()), "word")
    return f"Significant by {name}{effort}, at {rate} of {plan.alpha:g}: {found}."


def _leaders(table: pd.DataFrame, groups: list[str]) -> list[str]:
    found = np.count_nonzero(table["significant"].to_numpy())
    words, favours = (table[name].array[:found] for name in ("word", "favours"))
    sides = {group: words[favours == group] for group in groups}
    return [f"More frequent in {name}: {listed(own)}." for name, own in sides.items() if len(own)]
