"""The options of the verbs, in groups. One that is not given keeps the default it has in Python."""

from inspect import Parameter
from typing import Annotated, Any

import typer


def group(title: str, *options: tuple[str, Any, str]) -> list[Parameter]:
    """Each option is its flags and placeholder, its type, and its help."""
    parameters = []
    for usage, kind, text in options:
        flags = [word for word in usage.split() if word.startswith("-")]
        placeholder = " ".join(word for word in usage.split() if word not in flags) or None
        option = typer.Option(*flags, metavar=placeholder, help=text, rich_help_panel=title)
        name = flags[0].removeprefix("--").replace("-", "_")
        annotation = Annotated[kind | None, option]  # type: ignore[valid-type]
        parameters.append(
            Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        )
    return parameters


READING = group(
    "Reading",
    ("--metadata FILE", str, "A table with a row for each text. One column holds the file names."),
    ("--metadata-columns A,B", str, "Names for the columns of a table with no header."),
    ("--include GLOB", list[str], "Read only the files that match. Repeatable."),
    ("--exclude GLOB", list[str], "Leave out the files that match. Repeatable."),
    (
        "--format NAME",
        str,
        "text, table, tei, bnc, conllu, vertical, tagged, matrix, wordlist, fasta, 2bit or series. "
        "By default, from the ending or first lines.",
    ),
    ("--encoding NAME", str, "Needed only beyond UTF-8, UTF-16 and Windows-1252."),
    ("--column NAME", str, "The column of texts or numbers, by name or by number from 1."),
    ("--layer NAME", str, "word (default), lemma or tag."),
    ("--text-element NAME", str, "The element that holds a text, in XML or a vertical file."),
    ("--keep-case", bool, "Tell The from the."),
    ("--token-pattern REGEX", str, r"What a token is. '\S+' splits on white space only."),
    ("--tmp-dir DIR", str, "Where temporary stores and unpacked files go."),
)
DNA = group(
    "Reading DNA",
    (
        "--region PLACE",
        list[str],
        "Only chr1:10001-177417, chr1, or a BED file's rows. Repeatable.",
    ),
    ("--skip BED", list[str], "Treat these places as gaps. Repeatable."),
    ("--masked NAME", str, "keep (default), or skip to treat lower-case bases as gaps."),
)
TEXTS = group(
    "Choosing texts",
    ("--where CONDITION", list[str], "As year=1840..1879, year<1900 or author!=Ouida. Repeatable."),
    ("--segment N", int, "Cut the texts into pieces of N tokens."),
)
GROUPS = group(
    "Choosing texts",
    ("--by COLUMN", str, "The metadata column that gives each text's group."),
    ("--groups A [B]", list[str], "Values, lists (a,b) or ranges (1..9). A alone: A and the rest."),
)
DESIGN = group(
    "The design",
    (
        "--unit COLUMN|none",
        str,
        "Count the texts of each author, say, as one. By default it is found in the metadata.",
    ),
    (
        "--within COLUMN",
        list[str],
        "Compare only within each genre, pair or bin such as year:20. Repeatable.",
    ),
)
CORRECTION = group(
    "Testing",
    (
        "--correction NAME",
        str,
        "weighted (default), bh (default for tests of tokens and gaps), by, holm, hochberg, "
        "bonferroni, max-t or none.",
    ),
    ("--alpha P", float, "The error rate that the correction holds (default 0.05)."),
)
DEVICES = group(
    "Computing",
    ("--device NAME", str, "auto (default), cpu, gpu or gpu:0,1."),
    ("--workers N", int, "CPU threads. By default, all that this job may use."),
    ("--scheduler ADDRESS", str, "A Dask scheduler's address, or its scheduler file."),
    ("--checkpoint DIR", str, "Keep finished work here, so that the same command can resume."),
)
SEED = group("Computing", ("--seed N", int, "The same seed gives the same result (default 0)."))
QUIET = group("Writing", ("--quiet -q", bool, "Show no progress and no summary."))
WRITING = (
    group(
        "Writing",
        (
            "--output -o FILE",
            str,
            "The table, as .tsv, .csv, .parquet or .xlsx; regions as .bed too.",
        ),
        ("--plot FILE", str, "A plot, as .png, .svg or .pdf."),
        ("--report FILE", str, "A page with findings, plots and table, as .html."),
        ("--top N", int, "Only the first N rows. A terminal shows 20 by default."),
        ("--force", bool, "Replace a file that is write-protected."),
    )
    + QUIET
)
