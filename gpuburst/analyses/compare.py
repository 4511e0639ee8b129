"""Which words differ between two groups of texts."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from gpuburst.analyses.groups import LEFT_OUT, Groups, two_groups
from gpuburst.analyses.result import Result, strings, warn
from gpuburst.analyses.word_tests import permutation
from gpuburst.analyses.word_tests.base import Outcome, Plan, Sample
from gpuburst.core.arrays import Array, ascending
from gpuburst.core.errors import GpuburstError, check_probability, check_whole
from gpuburst.core.wording import counted, note
from gpuburst.engine.scheduler import Engine
from gpuburst.output.plots.words import volcano
from gpuburst.stats.sequential import MOST_RESAMPLES
from gpuburst.store.corpus import Corpus
from gpuburst.store.opening import Source, open_store


class Comparison(Result):
    """One row for each word, smallest p first."""

    glance = (
        "word",
        "count_a",
        "count_b",
        "log_ratio",
        "favours",
        "p",
        "p_adjusted",
        "significant",
    )

    def plot(self, ax: Any = None) -> Any:
        return volcano(self.table, self.settings["groups"], ax)


def compare(
    source: Source,
    *,
    by: str | None = None,
    groups: Any = None,
    min_count: int = 5,
    alpha: float = 0.05,
    resamples: int | None = None,
    max_resamples: int | None = None,
    seed: int = 0,
    device: str = "auto",
    workers: int | None = None,
    quiet: bool = False,
    **reading: Any,
) -> Comparison:
    """Test every word for a difference in frequency between two groups of texts.

    The statistic is the absolute difference of the groups' mean frequencies, and the texts' labels
    are permuted (Lijffijt 2013, §4.4.5). Benjamini-Hochberg corrects for the number of words.

    Args:
        source: A corpus, or anything that `gb.open` takes. `reading` holds its options.
        by: The metadata column that gives each text's group.
        groups: One or two groups, each a value, a list or a range such as "1840..1879".
        min_count: Test the words that occur this often in both groups together.
        alpha: The false discovery rate.
        resamples: Use exactly so many. By default each word gets as many as it needs.
        max_resamples: The cap on that. By default one word alone can pass the correction.
    """
    min_count = check_whole("--min-count", min_count, 0)
    if resamples is not None and max_resamples is not None:
        raise GpuburstError("--resamples fixes the number of resamples. Drop --max-resamples.")
    plan = Plan(
        Engine(device, workers, quiet),
        check_whole("--seed", seed, 0, 2**64 - 1),
        check_probability("--alpha", alpha),
        _check_resamples("--resamples", resamples),
        _check_resamples("--max-resamples", max_resamples),
    )
    if by is None:
        raise GpuburstError("Name the metadata column that holds the groups with --by.")
    corpus = open_store(source, quiet=quiet, **reading)
    if not isinstance(corpus, Corpus):
        raise GpuburstError(f"compare needs texts, but {corpus.name} is a {corpus.kind}.")
    chosen = two_groups(corpus, by, groups)
    sample, notes = _sample(corpus, chosen, min_count)
    outcome = permutation.run(sample, plan)
    table = _table(corpus.vocabulary, sample, chosen.names, outcome, plan)

    sides = [
        f"{name} ({counted(size, 'text')}, {counted(tokens, 'token')})"
        for name, size, tokens in zip(chosen.names, sample.sizes, sample.tokens, strict=True)
    ]
    summary = [
        *corpus.summary,
        *chosen.notes,
        *notes,
        f"A is {sides[0]} and B is {sides[1]}.",
        f"Permutation test on {plan.engine.name}, up to {outcome.resamples.max():,} resamples.",
        *outcome.notes,
        *_check_power(sample, plan, table),
        f"Significant at a false discovery rate of {plan.alpha:g}: {table['significant'].sum():,} "
        f"of {counted(len(table), 'word')} with a count of at least {max(1, min_count):,}.",
    ]
    settings = {
        "input": corpus.name,
        "by": by,
        "groups": chosen.names,
        "tokens": sample.tokens.tolist(),
        "test": "permutation",
        "correction": "bh",
        "alpha": plan.alpha,
        "min_count": min_count,
        "resamples": plan.resamples,
        "max_resamples": plan.max_resamples,
        "seed": plan.seed,
        "device": plan.engine.name,
    }
    return Comparison(table, settings, summary, corpus.sources)


def _check_resamples(option: str, value: int | None) -> int | None:
    return None if value is None else check_whole(option, value, 1, MOST_RESAMPLES)


def _sample(corpus: Corpus, groups: Groups, min_count: int) -> tuple[Sample, list[str]]:
    lengths = np.diff(corpus.offsets)
    is_grouped = groups.of_text != LEFT_OUT
    texts = np.flatnonzero(is_grouped & (lengths > 0))
    for name, size in zip(
        groups.names, np.bincount(groups.of_text[texts], minlength=2), strict=True
    ):
        if size < 2:
            raise GpuburstError(
                f"The group {name} has {counted(size, 'text')}. The test measures how much texts "
                "vary within each group, so it needs at least two in each."
            )
    counts = corpus.counts if len(texts) == len(lengths) else corpus.counts[:, texts]
    totals = counts @ np.ones(len(texts), counts.dtype)
    words = np.flatnonzero(totals >= max(1, min_count))
    if not len(words):
        raise GpuburstError(f"No word occurs {min_count:,} times. Lower --min-count.")
    sample = Sample(counts, words, lengths[texts], groups.of_text[texts] == 0)
    return sample, note("Left out as empty", corpus.names.filter(is_grouped & (lengths == 0)))


def _check_power(sample: Sample, plan: Plan, table: pd.DataFrame) -> list[str]:
    """Warn where a floor on the p-values, and not the data, may be why nothing is significant."""
    if table["significant"].any():
        return []
    size_a, size_b = sample.sizes
    # Past 64 in the smaller group the floor is too low to matter.
    floor = (1 + (size_a == size_b)) / math.comb(size_a + size_b, min(size_a, size_b, 64))
    if floor > plan.alone(len(table)):
        needed = math.ceil(floor / plan.alone(len(table)))
        reach = "any word" if floor > plan.alpha else f"fewer than {needed:,} words"
        return [
            warn(
                f"Groups of {size_a} and {size_b} texts are too small for {reach} to be "
                f"significant: no p-value can be under {floor:.2g}. Add texts."
            )
        ]
    if plan.resamples and table["p"].iloc[0] * (1 + plan.resamples) < 1.5:
        return [
            warn(
                f"With {plan.resamples:,} resamples the smallest p-values are at their floor, and "
                "do not pass the correction. Leave out --resamples to let the number adapt."
            )
        ]
    return []


def _order(p: Array, significant: Array, sample: Sample) -> Array:
    """Smallest p first. Among significant words of one p, the clearest difference comes first."""
    order = ascending(p)
    head = order[: significant.sum()]
    top = replace(sample, words=sample.words[head])
    variation = top.sums.squares - top.sums.frequencies.sum(axis=0) ** 2 / len(top.lengths)
    clarity = (top.means[0] - top.means[1]) ** 2 / np.maximum(variation, 1e-300)
    order[: len(head)] = head[np.lexsort([-clarity, p[head]])]
    return order


def _table(
    vocabulary: pa.Array, sample: Sample, names: list[str], outcome: Outcome, plan: Plan
) -> pd.DataFrame:
    adjusted = plan.adjust(outcome.p)
    order = _order(outcome.p, adjusted <= plan.alpha, sample)
    sample = replace(sample, words=sample.words[order])
    counts, texts, means = sample.sums.counts, sample.sums.texts, sample.means
    halved = np.maximum(counts, 0.5)
    adjusted = adjusted[order]
    is_tied = np.abs(means[0] - means[1]) <= 1e-12 * means[0]
    columns: dict[str, Any] = {"word": strings(vocabulary, sample.words)}
    pairs = {
        "count": counts,
        "per_million": counts * (1e6 / sample.tokens[:, None]),
        "mean_per_million": means * 1e6,
        "texts": texts,
    }
    for name, (a, b) in pairs.items():
        columns |= {f"{name}_a": a, f"{name}_b": b}
    columns |= {
        "log_ratio": np.log2(halved[0] / halved[1] * (sample.tokens[1] / sample.tokens[0])),
        "dp_norm": sample.sums.dp / (1 - sample.lengths.min() / sample.tokens.sum()),
        "favours": strings([*names, ""], np.where(is_tied, 2, means[0] < means[1])),
        "p": outcome.p[order],
        "p_adjusted": adjusted,
        "significant": adjusted <= plan.alpha,
        "resamples": outcome.resamples[order],
    }
    return pd.DataFrame(columns, copy=False)
