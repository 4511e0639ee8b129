"""Runs the tests on every split of every word, and reduces their p-values where they arise."""

import itertools
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gpuburst.analyses.calibrate.splits import Null, Words
from gpuburst.analyses.word_tests import TESTS
from gpuburst.analyses.word_tests.base import Plan, WordTest
from gpuburst.core.arrays import Array, spans
from gpuburst.engine.scheduler import Engine
from gpuburst.kernels.compiler import Device
from gpuburst.stats import uniformity

LEVELS = {"05": 0.05, "01": 0.01, "001": 0.001}
ROUND = 64  # splits that share their resamples of texts, as the words of one comparison do

# The jobs follow from the data and the settings alone, so a checkpoint suits any engine.
ENTRIES_AT_ONCE = 1 << 20
MOST_PVALUES_IN_JOB = 1 << 21
FEWEST_JOBS, SHORTEST_JOB_SECONDS, LONGEST_JOB_SECONDS = 16, 0.02, 1.0
ROW_ENTRIES = 8  # what a word costs beside its occurrences
SECONDS_PER_ENTRY = 5e-9
SECONDS_PER_RESAMPLE = {
    **dict.fromkeys(["permutation", "bootstrap", "bootstrap-separate"], 1e-11),
    "iat": 2e-10,
    "iat-weibull": 6e-10,
    "iat-separate": 8e-10,
}
OWN_SECONDS_PER_VALUE = 1e-8


class Tally(NamedTuple):
    """What is kept of some words' p-values. Each array starts with an axis of tests."""

    distances: Array  # then two-sided and anti-conservative, then words
    by_word: Array  # false positives: then levels, then words
    by_split: Array  # the same, with splits in place of words
    histogram: Array
    p: Array | None  # then words, then splits


class Job(NamedTuple):
    null: Null
    block: range
    words: Words
    splits: range
    step: int  # splits at a time


@dataclass(frozen=True)
class Trials:
    tests: dict[str, WordTest]
    splits: int
    resamples: int
    keeps_p: bool

    def run(
        self, engine: Engine, nulls: list[Null], words: Words, stops: list[int]
    ) -> list[list[tuple[range, Tally]]]:
        """For each null, the tallies of runs of words. No run passes one of `stops`."""
        seconds = self._seconds(words.positions.sizes, nulls[0].n_texts)
        share = seconds.sum() * len(nulls) / FEWEST_JOBS
        longest = np.clip(share, SHORTEST_JOB_SECONDS, LONGEST_JOB_SECONDS)
        jobs = []
        for block in self._blocks(words.positions.sizes, seconds / longest, stops):
            own = words.select(np.array(block))
            step = _batch(own, seconds[block].sum() / self.splits / LONGEST_JOB_SECONDS)
            size = step * max(1, int(2 * longest / seconds[block].sum() * self.splits / step))
            pieces = spans(0, self.splits, size)
            jobs += [Job(null, block, own, piece, step) for null in nulls for piece in pieces]
        done = zip(jobs, engine.map(self._run_job, jobs, "Calibrating"), strict=True)
        tallies: dict[Null, list[tuple[range, Tally]]] = {null: [] for null in nulls}
        for (null, block), group in itertools.groupby(done, lambda each: each[0][:2]):
            found = [outcome for _, outcome in group]
            whole = found[0] if len(found) == 1 else self._tally(np.concatenate(found, axis=-1))
            tallies[null].append((block, whole))
        return list(tallies.values())

    def _seconds(self, counts: Array, n_texts: int) -> Array:
        """Roughly what each word costs one core under one null."""
        per_entry = per_word = 0.0
        for name, test in self.tests.items():
            per_entry += SECONDS_PER_ENTRY + SECONDS_PER_RESAMPLE.get(name, 0) * self.resamples
            if test is not TESTS.get(name):
                calls = self.resamples if name == "statistic" else 1
                per_word += OWN_SECONDS_PER_VALUE * n_texts * calls
        return ((counts + ROW_ENTRIES) * per_entry + per_word) * self.splits

    def _blocks(self, counts: Array, jobs: Array, stops: list[int]) -> list[range]:
        """Runs of words, given how much of a job's time each word takes."""
        memory = counts * ROUND / ENTRIES_AT_ONCE
        kept = len(self.tests) * self.splits / MOST_PVALUES_IN_JOB
        filled = np.cumsum(np.maximum(np.maximum(jobs, memory), kept)).astype(int)
        cuts = np.union1d(np.flatnonzero(np.diff(filled)) + 1, [0, *stops])
        return [range(*ends) for ends in itertools.pairwise(cuts.tolist())]

    def _run_job(self, device: Device, job: Job) -> Any:
        """A tally. A word that is too common for one job gives the p-values of some splits."""
        engine, n_words = Engine.within(device), len(job.block)
        p = np.empty((len(self.tests), n_words, len(job.splits)))
        for splits in spans(job.splits.start, job.splits.stop, job.step):
            sample = job.null.sample(engine, job.words, splits)
            seed = job.null.keys(2, range(splits.start // ROUND, splits.start // ROUND + 1))[0]
            plan = Plan(int(seed), 0.05, "none", self.resamples, None)
            found = np.ones((len(self.tests), n_words * len(splits)))
            for row, test in zip(found, self.tests.values(), strict=True):
                if len(sample.words):
                    row[sample.words] = test.run(sample, plan).p
            first = splits.start - job.splits.start
            p[:, :, first : first + len(splits)] = found.reshape(len(found), n_words, -1)
        return self._tally(p) if len(job.splits) == self.splits else p

    def _tally(self, p: Array) -> Tally:
        bins = uniformity.bins_of(p)
        is_false = np.stack([bins < round(x * uniformity.BINS) for x in LEVELS.values()], axis=1)
        return Tally(
            uniformity.distances(p).swapaxes(0, 1),
            is_false.sum(axis=3, dtype=np.int32),
            is_false.sum(axis=2, dtype=np.int32),
            np.array([np.bincount(each.ravel(), minlength=uniformity.BINS) for each in bins]),
            p if self.keeps_p else None,
        )


def _batch(words: Words, jobs_per_split: float) -> int:
    """How many splits to test at a time. It divides a round."""
    most = min(2 * ENTRIES_AT_ONCE / len(words.positions.values), 1 / jobs_per_split, ROUND)
    return 1 << max(1, int(most)).bit_length() - 1
