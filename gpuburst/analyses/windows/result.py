"""The chosen lengths, and what follows from them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from gpuburst.analyses.result import Result
from gpuburst.core.errors import GpuburstError, check_choice
from gpuburst.core.wording import listed
from gpuburst.output.plots import windows as plots
from gpuburst.stats.profiles import average_linkage, profile_distances

MOST_COMPARED = 10_000  # inputs, whose pairs take 1.2 GB
PLOT_KINDS = {
    "trace": "The statistic at each chosen length, along the start of the longest stretch.",
    "lengths": "The chosen lengths, beside those for a sequence with no structure.",
    "loss": "The loss for each number of lengths.",
    "tree": "The inputs, clustered by their scale profiles.",
}


def _comparable(profiles: pd.DataFrame) -> pd.DataFrame:
    if not 2 <= len(profiles) <= MOST_COMPARED or profiles.empty:
        raise GpuburstError(
            f"A comparison needs two inputs or more, up to {MOST_COMPARED:,}, and two lengths or "
            "more. Give several files, or use --by."
        )
    return profiles


def _matching(table: pd.DataFrame, name: str | None, event: str | None) -> pd.DataFrame:
    for column, wanted in (("input", name), ("event", event)):
        if wanted is not None:
            if wanted not in (known := table[column].unique()):
                raise GpuburstError(
                    f"There is no {column} {wanted!r}. Give one of {listed(known)}."
                )
            table = table[table[column] == wanted]
    return table


@dataclass(repr=False, eq=False)
class Windows(Result):
    """One row for each chosen length."""

    losses: pd.DataFrame  # `input`, `event`, `k`, `loss` and `windows`, for each k up to the last
    profiles: pd.DataFrame  # the scale profile of each input, by event and window
    load_traces: Mapping[tuple[str, str], Callable[[], plots.Traces]]  # by input and event

    plot_kinds = PLOT_KINDS

    glance = (
        *("input", "event", "window", "covers_from", "covers_to"),
        *("loss", "baseline_window", "share_used"),
    )

    @property
    def distances(self) -> pd.DataFrame:
        """Each pair of inputs, nearest first. A distance of 1 is a factor of two."""
        profiles = _comparable(self.profiles)
        clusters = self.table.groupby("input")["cluster"].first()[profiles.index].to_numpy(int)
        a, b = np.triu_indices(len(profiles), 1)
        columns = {
            "input_a": profiles.index[a],
            "input_b": profiles.index[b],
            "distance": profile_distances(profiles.to_numpy()),
            "cluster_a": clusters[a],
            "cluster_b": clusters[b],
        }
        return pd.DataFrame(columns).sort_values("distance", kind="stable", ignore_index=True)

    def gallery(self) -> dict[str, Callable[[], Any]]:
        kinds = [kind for kind in PLOT_KINDS if kind != "tree" or "cluster" in self.table]
        return {PLOT_KINDS[kind]: partial(self.plot, kind=kind) for kind in kinds}

    def plot(
        self,
        ax: Any = None,
        kind: str | None = None,
        *,
        input: str | None = None,
        event: str | None = None,
    ) -> Any:
        """`kind` is "trace" (the default for one choice), "lengths", "loss" or "tree".

        `input` and `event` keep only their choices. A trace shows the first of those.
        """
        table, losses = (_matching(each, input, event) for each in (self.table, self.losses))
        kind = kind or self.plot_kind or ("lengths" if len(table) > self.settings["k"] else "trace")
        check_choice("--plot-kind", kind, PLOT_KINDS)
        if kind == "trace":
            first = table.iloc[0]
            return plots.statistic_along(self.load_traces[first["input"], first["event"]](), ax)
        if kind == "tree":
            rows = self.profiles.index.isin(table["input"])
            profiles = _comparable(self.profiles.loc[rows, list(table["event"].unique())])
            return plots.tree(average_linkage(profiles.to_numpy()), list(profiles.index), ax)
        if kind == "loss":
            return plots.loss_against_k(losses, ax)
        return plots.chosen_lengths(table, ax)
