"""Runs the tests on every split of every word, and reduces their p-values where they arise."""

import itertools
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gpuburst.analyses.calibrate.closed_forms import CLOSED_FORMS, Deals
from gpuburst.analyses.calibrate.splits import ROUND, Null, Words
from gpuburst.analyses.calibrate.tallies import Tally, Totals
from gpuburst.analyses.word_tests import TESTS
from gpuburst.analyses.word_tests.base import Plan, WordTest
from gpuburst.core.arrays import Array, spans
from gpuburst.engine.scheduler import Engine
from gpuburst.kernels.compiler import Device

# The jobs follow from the data and the settings alone, so a checkpoint suits any engine.
ENTRIES_AT_ONCE = 1 << 21
PVALUES_AT_ONCE = 1 << 19  # of one test. With fewer, threads queue for the GIL
WORDS_AT_ONCE, MOST_PVALUES_AT_ONCE = 32, 1 << 21  # with many splits, words still share each deal
FEWEST_JOBS, SHORTEST_JOB_SECONDS, LONGEST_JOB_SECONDS = 16, 0.05, 1.0
ROW_ENTRIES = 20  # what a word costs beside its occurrences
SECONDS_PER_ENTRY, SECONDS_PER_DEALT_ENTRY, SECONDS_PER_OWN_VALUE = 3e-9, 1e-10, 1e-8
SECONDS_PER_RESAMPLE = {
    "permutation": 1e-11,
    "permutation-plain": 1e-11,
    "bootstrap": 2e-11,
    "bootstrap-separate": 4e-11,
    "iat": 2e-10,
    "iat-weibull": 7e-10,
    "iat-separate": 8e-10,
}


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
    ) -> tuple[Totals, list[str]]:
        """The totals of the first so many words for each of `stops`, and the tests with a NaN."""
        jobs = [job for null in nulls for job in self._jobs(null, words, stops)]
        totals = Totals((len(nulls), len(self.tests)), stops, self.splits, self.keeps_p)
        pieces: dict[tuple[Null, range], dict[int, Any]] = {}
        undefined: set[str] = set()

        def take(number: int, outcome: tuple[list[Any], list[str]]) -> None:
            job, found = jobs[number], outcome[0]
            undefined.update(outcome[1])
            if len(job.splits) < self.splits:
                own = pieces.setdefault(job[:2], {})
                own[job.splits.start] = found
                if sum(each[0].shape[1] for each in own.values()) < self.splits:
                    return
                del pieces[job[:2]]
                joined = np.concatenate([own[start] for start in sorted(own)], -1)
                found = [Tally.of(p, self.keeps_p) for p in joined]
            for test, tally in enumerate(found):
                totals.add(nulls.index(job.null), test, job.block, tally)

        engine.fold(self._run_job, jobs, "Calibrating", take)
        return totals, sorted(undefined)

    def _is_closed(self, name: str, null: Null) -> bool:
        return null.name == "texts" and name in CLOSED_FORMS and self.tests[name] == TESTS[name]

    def _seconds(self, null: Null, counts: Array) -> Array:
        """Roughly what each word costs one core."""
        per_entry = per_word = 0.0
        for name, test in self.tests.items():
            per_entry += (
                SECONDS_PER_DEALT_ENTRY if self._is_closed(name, null) else SECONDS_PER_ENTRY
            )
            per_entry += SECONDS_PER_RESAMPLE.get(name, 0) * self.resamples
            if test != TESTS.get(name):
                calls = self.resamples if name == "statistic" else 1
                per_word += SECONDS_PER_OWN_VALUE * null.n_texts * calls
        return ((counts + ROW_ENTRIES) * per_entry + per_word) * self.splits

    def _jobs(self, null: Null, words: Words, stops: list[int]) -> list[Job]:
        """A job takes a run of words through all splits, or a very common word through some."""
        seconds, jobs = self._seconds(null, words.positions.sizes), []
        longest = np.clip(seconds.sum() / FEWEST_JOBS, SHORTEST_JOB_SECONDS, LONGEST_JOB_SECONDS)
        at_once = np.clip(WORDS_AT_ONCE * self.splits, PVALUES_AT_ONCE, MOST_PVALUES_AT_ONCE)
        filled = np.cumsum(np.maximum(seconds / longest, self.splits / at_once))
        cuts = np.union1d(np.flatnonzero(np.diff(filled // 1)) + 1, [0, *stops])
        for block in itertools.starmap(range, itertools.pairwise(cuts.tolist())):
            own, per_split = words.select(np.array(block)), seconds[block].sum() / self.splits
            most = min(ENTRIES_AT_ONCE / len(own.positions.values), LONGEST_JOB_SECONDS / per_split)
            step = min(1 << int(np.log2(max(1, most))), ROUND)  # so that it divides a round
            size = step * max(1, int(3 * longest / per_split / step))
            jobs += [Job(null, block, own, piece, step) for piece in spans(0, self.splits, size)]
        return jobs

    def _run_job(self, device: Device, job: Job) -> tuple[list[Any], list[str]]:
        """Each test's tally, or p-values if the job has only some splits; and which gave NaN."""
        null, undefined = job.null, set()
        sampled = [name for name in self.tests if not self._is_closed(name, null)]
        p = {name: np.ones((len(job.block), len(job.splits))) for name in sampled}
        for splits in spans(job.splits.start, job.splits.stop, job.step) if sampled else ():
            sample = null.sample(Engine.within(device), job.words, splits)
            plan = Plan(null.resampling_seed(splits.start), 0.05, "none", self.resamples, None)
            words, columns = np.divmod(sample.words, len(splits))
            for name in sampled if len(words) else ():
                outcome = self.tests[name].run(sample, plan)
                p[name][words, columns + splits.start - job.splits.start] = outcome.p
                if outcome.undefined:
                    undefined.add(name)
        deals = Deals(device, null.count(job.words), null.length, null.deals, job.splits)
        found = (p[name] if name in p else CLOSED_FORMS[name](deals) for name in self.tests)
        if len(job.splits) < self.splits:
            return list(found), sorted(undefined)
        return [Tally.of(each, self.keeps_p) for each in found], sorted(undefined)
