"""A user's own test or statistic, on the texts' frequencies, in the manner of `scipy.stats`."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import ndtri

from gpuburst.analyses.word_tests.base import Outcome, Plan, Sample, WordTest
from gpuburst.core.arrays import Array, ceil_div, spans
from gpuburst.core.errors import GpuburstError
from gpuburst.kernels.compiler import Device

VALUES_AT_ONCE = 1 << 20
TIE = 100 * np.finfo(float).eps  # relative, as in `scipy.stats.permutation_test`


def _check_signature(function: Callable[..., Any]) -> None:
    try:
        inspect.signature(function).bind(None, None, axis=-1)
    except ValueError:
        pass  # a built-in function may not tell
    except TypeError:
        raise GpuburstError(
            "Your function must take (a, b, axis), and reduce `axis`, which runs over the texts."
        ) from None


def own_test(function: Callable[..., Any]) -> WordTest:
    _check_signature(function)
    return WordTest(partial(_run_test, function), "text")


def own_statistic(function: Callable[..., Any]) -> WordTest:
    _check_signature(function)
    return WordTest(partial(_permute, function), "text", keeps_strata=True, tails=2)


def _frequencies(sample: Sample, chosen: Array | range) -> Array:
    return sample.counts[sample.words[chosen]].toarray() / sample.lengths


def _call(function: Callable[..., Any], a: Array, b: Array, field: str) -> Array:
    result = function(a, b, axis=-1)
    values = np.asarray(getattr(result, field, result), float)
    if values.shape != a.shape[:-1]:
        raise GpuburstError(
            f"A function f(a, b, axis) must give one {field} for each word, by reducing `axis`. "
            f"For an `a` of shape {a.shape} it gave shape {values.shape}."
        )
    return values


def _observe(function: Callable[..., Any], sample: Sample, field: str) -> Array:
    """The function's value for each word."""

    def task(device: Device, block: range) -> Array:
        values, in_a = _frequencies(sample, block), sample.design.in_a
        return _call(function, values[:, in_a], values[:, ~in_a], field)

    blocks = spans(0, len(sample.words), max(1, VALUES_AT_ONCE // len(sample.lengths)))
    return np.concatenate(sample.engine.map(task, blocks, "Testing"))


def _completed(outcome: Outcome, observed: Array) -> Outcome:
    """Nothing is known of the function's scale, so z is the normal quantile of p."""
    z, undefined = ndtri(np.maximum(outcome.p / 2, np.finfo(float).tiny)), np.isnan(observed).sum()
    notes = [f"Your function gave NaN for {undefined:,} words, which count as p = 1."]
    notes = (notes if undefined else []) + outcome.notes
    return replace(outcome, z=z, undefined=int(undefined), notes=notes)


def _run_test(function: Callable[..., Any], sample: Sample, plan: Plan) -> Outcome:
    p = _observe(function, sample, "pvalue")
    if (p < 0).any() or (p > 1).any():
        raise GpuburstError("The test gave a p-value outside 0 to 1. Is it meant as statistic=?")
    return _completed(Outcome(np.nan_to_num(p, nan=1), statistic=p * np.nan), p)


def _permute(function: Callable[..., Any], sample: Sample, plan: Plan) -> Outcome:
    """Twice the smaller of the two one-tailed p-values, which suits any statistic."""
    weights, size_a = sample.design.permutations(plan.seed), sample.sizes[0]
    tails = np.zeros((2, len(sample.words)), np.int64)  # at most the observed value, and at least
    statistics = _observe(function, sample, "statistic")

    def task(device: Device, item: tuple[Array, range]) -> Array:
        chosen, resamples = item
        values, observed = _frequencies(sample, chosen), statistics[chosen, None]
        slack = (
            np.nan_to_num(TIE * np.abs(observed), posinf=0)
            + TIE * values.max(axis=1, keepdims=True) ** 2
        )
        found = np.zeros((2, len(chosen)), np.int64)
        for matrix in weights.matrices(device, resamples):
            orders = np.argsort(device.get(matrix).T == 0, axis=1, kind="stable")
            for part in spans(0, len(orders), max(1, VALUES_AT_ONCE // values.size)):
                own = orders[part.start : part.stop]
                null = _call(
                    function, values[:, own[:, :size_a]], values[:, own[:, size_a:]], "statistic"
                )
                found += [
                    (~(null > observed + slack)).sum(axis=1),
                    (~(null < observed - slack)).sum(axis=1),
                ]
        return found

    def count(chosen: Array, resamples: range) -> Array:
        blocks = np.array_split(chosen, ceil_div(len(chosen), max(1, 2**16 // len(sample.lengths))))
        pieces = spans(resamples.start, resamples.stop, 2**12)
        items = [(block, piece) for block in blocks for piece in pieces]
        before = tails[:, chosen]
        for (block, _), found in zip(
            items, sample.engine.map(task, items, "Permuting"), strict=True
        ):
            tails[:, block] += found
        return tails[:, chosen] - before

    outcome = _completed(plan.estimate(sample, count, tails=2), statistics)
    return replace(outcome, statistic=statistics, direction=tails[0] - tails[1])
