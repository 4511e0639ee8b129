"""The regions of a scan, with its plot and its tracks."""

import os
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gpuburst.analyses.result import Result
from gpuburst.analyses.scan.findings import (
    Findings,
)
from gpuburst.analyses.scan.tracks import TRACK_VALUES, profile, track_intervals, track_name
from gpuburst.core.atomic import built_aside
from gpuburst.core.errors import GpuburstError, check_choice, check_whole
from gpuburst.core.paths import PathLike, check_destination, user_path
from gpuburst.engine.scheduler import Engine
from gpuburst.output.bed import write_bed
from gpuburst.output.plots.scan import frequency_panels
from gpuburst.output.tracks import TRACK_ENDINGS, check_writable, write_track

MOST_PANELS = 12


@dataclass(repr=False, eq=False)
class Scan(Result):
    """One row for each region, in order of position. Coordinates are 0-based and half-open."""

    findings: list[Findings]
    engine: Engine

    writers = Result.writers | {".bed": write_bed}

    @property
    def glance(self) -> tuple[str, ...]:  # type: ignore[override]
        scans = self.settings["scans"]
        varied = [key for key in ("input", "event", "window") if len({s[key] for s in scans}) > 1]
        return (
            *varied,
            "sequence",
            "start",
            "end",
            "direction",
            "peak_count",
            "expected",
            "log10_p",
        )

    def plot(self, ax: Any = None) -> Any:
        """A panel for each input, event and window, up to twelve. `ax` gets the first alone."""
        shown = self.findings[: MOST_PANELS if ax is None else 1]
        ax = frequency_panels([profile(self.engine, each) for each in shown], ax)
        if len(shown) < len(self.findings):
            ax.set_title(f"{len(shown)} of {len(self.findings)} scans", loc="right", fontsize=9)
        return ax

    def save_track(
        self, path: PathLike, value: str = "frequency", step: int | None = None
    ) -> list[Path]:
        """Write a bedGraph or bigWig file for each input, event and window, and return their paths.

        `path` may hold `{input}`, `{event}` and `{window}`. `value` is "frequency", "log10-p"
        (as -log10 p) or "obs-exp". `step` is a tenth of the window by default.
        """
        step = check_track(path, value, step)
        sweeps = [each.sweep for each in self.findings]
        names = [track_name(os.fspath(path), s.input, s.event, s.window) for s in sweeps]
        if len(set(names)) < len(names):
            raise GpuburstError(
                f"--track {path} gives {len(names)} tracks no names of their own. "
                "Put {input}, {event} or {window} in it."
            )
        paths = [self.check_output(name, TRACK_ENDINGS) for name in names]
        with ExitStack() as drafts:
            for own, sweep in zip(paths, sweeps, strict=True):
                blocks = track_intervals(self.engine, sweep, value, step)
                draft, store = drafts.enter_context(built_aside(own)), sweep.store
                has_values = np.diff(sweep.windows.first_starts.searchsorted(store.offsets)) > 0
                write_track(draft, store.names, np.diff(store.offsets), has_values, blocks)
        return paths


def check_track(path: PathLike, value: str, step: int | None) -> int | None:
    check_choice("--track-value", value, TRACK_VALUES)
    # A folder whose name holds a placeholder is checked once that is filled in.
    path = user_path(path)
    check_writable(check_destination(path.name if "{" in str(path.parent) else path, TRACK_ENDINGS))
    return None if step is None else check_whole("--track-step", step, 1)
