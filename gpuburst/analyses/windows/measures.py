"""From `--event` and `--statistic` to what is measured in each store."""

from typing import Any, NamedTuple

from gpuburst.analyses.windows.signals import Signal, Statistic
from gpuburst.core.arrays import as_list
from gpuburst.core.errors import GpuburstError, check_choice
from gpuburst.store.base import Store
from gpuburst.store.corpus import Corpus
from gpuburst.store.flags import Flags
from gpuburst.store.series import Series

AVERAGES = ("frequency", "mean")  # these have exact distances
STATISTICS = (*AVERAGES, "hapax", "ttr")
DEFAULT_POSITIONS = 10_000


def check_statistic(statistic: Any) -> None:
    if not callable(statistic):
        check_choice("--statistic", statistic, STATISTICS)


class Measure(NamedTuple):
    statistic: Statistic
    event: str | None

    @property
    def statistic_name(self) -> str:
        own = self.statistic
        return own if isinstance(own, str) else getattr(own, "__name__", "statistic")

    @property
    def name(self) -> str:
        return self.event or self.statistic_name

    def signal(self, store: Store) -> Signal:
        if self.event or isinstance(store, Flags):
            return Signal.of_event(store.find(self.name, overlapping=True), store.stretches)
        if isinstance(store, Series):
            return Signal(store.read, store.stretches)
        return Signal(store.array("tokens").read, store.stretches)


def choose_measures(stores: list[Store], event: Any, statistic: Statistic | None) -> list[Measure]:
    events = as_list(event)
    if not all(isinstance(each, str) and each.strip() for each in events):
        raise GpuburstError("--event takes text such as G+C or a word. An array is an input.")
    if statistic is None:
        is_numeric = not events and any(isinstance(store, Series) for store in stores)
        statistic = "mean" if is_numeric else "frequency"
    check_statistic(statistic)
    if events:
        if isinstance(statistic, str) and statistic != "frequency":
            raise GpuburstError(f"--statistic {statistic} takes no --event. Leave one of them out.")
        return [Measure(statistic, each) for each in dict.fromkeys(events)]
    for store in stores:
        if isinstance(store, Corpus) and statistic in AVERAGES:
            raise GpuburstError(
                f"{store.name} is a corpus. Give a word as --event, or --statistic hapax or ttr."
            )
        if isinstance(store, Series) and statistic == "frequency":
            raise GpuburstError(f"{store.name} is a numeric series. Use --statistic mean.")
        if not isinstance(store, Corpus | Series | Flags):
            raise GpuburstError(
                f"{store.name} is a genome. Give --event, such as G+C or CpG, for its frequency."
            )
    return [Measure(statistic, None)]
