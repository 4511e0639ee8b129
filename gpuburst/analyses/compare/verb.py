"""`compare` and its result."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from gpuburst.analyses.compare import summary
from gpuburst.analyses.compare.cautions import cautions
from gpuburst.analyses.compare.overall import overall_p
from gpuburst.analyses.compare.sampling import Unit, check_tests, choose_unit, make_sample
from gpuburst.analyses.compare.table import make_table
from gpuburst.analyses.design.grouping import group_texts
from gpuburst.analyses.result import Result
from gpuburst.analyses.texts.loading import load_texts
from gpuburst.analyses.word_tests import choose_plans, choose_tests
from gpuburst.core.arrays import as_list
from gpuburst.core.errors import GpuburstError, check_choice, check_whole
from gpuburst.core.wording import counted
from gpuburst.engine.scheduler import Engine
from gpuburst.output.plots.words import effects, volcano

PLOTS = {
    "volcano": "Each dot is a word. Further out is a larger difference, and higher a clearer one.",
    "effects": "The leading words of each group, with 95% intervals. An arrow is an open end.",
}


class Comparison(Result):
    """One row for each word, smallest p first, and then largest z."""

    plot_kinds = PLOTS

    @property
    def glance(self) -> tuple[str, ...]:  # type: ignore[override]
        further = [f"p_adjusted_{name}" for name in self.settings["test"][1:]]
        main = "word", "count_a", "count_b", "log_ratio", "favours", "z", "p_adjusted"
        return *main, *(further or ["significant"]), "p"

    def gallery(self) -> dict[str, Callable[[], Any]]:
        kinds = list(PLOTS) if self.table["log_ratio_low"].count() else ["volcano"]
        return {PLOTS[kind]: partial(self.plot, kind=kind) for kind in kinds}

    def plot(self, ax: Any = None, kind: str | None = None) -> Any:
        """`kind` is "volcano" for all words, or "effects" for the leading ones with intervals."""
        kind = kind or self.plot_kind or "volcano"
        check_choice("kind", kind, PLOTS)
        return (volcano if kind == "volcano" else effects)(self.table, self.settings["groups"], ax)


def compare(
    source: Any,
    other: Any = None,
    *,
    by: Any = None,
    groups: Any = None,
    unit: str | None = None,
    within: str | Sequence[str] | None = None,
    word: str | Sequence[str] | None = None,
    min_count: int = 5,
    test: str | Callable[..., Any] | Sequence[str | Callable[..., Any]] | None = None,
    statistic: Callable[..., Any] | None = None,
    correction: str | None = None,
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

    By default texts that resemble each other, such as one author's, count as one unit. The units'
    labels are permuted, and a word's p is never below that of a closed form which allows each group
    its own variance. `settings` gives the `unit`, and `overall_p` for any difference at all.

    >>> texts = [["she", "ran"] * 9] * 12 + [["he", "ran"] * 9] * 12
    >>> table = compare(texts, by=["F"] * 12 + ["M"] * 12).table
    >>> table.loc[table["significant"], ["word", "favours"]].values.tolist()
    [['she', 'F'], ['he', 'M']]

    Args:
        source: What `gb.open` takes, lists of tokens, or a count matrix of texts by words.
        other: A second input, which is then group B.
        by: The metadata column that gives each text's group, or a label for each text.
        groups: One or two groups, each a value, a list or a range such as "1840..1879".
        unit: A column, such as the author, whose texts are summed and count as one; or "none".
            By default it is chosen from the metadata.
        within: Columns to hold fixed, such as a genre or a pair. "year:20" makes bins of 20.
        word: Test only these words.
        min_count: Else test the words that occur this often in both groups together.
        test: Names from docs/choosing-a-test.md, or functions `f(a, b, axis)` that give p-values.
        statistic: A function `f(a, b, axis)` of the groups' frequencies, to be permuted.
        correction: "weighted", "bh", "by", "holm", "hochberg", "bonferroni", "max-t" or "none".
            By default the first for tests of texts, and the second for others.
        resamples: Use exactly so many. By default each word gets as many as it needs.
        max_resamples: The cap on that. By default one word alone can pass the correction.
        loading: `where`, `segment`, `ngram` and the options of `gb.open`. With a matrix,
            `vocabulary` and `lengths`.
    """
    min_count, tests = check_whole("--min-count", min_count, 0), choose_tests(test, statistic)
    plans = choose_plans(tests, seed, alpha, correction, resamples, max_resamples)
    engine = Engine(device, workers, quiet, scheduler, checkpoint)
    if by is None and other is None:
        raise GpuburstError("Give two inputs, or name the column that holds the groups with --by.")
    texts, column = load_texts(source, other, by, quiet=quiet, **loading)
    assert column is not None
    everyone, named = group_texts(texts, column, groups, within), as_list(word)
    chosen = own_unit = choose_unit(everyone, unit)
    grouped, sample = make_sample(engine, everyone, chosen.column, named, min_count)
    # The overall test takes the whole vocabulary, and the units whatever the words' tests take.
    whole = replace(sample, words=sample.texts.frequent_words(min_count)) if named else sample
    confounders = list(summary.describe_confounders(grouped, whole.design))
    if chosen.found and all(each.unit != "text" for each in tests.values()):
        own_unit = Unit()
        grouped, sample = make_sample(engine, everyone, None, named, min_count)
    check_tests(tests, sample, grouped, own_unit)
    plan, first = next(zip(plans.values(), tests.values(), strict=True))
    engine.identify("compare", input=sample.texts, groups_or_words=sample, test=tests, **vars(plan))

    outcomes = {name: each.adjusted(sample, plans[name]) for name, each in tests.items()}
    overall = overall_p(whole, plan.seed)
    table = make_table(sample, grouped.names, outcomes, first.unit, plan, bool(named))
    floor = "" if named else f" with a count of at least {max(1, min_count):,}"
    lines = [
        *sample.texts.summary,
        *summary.describe_design(grouped, sample, own_unit),
        *confounders,
        f"Tested {counted(len(table), 'word')}{floor}, on {engine.name}.",
        *(line for outcome in outcomes.values() for line in outcome.notes),
        *cautions(tests, outcomes, sample, plan, grouped, own_unit, table),
        summary.describe_overall(overall, plan.alpha, chosen, table["significant"].any()),
        *(summary.describe_outcome(name, each, plans[name]) for name, each in outcomes.items()),
        *summary.describe_leaders(table, grouped.names),
    ]
    settings = {
        "input": texts.name,
        "by": column,
        "groups": grouped.names,
        "tokens": sample.tokens.tolist(),
        **{name: loading.get(name) for name in ("where", "segment", "ngram")},
        "unit": own_unit.name,
        "within": grouped.within or None,
        "word": word,
        "min_count": min_count,
        "test": list(tests),
        **vars(plan),
        "overall_p": overall,
        "device": engine.name,
    }
    return Comparison(table, settings, lines, texts.sources)
