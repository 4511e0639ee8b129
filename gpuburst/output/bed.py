"""Regions as BED9 with one more column."""

from typing import BinaryIO

import numpy as np
import pandas as pd

from gpuburst.core.errors import GpuburstError

COLOURS = {"high": "213,94,0", "low": "0,114,178"}


def write_bed(regions: pd.DataFrame, file: BinaryIO) -> None:
    """The thick part is the peak window, and the last column is -log10 p."""
    if (regions.groupby("sequence")["input"].nunique() > 1).any():
        raise GpuburstError(
            "Several inputs have a sequence of one name, which BED cannot tell apart. "
            "Write a .tsv file, or scan one input at a time."
        )
    surprise = 0 - regions["log10_p"]
    name = regions["event"] + "_" + regions["window"].astype(str) + "_" + regions["direction"]
    columns = {
        "chrom": regions["sequence"].str.replace(r"\s", "_", regex=True),
        "chromStart": regions["start"],
        "chromEnd": regions["end"],
        "name": name.str.replace(r"\s", "_", regex=True),
        "score": np.minimum(10 * surprise, 1000).round().astype(int),
        "strand": ".",
        "thickStart": regions["peak_start"],
        "thickEnd": regions["peak_start"] + regions["window"],
        "itemRgb": regions["direction"].map(COLOURS),
        "surprise": surprise.round(3),
    }
    pd.DataFrame(columns).to_csv(file, sep="\t", header=False, index=False, lineterminator="\n")
