"""The verb that calibrates tests."""

import functools
from typing import Any

import gpuburst as gb
from gpuburst.cli import options as opt
from gpuburst.cli.app import Inputs, verb

STUDY = opt.group(
    "The study",
    (
        "--test NAME",
        list[str],
        "Any test of compare, or all. Repeatable. "
        "By default permutation, bootstrap-normal, welch, wilcoxon, chi2 and llr; "
        "with --by, the first.",
    ),
    ("--null NAME", list[str], "texts (default), gaps, words, lengths, or all. Repeatable."),
    ("--splits N", int, "How many times the two groups are made anew (500; with --by, 200)."),
    ("--resamples N", int, "For each split, in tests that resample (999; with --by, as needed)."),
)
SIZES = opt.group(
    "Choosing texts",
    ("--n-texts N", int, "Draw so many texts. By default, about 800,000 tokens of them."),
    ("--text-length N", int, "Cut the texts to N tokens, and leave out shorter ones."),
)
WORDS = opt.group(
    "Choosing words",
    ("--word W", list[str], "Only this word. Repeatable."),
    (
        "--min-count N",
        list[int],
        "Rows for the words that occur this often. Repeatable (20 and 100; with --by, 5 too).",
    ),
    ("--ngram N", int, "Runs of N words instead of words."),
)
PVALUES = opt.group("Writing", ("--pvalues FILE", str, "Every p-value. .parquet is the smallest."))


@verb(
    *(STUDY, opt.GROUPS, SIZES, opt.TEXTS, opt.DESIGN, opt.CORRECTION, WORDS),
    *(opt.WRITING, PVALUES, opt.DEVICES, opt.SEED, opt.READING),
)
def calibrate(inputs: Inputs, **options: Any) -> None:
    """Check the tests, or your own comparison, when nothing differs.

    gpuburst calibrate novels.zarr --test permutation --test llr --plot rates.png
    gpuburst calibrate novels.zarr --by author-gender
    gpuburst calibrate early late --by input
    """
    from gpuburst.analyses.calibrate.result import Calibration
    from gpuburst.cli.display import deliver

    sources: dict[str, Any] = {"source": inputs}
    if len(inputs) == 2 and options.get("by") == "input":
        sources = {"source": inputs[0], "other": inputs[1], "by": None}
    run = functools.partial(gb.calibrate, force=options.get("force", False))
    deliver(Calibration, run, options | sources, [options.get("pvalues")])
