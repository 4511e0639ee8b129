"""The tests that `compare` can run. To add one, write its module and name it here."""

from gpuburst.analyses.word_tests import bootstrap, classical, gaps, permutation, tokens
from gpuburst.analyses.word_tests.base import WordTest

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
