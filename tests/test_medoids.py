"""The solvers, against exhaustive search and FasterPAM."""

import kmedoids
import naive_windows as naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpuburst.stats.distances import Pairs, Traces, centre
from gpuburst.stats.medoids import SOLVERS, assign, best_runs, choice_without_structure


def series(kind, size, seed):
    noise = np.random.default_rng(seed).normal(size=size)
    return {
        "noise": noise,
        "walk": noise.cumsum(),
        "wave": noise / 5 + np.sin(np.arange(size) / 3),
    }[kind]


def both_forms(traces):
    pairs = naive.distances(traces)
    return pairs, [Pairs(pairs), Traces(centre(traces.T.copy()))]


@pytest.mark.parametrize("kind", ["noise", "walk", "wave"])
@pytest.mark.parametrize("seed", range(4))
def test_small_cases_against_exhaustive_search(kind, seed):
    pairs, forms = both_forms(naive.mean_matrix([series(kind, 400, seed)], range(1, 15)))
    least = np.array([naive.least_loss(pairs, k) for k in range(1, 5)])
    for form in forms:
        for solver, slack in {"dp": 1 + 1e-9, "clara++": 1.02, "pam++": 2.5}.items():
            choices = SOLVERS[solver](form, 4, seed)
            assert [len(set(each)) for each in choices] == [1, 2, 3, 4]
            losses = [naive.loss(pairs, each) for each in choices]
            assert (losses <= least * slack).all()
            assert assign(form, choices[-1])[1] == pytest.approx(losses[-1])


@given(st.integers(0, 10**6), st.integers(1, 11), st.integers(1, 4), st.integers(2, 9))
def test_on_any_points_dp_beats_all_runs_and_no_swap_helps(seed, size, k, values):
    """Few values make ties, and points that coincide."""
    k, points = min(k, size), np.random.default_rng(seed).integers(values, size=(size, 2))
    pairs, forms = both_forms(points.astype(float))
    runs = best_runs(pairs, k)[-1]
    assert naive.loss(pairs, runs) <= naive.least_loss_of_runs(pairs, k) + 1e-9
    for form in forms:
        assert all(len(set(solve(form, k, 0)[-1])) == k for solve in SOLVERS.values())
        chosen = list(SOLVERS["dp"](form, k, 0)[-1])
        swaps = [[*chosen[:i], new, *chosen[i + 1 :]] for i in range(k) for new in range(size)]
        assert naive.loss(pairs, chosen) <= min(naive.loss(pairs, each) for each in swaps) + 1e-9


@pytest.mark.parametrize("kind", ["noise", "walk", "wave"])
@pytest.mark.parametrize("k", [3, 8])
def test_larger_cases_against_fasterpam(kind, k):
    traces = naive.mean_matrix([series(kind, 900, k)], range(1, 701))
    pairs, forms = both_forms(traces)
    theirs = kmedoids.fasterpam(pairs, k, random_state=0, n_cpu=1).loss
    for form in forms:
        assert naive.loss(pairs, SOLVERS["dp"](form, k, 0)[-1]) <= theirs * (1 + 1e-9)


def test_pam_ends_with_the_best_medoid_in_each_cluster():
    pairs, forms = both_forms(naive.mean_matrix([series("walk", 500, 0)], range(1, 201)))
    for form in forms:
        chosen = SOLVERS["pam++"](form, 5, 1)[-1]
        for label, medoid in enumerate(chosen):
            members = np.flatnonzero(pairs[chosen].argmin(axis=0) == label)
            assert medoid == members[pairs[np.ix_(members, members)].sum(axis=0).argmin()]


@given(st.sets(st.integers(1, 3000), min_size=1, max_size=13), st.integers(1, 5))
def test_the_choice_without_structure_is_the_best_for_theorem_6_1(lengths, k):
    lengths, k = np.array(sorted(lengths)), min(k, len(lengths))
    pairs, chosen = naive.without_structure(lengths), choice_without_structure(lengths, k)
    assert len(set(chosen)) == k
    least = naive.least_loss(pairs, k)
    assert naive.loss(pairs, lengths.searchsorted(chosen)) == pytest.approx(least)
