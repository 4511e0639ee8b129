"""Does the default comparison hold its error rates, and find what is there?"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import zarr
from numpy.typing import NDArray
from pydantic import PositiveFloat
from scipy.sparse import csr_array, vstack
from study import Count, Outputs, Seed, Some, Source, Study, main

import gpuburst as gb

Tokens = NDArray[np.uint32]
Trial = dict[str, Any]  # the arguments of a comparison in which nothing differs

CORRECTIONS = ("weighted", "bh", "max-t")
LEVELS = {"05": 0.05, "002": 0.002}
LEAST_COUNT = 20  # of the words whose p-values are counted; all words are corrected for


class Texts:
    """A corpus's tokens, read from its store."""

    def __init__(self, source: Source, reading: dict[str, Any] | None, seed: int) -> None:
        corpus = gb.open(source, **reading or {})
        store: Any = zarr.open_group(corpus.path, mode="r")
        tokens, self.random = store["tokens"][:], np.random.default_rng(seed)
        self.tokens: list[Tokens] = np.split(tokens, store["offsets"][1:-1])
        self.n_words = int(tokens.max()) + 1

    def cut(self, text: Tokens, length: int) -> tuple[Tokens, Tokens]:
        """A stretch and the rest. It starts anywhere and wraps round, so no part is favoured."""
        turned = np.roll(text, -self.random.integers(max(1, len(text))))
        return turned[:length], turned[length:]

    def drawn(self) -> list[Tokens]:
        return [self.tokens[x] for x in self.random.permutation(len(self.tokens))]

    def trial(self, a: list[Tokens], b: list[Tokens], **options: Any) -> Trial:
        rows = [csr_array(np.bincount(text, minlength=self.n_words)[None]) for text in a + b]
        return {"source": vstack(rows), "by": ["a"] * len(a) + ["b"] * len(b), **options}


def rates(study: Study, make: Callable[[], Trial], runs: int) -> dict[str, float]:
    """Percentages: of words at each level, and of runs with any word or an overall difference."""
    rows = []
    for run in range(runs):
        options: Trial = make() | study.computing | {"seed": run, "quiet": True}
        results = {name: gb.compare(correction=name, **options) for name in CORRECTIONS}
        table = results["weighted"].table
        p = table["p"][table["count"] >= LEAST_COUNT]
        rows.append(
            {f"words_{name}": (p <= level).mean() for name, level in LEVELS.items()}
            | {f"any_{name}": each.table["significant"].any() for name, each in results.items()}
            | {"overall": results["weighted"].settings["overall_p"] <= 0.05}
        )
    return (100 * pd.DataFrame(rows).mean()).round(3).to_dict()


def lengths(
    study: Study,
    *,
    source: Source,
    cuts: Some[tuple[Count, Count]],
    reading: dict[str, Any] | None = None,
    runs: Count = 100,
    seed: Seed = 0,
) -> Outputs:
    """For each of `cuts`, so many random texts are cut to so many tokens, against the others."""
    texts = Texts(source, reading, seed)

    def rows() -> Iterator[dict[str, float]]:
        for size, length in cuts:

            def make(size: int = size, length: int = length) -> Trial:
                drawn = texts.drawn()
                return texts.trial([texts.cut(x, length)[0] for x in drawn[:size]], drawn[size:])

            yield {"texts": size, "tokens": length, **rates(study, make, runs)}

    yield "rates.tsv", pd.DataFrame(rows())


def graded(
    study: Study,
    *,
    source: Source,
    shortest: Count,
    longest: Count,
    reading: dict[str, Any] | None = None,
    runs: Count = 100,
    seed: Seed = 0,
) -> Outputs:
    """The texts are cut to lengths that rise evenly in the logarithm. The shorter half is A."""
    texts = Texts(source, reading, seed)
    sizes = np.geomspace(shortest, longest, len(texts.tokens)).astype(int)

    def make() -> Trial:
        cut = [texts.cut(text, size)[0] for text, size in zip(texts.drawn(), sizes, strict=True)]
        return texts.trial(cut[: len(cut) // 2], cut[len(cut) // 2 :])

    yield "rates.tsv", pd.DataFrame([rates(study, make, runs)])


def pairs(
    study: Study,
    *,
    source: Source,
    tokens: Count,
    reading: dict[str, Any] | None = None,
    runs: Count = 100,
    seed: Seed = 0,
) -> Outputs:
    """A stretch of each text is paired with the rest of that text."""
    texts = Texts(source, reading, seed)

    def make() -> Trial:
        a, b = zip(*(texts.cut(x, tokens) for x in texts.tokens if len(x) > tokens), strict=True)
        metadata = pd.DataFrame({"text": [*range(len(a))] * 2})
        return texts.trial(list(a), list(b), metadata=metadata, within="text")

    yield "rates.tsv", pd.DataFrame([rates(study, make, runs)])


def spread(
    study: Study,
    *,
    sizes: tuple[Count, Count],
    variation: tuple[PositiveFloat, PositiveFloat],
    words: Count = 2000,
    runs: Count = 20,
    seed: Seed = 0,
) -> Outputs:
    """Simulated groups with equal means, whose rates have different coefficients of variation."""
    random, shapes = np.random.default_rng(seed), np.repeat(variation, sizes)[:, None] ** -2.0

    def make() -> Trial:
        means = random.gamma(shapes, np.geomspace(1, 300, words) / shapes)
        labels = np.repeat(["a", "b"], sizes)
        return {"source": random.poisson(means), "by": labels, "lengths": [10**6] * len(labels)}

    yield "rates.tsv", pd.DataFrame([rates(study, make, runs)])


def labels(
    study: Study, *, source: Source, reading: dict[str, Any] | None = None, **options: Any
) -> Outputs:
    """Placebos of a real comparison, with its default unit and with none."""
    corpus = gb.open(source, **reading or {})
    results = [study.call(gb.calibrate, corpus, unit=unit, **options) for unit in (None, "none")]
    tables = [each.table.assign(unit=each.settings["unit"] or "none") for each in results]
    yield "rates.tsv", pd.concat(tables)


def known(
    study: Study,
    *,
    source: Source,
    expected: list[str] | None = None,
    reading: dict[str, Any] | None = None,
    **options: Any,
) -> Outputs:
    """A real difference: how many words are found, and the rows of those that are `expected`."""
    result = study.call(gb.compare, source, **reading or {}, **options)
    table, settings = result.table, result.settings
    found = {"words": len(table), "significant": table["significant"].sum()}
    yield "found.tsv", pd.DataFrame([found | {x: settings[x] for x in ("unit", "overall_p")}])
    yield "expected.tsv", table[table["word"].isin(expected or [])]


if __name__ == "__main__":
    main(__doc__, lengths, graded, pairs, spread, labels, known)
