"""From grouped texts to the sample that the tests get, or to the reason why they cannot run."""

from typing import Any, NamedTuple

from gpuburst.analyses.design.clusters import Clusters, best_unit, find_clusters, too_few
from gpuburst.analyses.design.grouping import Grouped
from gpuburst.analyses.design.units import count_by_unit, make_design
from gpuburst.analyses.word_tests import TESTS
from gpuburst.analyses.word_tests.base import Sample, WordTest
from gpuburst.core.errors import GpuburstError
from gpuburst.core.wording import counted, listed
from gpuburst.engine.scheduler import Engine
from gpuburst.store.conditions import Column

NO_UNIT = "none"


class Unit(NamedTuple):
    column: Column | None = None  # if not each text
    found: Clusters | None = None  # if the metadata gave it
    too_few: Clusters | None = None

    @property
    def name(self) -> str | None:
        return self.column.name if self.column else None


def choose_unit(grouped: Grouped, wanted: Any) -> Unit:
    if not (wanted is None or isinstance(wanted, str)):
        raise GpuburstError("unit= names a column. Put each text's unit in a column of metadata=.")
    if wanted is not None and wanted.casefold() == NO_UNIT:
        return Unit()
    clusters = find_clusters(grouped) if wanted is None else []
    best, few = best_unit(clusters), too_few(clusters, grouped)
    if wanted is not None:
        column = Column.named(grouped.texts, wanted, na_is_blank=True)
    elif best:
        column = best.column
    else:
        return Unit(too_few=few)
    # A blank cell must not set free the texts that another column joins.
    while other := best_unit([each for each in clusters if column.can_fill_from(each.column)]):
        column = column.or_else(other.column)
    return Unit(grouped.with_whole_texts(column), best, few)


def make_sample(
    engine: Engine, grouped: Grouped, unit: Column | None, named: list[str], min_count: int
) -> tuple[Grouped, Sample]:
    """The texts that the design can use, and their counts by unit."""
    grouped, design = make_design(grouped, unit)
    words = grouped.texts.choose_words(named, min_count)
    counts, lengths = count_by_unit(grouped.texts, design)
    return grouped, Sample(counts, words, lengths, design, engine, grouped.texts)


def check_tests(tests: dict[str, WordTest], sample: Sample, grouped: Grouped, unit: Unit) -> None:
    name, first = next(iter(tests.items()))
    if grouped.within and not first.keeps_strata:
        able = listed([name for name, test in TESTS.items() if test.keeps_strata])
        raise GpuburstError(
            f"The {name} test cannot compare within strata. Drop --within, or use one of: {able}."
        )
    for name, test in tests.items():
        if test.unit == "gap":
            sample.texts.need_positions(f"The {name} test")
        if test.unit == "text" and min(sample.sizes) < 2:
            raise GpuburstError(
                f"The group {grouped.names[sample.sizes[1] < 2]} has "
                f"{counted(1, 'unit' if unit.column else 'text')}"
                f"{' that can be compared' if grouped.within else ''}. The {name} test measures "
                f"how much texts vary within each group, so it needs two. {_remedy(grouped, unit)}"
            )


def _remedy(grouped: Grouped, unit: Unit) -> str:
    if unit.column:
        return "Give --unit none."
    if grouped.within:
        return "Use wider strata, or drop --within."
    if grouped.texts.load_tokens:
        return "Cut it into pieces with --segment N, or use --test iat."
    return "Give the counts of each text, or use --test llr."
