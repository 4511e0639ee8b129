"""Start-up, and every verb from Python and as a command on a tiny, a usual and a large input."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import gpuburst as gb
from benchmarks import inputs
from benchmarks.timing import Row, best_time, command, duration, memory, python

HEADER = (
    "\n| Verb, on a store | Input | From Python | As a command | Its memory |\n"
    + "| --- " * 5
    + "|"
)
LIBRARIES = "import dask.threaded, numba, pandas, pyarrow.compute, scipy.sparse, scipy.special"


def _tiny_corpus() -> tuple[Path, dict[str, str]]:
    folder, path = inputs.generated_corpus(20, 500), inputs.SCRATCH / "tiny.zarr"
    return gb.ingest(folder, path, metadata=folder / "groups.csv", force=True).path, {"by": "group"}


def start_up(device: str) -> Iterator[Row]:
    ours, theirs = (
        best_time(partial(python, *words), 1)[0]
        for words in (["-m", "gpuburst", "--help"], ["-c", "import numpy"])
    )
    yield Row("`gpuburst --help`", ours, "importing NumPy", theirs, 0.5)
    floor, _ = best_time(partial(python, "-c", LIBRARIES))
    words = "compare", _tiny_corpus()[0], "--by", "group", "--device", device
    seconds, _ = best_time(partial(command, *words))
    yield Row("`gpuburst compare`, 20 short texts", seconds, "importing its libraries", floor)
    with tempfile.TemporaryDirectory() as empty:
        seconds, _ = best_time(partial(command, *words, NUMBA_CACHE_DIR=empty), 0, fewest=1)
    yield Row("the same on the first run, which compiles", seconds)


def _line(verb: str, name: str, path: Path, **options: Any) -> str:
    call, _ = best_time(partial(getattr(gb, verb), path, quiet=True, **options), 0.5)
    flags = {f"--{key.replace('_', '-')}": value for key, value in options.items()}
    words = [word for pair in flags.items() for word in pair]
    whole, _ = best_time(partial(command, verb, path, *words, "-o", inputs.SCRATCH / "out.tsv"), 0)
    shown = [f"{k} {v}" for k, v in flags.items() if k not in ("--device", "--by", "--groups")]
    cells = f"`{' '.join([verb, *shown])}`", name, duration(call), duration(whole), memory(whole)
    return f"| {' | '.join(cells)} |"


def verbs(device: str) -> Iterator[str]:
    yield HEADER
    corpora = {
        "20 texts of 500": _tiny_corpus(),
        "99 of 115,000": inputs.corpus("long"),
        "100,000 of 20": inputs.corpus("short"),
    }
    for name, (path, groups) in corpora.items():
        word = gb.burstiness(path).table["word"][10]
        yield _line("compare", name, path, device=device, **groups)
        yield _line("compare", name, path, ngram=2, device=device, **groups)
        yield _line("show", name, path, word=word, context=5)
        yield _line("burstiness", name, path, device=device)
        yield _line("calibrate", name, path, splits=100, device=device)
    contigs = inputs.cut_into_contigs(inputs.generated_fasta(300_000_000), 500)
    files = {
        "100 kb": inputs.generated_fasta(100_000),
        "63 Mb": inputs.chromosome_file(),
        "10,000 of 30 kb": contigs,
    }
    for name, file in files.items():
        path = gb.ingest(file, inputs.SCRATCH / "dna.zarr", force=True).path
        yield _line("scan", name, path, event="CpG", window=1000, device=device)
        yield _line("windows", name, path, event="G+C", max_window=10_000, device=device)


BENCHMARKS = (start_up,)
LONG = (verbs,)
