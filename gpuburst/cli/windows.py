"""`windows`."""

from typing import Any

import gpuburst as gb
from gpuburst.cli import options as opt
from gpuburst.cli.app import Inputs, verb

WINDOWS = opt.group(
    "Choosing",
    ("--event E", list[str], "G+C, CpG or a word, whose frequency is the statistic. Repeatable."),
    ("--statistic NAME", str, "frequency, hapax, ttr, or the mean of a numeric series."),
    ("--max-window M", int, "The longest length to choose from."),
    ("--min-window M", int, "The shortest (default 1)."),
    ("--k -k K", int, "How many lengths to choose (default 5)."),
    ("--grid N", int, "Choose among N log-spaced lengths, instead of all."),
    ("--positions N", int, "Sample N starts. By default all, or 10,000 for hapax and ttr."),
    ("--solver NAME", str, "dp (default), pam++ or clara++."),
    ("--repetitions N", int, "How many samples of lengths clara++ solves (default 40)."),
    ("--sample-size N", int, "How many lengths each of them holds (default 40 + 2k)."),
    ("--by sequence|COLUMN", str, "A choice for each sequence, or each value in the metadata."),
    ("--clusters N", int, "Cut the inputs into N clusters. By default, the best separated."),
)
OUTPUTS = opt.group(
    "Writing",
    ("--distances FILE", str, "The distances between the inputs' scale profiles, as a table."),
    ("--plot-kind NAME", str, "trace (default for one choice), lengths (for several), loss, tree."),
)


@verb(WINDOWS, opt.TEXTS, opt.WRITING, OUTPUTS, opt.DEVICES, opt.SEED, opt.READING, opt.DNA)
def windows(inputs: Inputs, **options: Any) -> None:
    """Choose the most informative window lengths.

    gpuburst windows chr20.fa.gz --event G+C --max-window 10000 -k 5
    """
    from gpuburst.analyses.windows.result import Windows
    from gpuburst.cli.display import deliver
    from gpuburst.core.paths import check_destination

    distances, force = options.pop("distances", None), options.get("force", False)
    if distances is not None:
        check_destination(distances, Windows.writers, force)

    def choose(**options: Any) -> Windows:
        result = gb.windows(**options)
        if distances is not None:
            try:
                pairs = result.distances
            except gb.GpuburstError as error:  # the choice itself is still worth having
                result.summary.append(f"Warning: {distances} was not written. {error}")
            else:
                result.save_table(pairs, distances, force)
                result.summary.append(f"Wrote {distances}.")
        return result

    deliver(Windows, choose, {"source": inputs, **options}, also=[distances])
