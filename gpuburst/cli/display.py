"""Results on the terminal, in a pipe or in files."""

import os
import shlex
import sys
import warnings
from collections.abc import Callable, Iterable
from typing import Any

from gpuburst.analyses.destinations import check_before_run
from gpuburst.analyses.result import REPORT_ENDINGS, Result
from gpuburst.core.errors import GpuburstError, GpuburstWarning, check_choice, check_whole
from gpuburst.core.paths import PathLike, check_destination
from gpuburst.core.wording import harmless
from gpuburst.output.plots.files import PLOT_ENDINGS
from gpuburst.output.tables import write_delimited

TERMINAL_ROWS = 20


def deliver(
    kind: type[Result],
    verb: Callable[..., Result],
    options: dict[str, Any],
    also: Iterable[PathLike | None] = (),
) -> None:
    """Run a verb, and put its result where the options say. The verb writes the files `also`."""
    top, force = options.pop("top", None), options.pop("force", False)
    top = None if top is None else check_whole("--top", top, 0)
    if (plot_kind := options.pop("plot_kind", None)) is not None:
        check_choice("--plot-kind", plot_kind, kind.plot_kinds)
        if "plot" not in options:
            raise GpuburstError("--plot-kind says what --plot FILE draws. Give both.")
    has_output = "output" in options
    endings = {"output": kind.writers, "plot": PLOT_ENDINGS, "report": REPORT_ENDINGS}
    paths = [
        check_destination(options.pop(name), own, force)
        for name, own in endings.items()
        if name in options
    ]
    check_before_run([*paths, *filter(None, [*also, options.get("track")])], options)
    os.environ["MPLBACKEND"] = "agg"  # plots go to files, so no display is sought

    result = verb(**options)
    result.plot_kind = plot_kind
    result.settings["command"] = shlex.join(["gpuburst", *sys.argv[1:]])
    lines = list(result.summary)
    try:
        for path in paths:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always", GpuburstWarning)
                result.save(path, top=top, force=force)
            lines += [*(f"Warning: {each.message}" for each in caught), f"Wrote {path}."]
        if not has_output:
            lines += _print_table(result, top)
    finally:  # a failed write or a closed pipe must not hide the warnings
        for line in lines:
            if not options.get("quiet") or line.startswith("Warning"):
                print(harmless(line), file=sys.stderr)


def _print_table(result: Result, top: int | None) -> list[str]:
    """Returns the lines that it adds to the summary."""
    if not sys.stdout.isatty():
        write_delimited(result.table.iloc[:top], sys.stdout.buffer, "\t")
        sys.stdout.flush()
        return []
    lines, shown = result.as_text(TERMINAL_ROWS if top is None else top)
    print(*lines, "", sep="\n", flush=True)
    return [f"{shown} -o FILE saves the whole table."]
