"""The sentences that say what was compared, and what was found."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from gpuburst.analyses.compare.overall import RESAMPLES
from gpuburst.analyses.compare.sampling import Unit
from gpuburst.analyses.design.confounders import find_confounders
from gpuburst.analyses.design.grouping import Grouped
from gpuburst.analyses.word_tests.base import Outcome, Plan, Sample
from gpuburst.core.wording import counted, listed
from gpuburst.kernels.design import Design

RATES = {
    "weighted": "a false discovery rate",
    "bh": "a false discovery rate",
    "by": "a false discovery rate",
    "none": "an uncorrected level",
}


def describe_design(grouped: Grouped, sample: Sample, unit: Unit) -> Iterator[str]:
    sides = []
    for name, is_in, units, tokens in zip(
        grouped.names, (grouped.in_a, ~grouped.in_a), sample.sizes, sample.tokens, strict=True
    ):
        summed = f" in {counted(units, 'unit')}" if unit.column else ""
        texts = counted(int(is_in.sum()), "text")
        sides.append(f"{name} ({texts}{summed}, {counted(tokens, 'token')})")
    yield f"A is {sides[0]} and B is {sides[1]}."
    if unit.found:
        yield (
            f"The unit is {unit.name}: texts that share one resemble each other (design effect "
            f"{unit.found.effect:.2f}), so they count as one. --unit none counts each text."
        )
    elif unit.column:
        yield f"The unit is {unit.name}: texts that share one count as one."
    if grouped.within:
        strata = counted(sample.design.n_strata, "stratum", "strata")
        yield f"The groups are compared within each {grouped.stratum_name}: {strata}."


def describe_confounders(grouped: Grouped, design: Design) -> Iterator[str]:
    if names := find_confounders(grouped, design):
        yield (
            f"The groups also differ in {listed(names, 5)}, which may explain a word's "
            f"difference. Adding --within {names[0]} holds that fixed."
        )


def describe_overall(p: float | None, alpha: float, unit: Unit, has_words: bool) -> str:
    if p is None:
        return "Whether the groups differ overall cannot be told from one text in a group."
    shown = f"p ≤ {p:.3g}" if p <= 1 / (1 + RESAMPLES) else f"p = {p:.2g}"
    units = f", counting each {unit.name} once" if unit.column else ""
    verdict = "the groups differ" if p <= alpha else "the groups do not clearly differ"
    but = " A few words can differ all the same." if has_words and p > alpha else ""
    return f"Overall, taking all words together{units}, {verdict} ({shown}).{but}"


def describe_outcome(name: str, outcome: Outcome, plan: Plan) -> str:
    assert outcome.adjusted is not None
    rate, most = RATES.get(plan.correction, "a family-wise error rate"), np.max(outcome.resamples)
    effort = f" (up to {most:,} resamples)" if most else ""
    found = counted(int((outcome.adjusted <= plan.alpha).sum()), "word")
    return f"Significant by {name}{effort}, at {rate} of {plan.alpha:g}: {found}."


def describe_leaders(table: pd.DataFrame, groups: list[str]) -> list[str]:
    found = np.flatnonzero(table["significant"].to_numpy())
    words, favours = (table[name].array[found] for name in ("word", "favours"))
    sides = {group: words[favours == group] for group in groups}
    return [f"More frequent in {name}: {listed(own)}." for name, own in sides.items() if len(own)]
