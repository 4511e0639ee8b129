"""The verbs that test and describe words."""

from typing import Any

import gpuburst as gb
from gpuburst.cli import options as opt
from gpuburst.cli.app import Inputs, verb

COMPARE = opt.group(
    "Comparing",
    ("--by COLUMN", str, "The metadata column that gives each text's group."),
    (
        "--groups A [B]",
        list[str],
        "Values, lists (a,b) or ranges (1..9). A alone: A against the rest.",
    ),
    ("--min-count N", int, "Test the words that occur this often in all (default 5)."),
    ("--alpha P", float, "The false discovery rate (default 0.05)."),
    ("--resamples N", int, "Exactly so many. By default each word gets what it needs."),
    ("--max-resamples N", int, "The cap on that. By default one word alone can be significant."),
)


@verb(COMPARE, opt.WRITING, opt.DEVICES, opt.SEED, opt.READING, opt.TEMPORARY)
def compare(inputs: Inputs, **options: Any) -> None:
    """Find the words that differ between two groups of texts.

    gpuburst compare novels --metadata metadata.tsv --by author-gender -o words.tsv
    """
    from gpuburst.analyses.compare import Comparison
    from gpuburst.cli.display import deliver

    deliver(Comparison, gb.compare, {"source": inputs, **options})
