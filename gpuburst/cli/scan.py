"""`scan`."""

from typing import Any

import gpuburst as gb
from gpuburst.cli import options as opt
from gpuburst.cli.app import Inputs, verb

SCAN = opt.group(
    "Scanning",
    ("--event E", list[str], "G+C, CpG, TATAWAW; a word, he+she or 'mr darcy'. Repeatable."),
    ("--window M", list[int], "The window's length, in bases or tokens. Repeatable."),
    ("--step N", int, "From one window to the next (default 1)."),
    ("--both-strands", bool, "Count a motif's reverse complement too."),
    ("--tail NAME", str, "both (default), high or low."),
    ("--alpha P", float, "The chance of any false region in the whole call (default 0.05)."),
    (
        "--method NAME",
        str,
        "glaz-naus (default), first-order, hochberg, or binomial (uncorrected).",
    ),
    ("--rate RATE", str, "per-input (default), per-sequence, or a number."),
    ("--min-ratio R", float, "Find only what is over R times as frequent, or as rare."),
)
TRACKS = opt.group(
    "Writing",
    ("--track FILE", str, "A .bedgraph or .bw file. The name may hold {input}, {event}, {window}."),
    ("--track-value NAME", str, "frequency (default), log10-p or obs-exp."),
    ("--track-step N", int, "The track's resolution (default a tenth of the window)."),
)


@verb(SCAN, opt.WRITING, TRACKS, opt.DEVICES, opt.SEED, opt.TEXTS, opt.READING, opt.DNA)
def scan(inputs: Inputs, **options: Any) -> None:
    """Find where an event is surprisingly frequent or rare.

    gpuburst scan chr20.fa.gz --event G+C --window 10000 -o gc.bed
    """
    from gpuburst.analyses.scan.result import Scan
    from gpuburst.cli.display import deliver

    deliver(Scan, gb.scan, {"source": inputs, **options})
