"""The chosen lengths, and what follows from them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from gpuburst.analyses.result import Result
from gpuburst.core.errors import GpuburstError, check_choice
from gpuburst.core.wording import listed
from gpuburst.output.plots import windows as plots
from gpuburst.readers.options import PathLike
from gpuburst.stats.profiles import average_linkage, profile_distances

PLOT_KINDS = {
    "trace": "The statistic at each chosen length, along the start of the longest stretch.",
    "lengths": "The chosen lengths, beside those for a sequence with no structure.",
    "loss": "The loss for each number of lengths.",
    "tree": "The inputs, clustered by their chosen lengths.",
}


def profiles_of(table: pd.DataFrame) -> pd.DataFrame:
    """The chosen lengths of each input that has a choice for every event, in one row."""
    ranked = table.assign(rank=table.groupby(["input", "event"]).cumcount())
    wide = ranked.pivot(index="input", columns=["event", "rank"], values="window")
    return wide.loc[table["input"].unique()].dropna()


def _compared(table: pd.DataFrame) -> pd.DataFrame:
    if len(profiles := profiles_of(table)) < 2:
        raise GpuburstError("A comparison needs two inputs or more. Give them, or use --by.")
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
    load_traces: dict[tuple[str, str], Callable[[], plots.Traces]]  # by input and event
    plot_kind: str | None = None

    glance = (
        *("input", "event", "window", "covers_from", "covers_to"),
        *("loss", "baseline_window", "share_used"),
    )

    @property
    def profiles(self) -> pd.DataFrame:
        """The scale profiles: a row of chosen lengths for each input."""
        return _compared(self.table)

    @property
    def distances(self) -> pd.DataFrame:
        """Each pair of inputs, nearest first. A distance of 1 is a factor of two in the lengths."""
        profiles = self.profiles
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

    def save_distances(self, path: PathLike, *, force: bool = False) -> None:
        self.save_table(self.distances, path, force)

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
            profiles = _compared(table)
            return plots.tree(average_linkage(profiles.to_numpy()), list(profiles.index), ax)
        if kind == "loss":
            return plots.loss_against_k(losses, ax)
        return plots.chosen_lengths(table, ax)
