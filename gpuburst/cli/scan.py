"""`scan`."""

from typing import Any

import gpuburst as gb
from gpuburst.cli import options as opt
from gpuburst.cli.app import Inputs, verb

SCAN = opt.group(
    "Scanning",
    ("--event E", str, "A set of bases such as G+C, or a word."),
    ("--window M", int, "The window's length, in bases or tokens."),
    ("--tail NAME", str, "both (default), high or low."),
    ("--alpha P", float, "The chance of any false region (default 0.05)."),
)


@verb(SCAN, opt.WRITING, opt.DEVICES, opt.READING, opt.TEMPORARY)
def scan(inputs: Inputs, **options: Any) -> None:
    """Find where an event is surprisingly frequent or rare.

    gpuburst scan chr20.fa.gz --event G+C --window 10000 -o gc.bed
    """
    from gpuburst.analyses.scan import Scan
    from gpuburst.cli.display import deliver

    deliver(Scan, gb.scan, {"source": inputs, **options})
