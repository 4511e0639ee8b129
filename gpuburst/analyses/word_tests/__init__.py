"""The tests that `compare` can run. To add one, write its module and name it here."""

from collections.abc import Callable
from typing import Any

from gpuburst.analyses.word_tests import bootstrap, classical, custom, gaps, permutation, tokens
from gpuburst.analyses.word_tests.base import WordTest
from gpuburst.core.arrays import as_list
from gpuburst.core.errors import GpuburstError, check_choice

TESTS = {
    "permutation": WordTest(permutation.run, "text"),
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
