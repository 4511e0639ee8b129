"""The three bootstrap tests of the difference in mean frequency."""

from gpuburst.analyses.word_tests import text_resampling
from gpuburst.analyses.word_tests.base import Outcome, Plan, Sample
from gpuburst.core.arrays import Array
from gpuburst.kernels.compiler import Device
from gpuburst.kernels.resampling import count_exceedances, count_tails
from gpuburst.kernels.rows import bootstrap_rows, sign_rows
from gpuburst.kernels.weights import Bootstrap
from gpuburst.stats import text_tests

DRAW_COST = 8  # beside that of dealing a text


def pooled(sample: Sample, plan: Plan) -> Outcome:
    """Both groups are drawn from all texts."""
    weights = sample.design.bootstrap(plan.seed)

    def task(device: Device, part: Sample, resamples: range) -> Array:
        return count_exceedances(device, bootstrap_rows(part, weights), weights, resamples)

    count = text_resampling.counter(sample, "Bootstrap", task, DRAW_COST)
    return plan.estimate(sample, count)


def normal(sample: Sample, plan: Plan) -> Outcome:
    """The limit of `pooled` for many texts."""
    z = text_tests.pooled_z(sample.moments.means, sample.moments.squares, sample.sizes)
    return Outcome(text_tests.normal_p(z), statistic=z, direction=z, z=z)


def separate(sample: Sample, plan: Plan) -> Outcome:
    """Each group is drawn from itself, at the size of the smaller one."""
    size = min(sample.sizes)
    weights = Bootstrap(plan.seed, sample.design.in_a, (size, size), (1, -1), is_pooled=False)

    def task(device: Device, part: Sample, resamples: range) -> Array:
        at_most, at_least = count_tails(device, sign_rows(part, weights), weights, resamples)
        return at_most + (len(resamples) - at_least)

    count = text_resampling.counter(sample, "Bootstrap", task, DRAW_COST)
    return plan.two_tailed(count, len(sample.words))
