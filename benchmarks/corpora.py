"""`compare` beside its baselines."""

from collections.abc import Iterator

import numpy as np

import gpuburst as gb
from benchmarks import baselines, inputs
from benchmarks.timing import Row, best_time
from gpuburst.analyses.groups import two_groups

PRODUCT = "float32 matrix product"


def permutations(device: str) -> Iterator[Row]:
    for shape in ("long", "middling"):
        path, groups = inputs.corpus(shape)
        corpus = gb.open(path)
        in_a = two_groups(corpus, groups["by"], groups.get("groups")).of_text == 0
        frequencies = (corpus.counts / np.diff(corpus.offsets)).astype(np.float32).toarray()
        name = f"{len(in_a)} {shape} texts"

        def compare(**options: int) -> tuple[float, np.ndarray, np.ndarray]:
            seconds, result = best_time(
                lambda: gb.compare(path, device=device, quiet=True, **groups, **options)  # noqa: B023
            )
            table = result.table.set_index("word").reindex(corpus.vocabulary.to_pylist())  # noqa: B023
            is_guarded = any("guard is on" in line for line in result.summary)
            return seconds, table["p"].to_numpy(), is_guarded

        for options in ({"resamples": 9_999, "min_count": 1}, {}):
            seconds, p, is_guarded = compare(**options)
            tested = frequencies[~np.isnan(p)]
            slow, expected = best_time(lambda: baselines.permutation_p(tested, in_a, 9_999))  # noqa: B023
            # The permutations differ, so the p-values agree up to Monte Carlo error.
            error = p[~np.isnan(p)] - expected
            assert np.quantile(error, 0.001) > -0.03  # float32 takes some near ties for ties
            assert is_guarded or error.max() < 0.04
            how = "9,999 permutations" if options else f"adaptive, down to p = {np.nanmin(p):.0e}"
            work = f"`compare`, {len(tested):,} words in {name}, {how}" + ", guard on" * is_guarded
            target = (10 if options else 1) if shape == "long" else None
            yield Row(work, seconds, f"{PRODUCT}, 9,999", slow, target)
