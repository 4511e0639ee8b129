"""The verbs that test and describe words."""

from typing import Any

import gpuburst as gb
from gpuburst.cli import options as opt
from gpuburst.cli.app import Inputs, verb

WORDS = opt.group(
    "Choosing words",
    ("--word W", list[str], "Only this word. Repeatable."),
    ("--min-count N", int, "Without --word, all words that occur this often (default 5)."),
    ("--ngram N", int, "Runs of N words instead of words."),
)
COMPARE = opt.group(
    "Testing",
    (
        "--test NAME",
        list[str],
        "permutation (default), permutation-plain, bootstrap, bootstrap-normal, "
        "bootstrap-separate, welch, wilcoxon, iat, iat-weibull, iat-separate, chi2, llr or fisher. "
        "Repeatable.",
    ),
    ("--resamples N", int, "Exactly so many. By default each word gets what it needs."),
    ("--max-resamples N", int, "The cap on that. By default one word alone can be significant."),
)
PLOT_KIND = opt.group(
    "Writing", ("--plot-kind NAME", str, "volcano (default), or effects with their intervals.")
)
SHOW = opt.group(
    "Showing",
    ("--word W", list[str], "A word or a phrase."),
    ("--context N", int, "List its occurrences, with N tokens on each side."),
)
THRESHOLDS = opt.group(
    "Thresholds",
    ("--threshold-length N", int, "Add the counts that are surprising in a text of N tokens."),
    ("--alpha P", float, "How surprising (default 0.01)."),
)


def as_groups(inputs: list[str], options: dict[str, Any]) -> dict[str, Any]:
    """Without --by, two inputs are the two groups."""
    if len(inputs) == 2 and "by" not in options:
        return {"source": inputs[0], "other": inputs[1], **options}
    return {"source": inputs, **options}


@verb(
    *(opt.GROUPS, opt.TEXTS, opt.DESIGN, WORDS, COMPARE, opt.CORRECTION),
    *(opt.WRITING, PLOT_KIND, opt.DEVICES, opt.SEED, opt.READING),
)
def compare(inputs: Inputs, **options: Any) -> None:
    """Find the words that differ between two groups of texts.

    gpuburst compare novels --metadata metadata.tsv --by author-gender
    gpuburst compare novels --metadata metadata.tsv --by author-gender --within year:20
    gpuburst compare early late -o words.tsv
    """
    from gpuburst.analyses.compare.verb import Comparison
    from gpuburst.cli.display import deliver

    deliver(Comparison, gb.compare, as_groups(inputs, options))


@verb(SHOW, opt.GROUPS, opt.TEXTS, opt.WRITING, opt.READING)
def show(inputs: Inputs, **options: Any) -> None:
    """Show a word's counts by text, or its contexts.

    gpuburst show novels.zarr --word her --by author-gender --context 5
    """
    from gpuburst.analyses.show import Evidence
    from gpuburst.cli.display import deliver

    deliver(Evidence, gb.show, as_groups(inputs, options))


@verb(WORDS, opt.TEXTS, THRESHOLDS, opt.WRITING, opt.DEVICES, opt.SEED, opt.READING)
def burstiness(inputs: Inputs, **options: Any) -> None:
    """Measure how bursty and how dispersed each word is.

    gpuburst burstiness novels.zarr --plot burstiness.png
    """
    from gpuburst.analyses.burstiness import Burstiness
    from gpuburst.cli.display import deliver

    deliver(Burstiness, gb.burstiness, {"source": inputs, **options})
