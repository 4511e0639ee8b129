"""A user's whole comparison, run again and again with the groups given out at random."""

import itertools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gpuburst.analyses.calibrate.study import Request, Study, describe
from gpuburst.analyses.calibrate.tallies import Tally, Totals
from gpuburst.analyses.compare.cautions import too_few_levels
from gpuburst.analyses.compare.sampling import Unit, check_tests, choose_unit, make_sample
from gpuburst.analyses.compare.summary import describe_design
from gpuburst.analyses.design.grouping import Grouped, is_mixed
from gpuburst.analyses.design.units import make_design
from gpuburst.analyses.result import warn
from gpuburst.analyses.word_tests.base import Plan
from gpuburst.core.arrays import Array
from gpuburst.engine.devices import Cpu
from gpuburst.engine.scheduler import Engine
from gpuburst.kernels.compiler import Device
from gpuburst.kernels.design import Design
from gpuburst.kernels.random import draw
from gpuburst.store.conditions import Column

PLACEBO = "placebo"
SECONDS_PER_PLACEBO, SECONDS_PER_ENTRY = 0.005, 1e-7


@dataclass(frozen=True)
class Placebos:
    grouped: Grouped
    dealing: Design  # by which the groups are given out
    unit: str | None  # as the user gave it, so that each placebo makes its own choice
    request: Request
    plans: dict[str, Plan]
    words: Array

    def run(self, device: Device, splits: range) -> tuple[Array, Array, list[str]]:
        """Tests by words by splits: p, and whether it is significant. Then the tests with a NaN."""
        request, seed = self.request, np.array([self.request.seed], np.uint64)
        p = np.ones((len(request.tests), len(self.words), len(splits)))
        is_found, undefined = np.zeros(p.shape, bool), set()
        labels = np.hstack(list(self.dealing.permutations(request.seed).matrices(Cpu(), splits)))
        places = np.empty(len(self.grouped.texts.vocabulary), np.intp)
        places[self.words] = np.arange(len(self.words))
        for column, own_seed in enumerate(draw(seed, np.array(splits, np.uint64)).tolist()):
            own = self.grouped.but(in_a=labels[self.dealing.units, column] > 0)
            own = own.keeping(is_mixed(own.strata, own.in_a), "")
            unit = choose_unit(own, self.unit).column
            sample = make_sample(Engine.within(device), own, unit, [], 1)[1]
            sample = replace(sample, words=self.words[sample.texts.totals[self.words] > 0])
            for row, (name, test) in enumerate(request.tests.items()):
                if not len(sample.words) or (test.unit == "text" and min(sample.sizes) < 2):
                    continue
                outcome = test.adjusted(sample, plan := replace(self.plans[name], seed=own_seed))
                assert outcome.adjusted is not None
                p[row, places[sample.words], column] = outcome.p
                is_found[row, places[sample.words], column] = outcome.adjusted <= plan.alpha
                if outcome.undefined:
                    undefined.add(name)
        return p, is_found, sorted(undefined)


def _dealt_by(grouped: Grouped, chosen: Unit, wanted: str | None) -> Column | None:
    """The unit, or else a column that clusters the texts, though the comparison ignores it."""
    if chosen.column:
        return chosen.column
    found = chosen if wanted is None else choose_unit(grouped, None)
    few = found.too_few
    return found.column or (few.column if few and few.is_nested and few.n_levels > 2 else None)


def _portable(grouped: Grouped, needs_tokens: bool) -> Grouped:
    """With no tie to its store, which a cluster's workers may not see."""
    tokens = grouped.texts.tokens if needs_tokens else np.empty(0)
    load = (lambda: tokens) if needs_tokens else None
    return grouped.but(texts=replace(grouped.texts, load_tokens=load, load_original=None))


def study_placebos(
    engine: Engine, everyone: Grouped, request: Request, unit: str | None, plans: dict[str, Plan]
) -> Study:
    chosen = choose_unit(everyone, unit)
    real, sample = make_sample(engine, everyone, chosen.column, request.named, request.floors[0])
    check_tests(request.tests, sample, real, chosen)
    dealt_by = _dealt_by(everyone, chosen, unit)
    grouped, dealing = make_design(everyone, dealt_by)
    texts = grouped.texts
    words, reaching = request.words(texts)
    request.check_room("--by", len(words))
    settings: dict[str, Any] = {"by": grouped.by, "groups": grouped.names, "unit": chosen.name}
    settings |= {"within": grouped.within or None, "given_out_by": dealt_by and dealt_by.name}
    settings |= {"null": [PLACEBO], "min_count": request.floors, "splits": request.splits}
    settings |= vars(next(iter(plans.values())))
    engine.identify("calibrate", input=texts, words=words, test=request.tests, **settings)

    needs_tokens = any(test.unit == "gap" for test in request.tests.values())
    placebos = Placebos(_portable(grouped, needs_tokens), dealing, unit, request, plans, words)
    seconds = request.splits * (SECONDS_PER_PLACEBO + SECONDS_PER_ENTRY * texts.counts.nnz)
    pieces = engine.split(range(request.splits), seconds, 1)
    p, is_found, undefined = zip(*engine.map(placebos.run, pieces, "Placebos"), strict=True)

    stops = list(reaching.values())
    totals = Totals((1, len(request.tests)), stops, request.splits, request.keeps_p)
    for test, own in enumerate(np.concatenate(p, axis=-1)):
        for start, stop in itertools.pairwise(sorted({0, *stops})):
            totals.add(0, test, range(start, stop), Tally.of(own[start:stop], request.keeps_p))
    found = [own[:stop].sum(axis=0) for own in np.concatenate(is_found, axis=-1) for stop in stops]
    columns = {"any_found": np.mean(np.sign(found), 1), "median_found": np.median(found, 1)}

    has_order = texts.load_tokens is not None and texts.offsets[-1] < 2**32
    positions = texts.positions(words, np.arange(len(texts.lengths))) if has_order else None
    summary = [
        *texts.summary,
        *describe_design(real, sample, chosen),
        *map(warn, too_few_levels(chosen, grouped.names)),
        f"Each placebo gives the groups out at random by {dealt_by.name if dealt_by else 'text'}, "
        "and runs the whole comparison.",
    ]
    return Study(
        *([PLACEBO], list(reaching), describe(engine.here, texts, words, positions), totals),
        *(sorted(set().union(*undefined)), settings, summary, columns),
    )
