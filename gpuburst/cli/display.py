"""Results on the terminal, in a pipe or in files."""

import dataclasses
import sys
from collections.abc import Callable
from typing import Any

import pandas as pd
from rich.console import Console
from rich.table import Table
from rich.text import Text

from gpuburst.analyses.result import PLOT_ENDINGS, Result, check_destination
from gpuburst.core.errors import check_whole
from gpuburst.core.wording import harmless
from gpuburst.output.tables import write_delimited

TERMINAL_ROWS = 20


def _cell(value: Any) -> Text:
    if isinstance(value, float):
        return Text(f"{value:,.1f}" if abs(value) >= 100 else f"{value:.3g}")
    return Text(f"{value:,}" if type(value) is int else harmless(str(value)))


def print_table(frame: pd.DataFrame) -> None:
    table = Table(box=None, pad_edge=False)
    for name, dtype in frame.dtypes.items():
        table.add_column(
            Text(name), justify="right" if dtype.kind in "iuf" else "left", overflow="fold"
        )
    for row in frame.itertuples(index=False):
        table.add_row(*map(_cell, row))
    Console().print(table)


def deliver(kind: type[Result], verb: Callable[..., Result], options: dict[str, Any]) -> None:
    """Run a verb, and put its result where the options say."""
    output, plot, top = (options.pop(name, None) for name in ("output", "plot", "top"))
    top = None if top is None else check_whole("--top", top, 0)
    # A wrong name should not cost a long run.
    paths = [
        check_destination(path, endings)
        for path, endings in ((output, kind.writers), (plot, PLOT_ENDINGS))
        if path is not None
    ]
    result = verb(**options)
    shown = dataclasses.replace(result, table=result.table.iloc[:top])
    for path in paths:
        (result if path.suffix.lower() in PLOT_ENDINGS else shown).save(path)
    lines = result.summary + [f"Wrote {path}." for path in paths]
    if output is None and sys.stdout.isatty():
        rows = result.table.iloc[: TERMINAL_ROWS if top is None else top]
        print_table(rows[list(result.glance or rows)])
        lines.append(
            f"Shown: {len(rows):,} of {len(result.table):,} rows. -o FILE saves the whole table."
        )
        print()
    elif output is None:
        write_delimited(shown.table, sys.stdout.buffer, "\t")
    sys.stdout.flush()
    for line in lines:
        if not options.get("quiet") or line.startswith("Warning"):
            print(harmless(line), file=sys.stderr)
