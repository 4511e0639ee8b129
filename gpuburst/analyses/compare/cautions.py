"""Says where something other than the words may have decided a comparison."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from gpuburst.analyses.compare.sampling import Unit
from gpuburst.analyses.design.grouping import Grouped
from gpuburst.analyses.result import warn
from gpuburst.analyses.word_tests import TESTS
from gpuburst.analyses.word_tests.base import Outcome, Plan, Sample, WordTest
from gpuburst.core.wording import counted, listed
from gpuburst.store.parts import SOURCE_TEXT

# What the smaller group should be expected to hold of a word, for an approximate test.
FEWEST = {"text": 10, "gap": 50}
TOO_FEW = {"text": "in under {} texts", "gap": "under {} times"}
WARNING_LEVEL = 0.05  # for a difference in length
EXACT = ("permutation", "permutation-plain")


def cautions(
    tests: dict[str, WordTest],
    outcomes: dict[str, Outcome],
    sample: Sample,
    plan: Plan,
    grouped: Grouped,
    unit: Unit,
    table: pd.DataFrame,
) -> list[str]:
    warnings = [
        *too_few_levels(unit, grouped.names),
        *_unmet_assumptions(tests, sample, grouped, unit),
        *_too_rare(outcomes, sample, plan),
        *_floors(
            *next(iter(outcomes.items())), next(iter(tests.values())).tails, sample, plan, unit
        ),
    ]
    return [*_remarks(tests, sample, unit, table), *map(warn, warnings)]


def _remarks(
    tests: dict[str, WordTest], sample: Sample, unit: Unit, table: pd.DataFrame
) -> Iterator[str]:
    if by_token := [name for name, test in tests.items() if test.unit == "token"]:
        yield f"Tests of tokens ({listed(by_token)}) call far too many bursty words significant."
    if not unit.column and SOURCE_TEXT in dict(sample.texts.columns):
        yield "Each segment counts as a text, so the result speaks of these texts, not their kind."
    if min(sample.sizes) < 5 and table["log_ratio_low"].count():
        yield "With under 5 texts in a group, the intervals of the log ratio are too narrow."


def too_few_levels(unit: Unit, groups: list[str]) -> Iterator[str]:
    if few := unit.too_few:
        yield (
            f"Texts of one {few.column.name} resemble each other, but counting each once would "
            f"leave too few ({counted(few.sizes[0], 'unit')} in {groups[0]} and {few.sizes[1]:,} "
            f"in {groups[1]}), so the result speaks of these few alone. "
            f"--unit {few.column.name} asks about their kind."
        )


def _unmet_assumptions(
    tests: dict[str, WordTest], sample: Sample, grouped: Grouped, unit: Unit
) -> Iterator[str]:
    by_text = [name for name, test in tests.items() if test.unit == "text"]
    if unit.column and not unit.found and (others := [x for x in tests if x not in by_text]):
        yield f"--unit has no effect on {listed(others)}: only tests of texts count units."
    free = [name for name, test in tests.items() if not test.keeps_strata]
    if grouped.within and free:
        yield f"--within has no effect on {listed(free)}: only permutations keep to strata."
    elif sample.design.n_strata > 1 and (unpaired := [x for x in free if x in by_text]):
        yield f"A unit that is in both groups counts as two unrelated ones in {listed(unpaired)}."
    unguarded = [name for name in by_text if tests[name] is not TESTS["permutation"]]
    if unguarded and sample.lengths_p <= WARNING_LEVEL:
        yield (
            f"The groups' texts differ in length, so {listed(unguarded)} can give rare words "
            "p-values that are too small. The default test allows for that."
        )


def _too_rare(outcomes: dict[str, Outcome], sample: Sample, plan: Plan) -> Iterator[str]:
    for name, outcome in outcomes.items():
        if name in EXACT or name not in TESTS or (unit := TESTS[name].unit) == "token":
            continue
        assert outcome.adjusted is not None
        found, sizes = sample.moments, sample.sizes if unit == "text" else sample.tokens
        held = (found.texts if unit == "text" else found.counts)[:, outcome.adjusted <= plan.alpha]
        if rare := int((held.sum(axis=0) * (min(sizes) / sum(sizes)) < FEWEST[unit]).sum()):
            yield (
                f"{name} can give p-values far too small where a group is expected to hold a word "
                f"{TOO_FEW[unit].format(FEWEST[unit])}, as with {rare:,} "
                f"of the {held.shape[1]:,} that it finds. Check them with --test permutation."
            )


def _floors(
    name: str, first: Outcome, tails: int, sample: Sample, plan: Plan, unit: Unit
) -> Iterator[str]:
    assert first.adjusted is not None
    if first.adjusted.min() <= plan.alpha:
        return
    (size_a, size_b), design = sample.sizes, sample.design
    has_mirror = bool((design.expected == 0.5).all())  # the groups can change places
    floor = min(max(tails, 1 + has_mirror) / design.arrangements, 1)
    most = int(np.max(first.resamples))
    is_fixed = most > 0 and np.min(first.resamples) == most and plan.correction != "max-t"
    weight = sample.weights.max() if plan.correction == "weighted" else 1
    if name in EXACT and floor > plan.alone(len(first.p)) * weight:
        reach = "any word" if floor > plan.alpha else "a word on its own"
        strata = f" in {design.n_strata:,} strata" if design.n_strata > 1 else ""
        yield (
            f"Groups of {size_a} and {size_b} {'units' if unit.column else 'texts'}{strata} are "
            f"too small for {reach} to be significant: no p-value can be under {floor:.2g}. "
            "Add texts, or test fewer words."
        )
    elif is_fixed and first.p.min() * (1 + most) < tails + 0.5:
        yield (
            f"With {most:,} resamples the smallest p-values are at their floor, and do not pass "
            "the correction. Raise --resamples, or leave it out where the number can adapt."
        )
