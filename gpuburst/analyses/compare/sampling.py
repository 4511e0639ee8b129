"""From grouped texts to the sample that the tests get, or to the reason why they cannot run."""

import numpy as np
from scipy.sparse import csr_array

from gpuburst.analyses.texts.collection import Texts
from gpuburst.analyses.texts.groups import Groups
from gpuburst.analyses.word_tests.base import Sample, WordTest
from gpuburst.core.arrays import Array
from gpuburst.core.errors import GpuburstError
from gpuburst.core.wording import counted, listed, note
from gpuburst.engine.scheduler import Engine
from gpuburst.store.conditions import LEFT_OUT, Column


def make_sample(
    engine: Engine, texts: Texts, groups: Groups, unit: str | None, named: list[str], min_count: int
) -> Sample:
    is_grouped, is_empty = groups.of_text != LEFT_OUT, texts.lengths == 0
    notes = groups.notes + note("Left out as empty", texts.names.filter(is_grouped & is_empty))
    in_a = groups.of_text[is_grouped & ~is_empty] == 0
    for name, is_in in zip(groups.names, (in_a, ~in_a), strict=True):
        if not is_in.any():
            raise GpuburstError(f"The group {name} has no text with words. Choose other groups.")
    texts = texts.subset(is_grouped & ~is_empty).noting(notes)
    words = texts.choose_words(named, min_count)
    if unit is None:
        return Sample(texts.counts, words, texts.lengths, in_a, engine, texts, in_a)
    units, notes = _units(texts, unit, in_a)
    ones, everyone = np.ones(len(units), texts.counts.dtype), np.arange(len(units), dtype=np.int32)
    members = csr_array((ones, (everyone, units.astype(np.int32))))
    counts = texts.counts @ members
    counts.sort_indices()
    return Sample(
        counts,
        words,
        texts.lengths @ members,
        in_a @ members > 0,
        engine,
        texts.noting(notes),
        in_a,
    )


def _units(texts: Texts, name: str, in_a: Array) -> tuple[Array, list[str]]:
    """The number of each text's unit. A text with a blank cell is a unit of its own."""
    column = Column(texts, name)
    is_blank = column.codes == LEFT_OUT
    codes = np.where(is_blank, len(column.values) + np.arange(len(in_a)), column.codes)
    if len(shared := np.intersect1d(codes[in_a], codes[~in_a])):
        values = listed([repr(column.values[code]) for code in shared])
        raise GpuburstError(
            f"Both groups hold texts of {column.name} {values}. "
            "A unit can be in one group only: leave it out with --where, or drop --unit."
        )
    distinct, units = np.unique(codes, return_inverse=True)
    return units, [
        *column.notes,
        *note(f"Units of their own, with no {column.name}", texts.names.filter(is_blank)),
        f"Summed by {column.name} into {counted(len(distinct), 'unit')}, called texts below.",
    ]


def check_tests(
    tests: dict[str, WordTest], sample: Sample, groups: list[str], has_units: bool
) -> None:
    for name, test in tests.items():
        if test.unit == "gap":
            sample.texts.need_positions(f"The {name} test")
        if test.unit == "text" and min(sample.sizes) < 2:
            remedy = "Drop --unit" if has_units else "Cut it into pieces with --segment N"
            if not (has_units or sample.texts.load_tokens):
                remedy = "Give the counts of each text"
            other = "iat" if sample.texts.load_tokens else "llr"
            raise GpuburstError(
                f"The group {groups[sample.sizes[1] < 2]} has 1 text. The {name} test measures how "
                f"much texts vary within each group, so it needs two. {remedy}, "
                f"or use --test {other}."
            )
