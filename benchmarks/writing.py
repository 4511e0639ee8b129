"""Writing a table in each format, beside pandas."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

import gpuburst as gb
from benchmarks import inputs
from benchmarks.timing import Row, best_time
from gpuburst.output.saving import save_table

XLSX_ENGINE = {"engine": "xlsxwriter", "engine_kwargs": {"options": {"strings_to_urls": False}}}
WORDS = {"keep_default_na": False, "na_values": [""], "dtype": {"word": str}}
FORMATS = {
    "tsv": (
        "`to_csv`",
        lambda table, path: table.to_csv(path, sep="\t", index=False),
        partial(pd.read_csv, sep="\t", **WORDS),
    ),
    "parquet": (
        "`to_parquet`",
        lambda table, path: table.to_parquet(path, index=False),
        pd.read_parquet,
    ),
    "xlsx": (
        "`to_excel` with XlsxWriter",
        lambda table, path: table.to_excel(path, index=False, **XLSX_ENGINE),
        partial(pd.read_excel, engine="openpyxl", **WORDS),
    ),
}
CHECKED_ROWS = 2000


def _rows(table: pd.DataFrame, endings: list[str]) -> Iterator[Row]:
    for ending in endings:
        name, write, read = FORMATS[ending]
        ours, theirs = (inputs.SCRATCH / f"{whose}.{ending}" for whose in ("ours", "theirs"))
        seconds, _ = best_time(partial(save_table, table, ours), 0.5)
        baseline, _ = best_time(partial(write, table, theirs), 0.5, fewest=1)
        part = {} if ending == "parquet" else {"nrows": CHECKED_ROWS}
        pd.testing.assert_frame_equal(read(ours, **part), read(theirs, **part), check_dtype=False)
        work = f"write {len(table):,} rows of `compare` as {ending}"
        yield Row(work, seconds, f"pandas {name}", baseline, 2)


def writing(device: str) -> Iterator[Row]:
    path, groups = inputs.corpus("long")
    result = gb.compare(path, test="welch", device=device, quiet=True, **groups)
    yield from _rows(result.table, list(FORMATS))
    for ending in ("png", "pdf", "html"):
        seconds, _ = best_time(partial(result.save, inputs.SCRATCH / f"ours.{ending}"), 0)
        yield Row(f"the same result as {ending}", seconds)
    large = pd.concat([result.table] * 10, ignore_index=True)
    # Exact repeats would compress better than a real table does.
    floats = large.select_dtypes(float).columns
    large[floats] = large[floats].mul(np.arange(len(large)) // len(result.table) / 97 + 1, axis=0)
    yield from _rows(large, ["tsv", "parquet"])


BENCHMARKS = (writing,)
