"""Says where something other than the words may have decided a comparison."""

import math
from collections.abc import Iterator

import numpy as np

from gpuburst.analyses.result import warn
from gpuburst.analyses.word_tests import TESTS, permutation
from gpuburst.analyses.word_tests.base import Outcome, Plan, Sample, WordTest
from gpuburst.core.wording import listed

# What the smaller group should be expected to hold of a word, for an approximate test.
FEWEST = {"text": 10, "gap": 50}
TOO_FEW = {"text": "in under {} texts", "gap": "under {} times"}


def cautions(
    tests: dict[str, WordTest],
    outcomes: dict[str, Outcome],
    sample: Sample,
    plan: Plan,
    has_units: bool,
) -> list[str]:
    by_token = [name for name, test in tests.items() if test.unit == "token"]
    note = f"Tests of tokens ({listed(by_token)}) call far too many bursty words significant."
    warnings = [
        *_unmet_assumptions(tests, sample, plan, has_units),
        *_too_rare(outcomes, sample, plan),
        *_floors(*next(iter(outcomes.items())), sample, plan),
    ]
    return [note] * bool(by_token) + [warn(message) for message in warnings]


def _unmet_assumptions(
    tests: dict[str, WordTest], sample: Sample, plan: Plan, has_units: bool
) -> Iterator[str]:
    by_text = [name for name, test in tests.items() if test.unit == "text"]
    if has_units and (others := [name for name in tests if name not in by_text]):
        yield f"--unit has no effect on {listed(others)}: only tests of texts count units."
    unguarded = [name for name in by_text if tests[name] is not TESTS["permutation"]]
    if unguarded and permutation.test_lengths(sample, plan) <= permutation.GUARD_LEVEL:
        yield (
            f"The groups' texts differ in length, so {listed(unguarded)} can give rare words "
            "p-values that are too small. The permutation test guards against that."
        )


def _too_rare(outcomes: dict[str, Outcome], sample: Sample, plan: Plan) -> Iterator[str]:
    for name, outcome in outcomes.items():
        if name == "permutation" or name not in TESTS or (unit := TESTS[name].unit) == "token":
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


def _floors(name: str, first: Outcome, sample: Sample, plan: Plan) -> Iterator[str]:
    assert first.adjusted is not None
    if first.adjusted.min() <= plan.alpha:
        return
    size_a, size_b = sample.sizes
    # Past 64 in the smaller group the floor is too low to matter.
    floor = (1 + (size_a == size_b)) / math.comb(size_a + size_b, min(size_a, size_b, 64))
    most = int(np.max(first.resamples))
    is_fixed = most > 0 and np.min(first.resamples) == most and plan.correction != "max-t"
    if name == "permutation" and floor > plan.alone(len(first.p)):
        reach = "any word" if floor > plan.alpha else "a word on its own"
        yield (
            f"Groups of {size_a} and {size_b} texts are too small for {reach} to be significant: "
            f"no p-value can be under {floor:.2g}. Add texts, or test fewer words."
        )
    elif is_fixed and first.p.min() * (1 + most) < 1.5:
        yield (
            f"With {most:,} resamples the smallest p-values are at their floor, and do not pass "
            "the correction. Raise --resamples, or leave it out where the number can adapt."
        )
