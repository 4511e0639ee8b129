"""Regions as BED9 with one more column."""

from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gpuburst.core.errors import GpuburstError
from gpuburst.output.tables import write_rows

COLOURS = {"high": "213,94,0", "low": "0,114,178"}


def as_field(names: Any) -> pa.Array:
    """Names that BED and its relatives can hold, as those have no quoting."""
    distinct = pa.table({"name": names})["name"].combine_chunks().dictionary_encode()
    return pc.replace_substring_regex(distinct.dictionary, r'[\s"]', "_").take(distinct.indices)


def write_bed(regions: pd.DataFrame, file: BinaryIO) -> None:
    """The thick part is the peak window, and the last column is -log10 p."""
    if regions.empty:
        return
    if regions[["input", "sequence"]].drop_duplicates()["sequence"].duplicated().any():
        raise GpuburstError(
            "Several inputs have a sequence of one name, which BED cannot tell apart. "
            "Write a .tsv file, or scan one input at a time."
        )
    surprise = 0 - regions["log10_p"]
    parts = (pa.array(regions[key]).cast(pa.string()) for key in ("event", "window", "direction"))
    is_high = pa.array(regions["direction"] == "high")
    columns = {
        "chrom": as_field(regions["sequence"]),
        "chromStart": regions["start"],
        "chromEnd": regions["end"],
        "name": as_field(pc.binary_join_element_wise(*parts, "_")),
        "score": np.minimum(10 * surprise, 1000).round().astype(int),
        "strand": pa.repeat(".", len(regions)),
        "thickStart": regions["peak_start"],
        "thickEnd": regions["peak_start"] + regions["window"],
        "itemRgb": pc.if_else(is_high, COLOURS["high"], COLOURS["low"]),
        "surprise": surprise.round(3),
    }
    write_rows(pa.table(columns), file, "\t", "none")
