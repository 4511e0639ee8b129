"""The chosen lengths, and what follows from them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from gpuburst.analyses.result import Result
from gpuburst.core.errors import GpuburstError, check_choice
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


@dataclass(repr=False, eq=False)
class Windows(Result):
    """One row for each chosen length."""

    losses: pd.DataFrame  # `input`, `event`, `k`, `loss` and `windows`, for each k up to the last
    load_traces: Callable[[], plots.Traces]
    plot_kind: str | None = None

    glance = (
        *("input", "event", "window", "covers_from", "covers_to"),
        *("loss", "baseline_window", "share_used"),
    )

    @property
    def profiles(self) -> pd.DataFrame:
        """The scale profiles: a row of chosen lengths for each input."""
        if len(profiles := profiles_of(self.table)) < 2:
            raise GpuburstError("A comparison needs two inputs or more. Give them, or use --by.")
        return profiles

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

    def plot(self, ax: Any = None, kind: str | None = None) -> Any:
        """`kind` is "trace" (the default for one choice), "lengths", "loss" or "tree"."""
        is_single = len(self.table) == self.settings["k"]
        kind = kind or self.plot_kind or ("trace" if is_single else "lengths")
        check_choice("--plot-kind", kind, PLOT_KINDS)
        if kind == "trace":
            return plots.statistic_along(self.load_traces(), ax)
        if kind == "tree":
            profiles = self.profiles
            return plots.tree(average_linkage(profiles.to_numpy()), list(profiles.index), ax)
        if kind == "loss":
            return plots.loss_against_k(self.losses, ax)
        return plots.chosen_lengths(self.table, ax)
