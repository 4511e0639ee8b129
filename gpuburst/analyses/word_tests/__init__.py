"""The tests that `compare` can run. To add one, write its module and name it here."""

from collections.abc import Callable
from typing import Any

from gpuburst.analyses.word_tests import bootstrap, classical, custom, gaps, permutation, tokens
from gpuburst.analyses.word_tests.base import Plan, WordTest
from gpuburst.core.arrays import as_list
from gpuburst.core.errors import (
    GpuburstError,
    check_choice,
    check_probability,
    check_seed,
    check_whole,
)
from gpuburst.stats.corrections import CORRECTIONS
from gpuburst.stats.sequential import MOST_RESAMPLES

TESTS = {
    "permutation": WordTest(permutation.guarded, "text", keeps_strata=True, tails=2),
    "permutation-plain": WordTest(permutation.plain, "text", keeps_strata=True),
    "bootstrap": WordTest(bootstrap.pooled, "text"),
    "bootstrap-normal": WordTest(bootstrap.normal, "text"),
    "bootstrap-separate": WordTest(bootstrap.separate, "text"),
    "welch": WordTest(classical.welch, "text"),
    "wilcoxon": WordTest(classical.wilcoxon, "text"),
    "iat": WordTest(gaps.shuffled, "gap"),
    "iat-weibull": WordTest(gaps.weibull, "gap"),
    "iat-separate": WordTest(gaps.separate, "gap"),
    "chi2": WordTest(tokens.chi2, "token"),
    "llr": WordTest(tokens.llr, "token"),
    "fisher": WordTest(tokens.fisher, "token"),
}


def choose_tests(wanted: Any, statistic: Callable[..., Any] | None) -> dict[str, WordTest]:
    if not (statistic is None or callable(statistic)):
        raise GpuburstError("statistic= takes a function f(a, b, axis). For a name, use test=.")
    tests = {} if statistic is None else {"statistic": custom.own_statistic(statistic)}
    for each in as_list(wanted):
        if callable(each):
            name = getattr(each, "__name__", "own").strip("<>")
            is_taken = name in tests or name in TESTS
            tests[f"{name}_own{len(tests) + 1}" if is_taken else name] = custom.own_test(each)
        else:
            check_choice("--test", each, TESTS)
            tests[each] = TESTS[each]
    return tests or {"permutation": TESTS["permutation"]}


def choose_plans(
    tests: dict[str, WordTest],
    seed: int,
    alpha: float,
    correction: str | None,
    resamples: int | None,
    max_resamples: int | None,
) -> dict[str, Plan]:
    """The checked options for each test. They differ only in the default correction."""
    if correction is not None:
        check_choice("--correction", correction, ["weighted", *CORRECTIONS, "max-t"])
    if correction == "max-t" and not set(tests) <= {"permutation", "permutation-plain"}:
        raise GpuburstError("max-t corrects the permutation tests alone. For others, use holm.")
    if resamples is not None and max_resamples is not None:
        raise GpuburstError("--resamples fixes the number of resamples. Drop --max-resamples.")
    fixed, cap = (
        None if value is None else check_whole(option, value, 1, MOST_RESAMPLES)
        for option, value in (("--resamples", resamples), ("--max-resamples", max_resamples))
    )
    seed, alpha = check_seed(seed), check_probability("--alpha", alpha)
    defaults = {name: "weighted" if test.unit == "text" else "bh" for name, test in tests.items()}
    return {
        name: Plan(seed, alpha, correction or own, fixed, cap) for name, own in defaults.items()
    }
