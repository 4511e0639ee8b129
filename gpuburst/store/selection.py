"""The part of a genome that `--region`, `--skip` and `--masked` leave. The rest counts as gaps."""

import os
import re
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from gpuburst.core.arrays import Array, as_list
from gpuburst.core.errors import GpuburstError
from gpuburst.core.intervals import BitRuns, difference, intersection, size_of, union
from gpuburst.core.paths import PathLike, user_path
from gpuburst.core.wording import Remarks, counted, listed
from gpuburst.readers import bed
from gpuburst.readers.options import Reading
from gpuburst.store.base import Store

SPAN = re.compile(r"(?P<first>\d[\d,]*)?(?:-(?P<last>\d[\d,]*)?)?")


def _from_text(genome: Store, text: str, option: str, remarks: Remarks) -> Array:
    """As in samtools, `chr1:101-200` counts from 1 and includes its end."""
    name, _, span = text.strip().rpartition(":")
    if pc.index(genome.names, text.strip()).as_py() >= 0:
        name, span = text.strip(), ""
    number, match = pc.index(genome.names, name).as_py(), SPAN.fullmatch(span)
    if number < 0 or not match:
        raise GpuburstError(
            f"{option} {text} is no BED file, and no place in {genome.name}, whose sequences are "
            f"{listed(genome.names, 4)}. Write NAME or NAME:START-END."
        )
    origin, end = genome.offsets[number : number + 2].tolist()
    first = int((match["first"] or "1").replace(",", ""))
    last = int((match["last"] or str(end - origin)).replace(",", ""))
    if not 1 <= first <= min(last, end - origin):
        raise GpuburstError(
            f"{option} {text} is not within {name}, which runs from 1 to {end - origin:,}. "
            "Give a start in that range, and an end no smaller."
        )
    if last > end - origin:
        remarks[f"Cut at the sequence's end, in {option}"].append(text)
    return np.array([[origin + first - 1, min(origin + last, end)]])


def _from_bed(genome: Store, path: Path, option: str, remarks: Remarks) -> Array:
    names, rows = bed.read(path, remarks)
    numbers = pc.index_in(names, genome.names).fill_null(-1).to_numpy()
    is_known = numbers >= 0
    unknown = names.filter(~is_known).unique().to_pylist()
    if unknown and not is_known.any():
        raise GpuburstError(
            f"{option} {path} names {listed(unknown, 3)}, but the sequences of {genome.name} are "
            f"{listed(genome.names, 3)}. Use the same names in both."
        )
    remarks[f"Named in {path.name}, but not in this genome"] += unknown
    numbers = numbers[is_known, None]
    rows, ends = rows[is_known] + genome.offsets[numbers], genome.offsets[numbers + 1]
    too_long = genome.names.take(np.unique(numbers[rows[:, 1:] > ends]))
    remarks[f"Sequences that end before a row of {path.name} does"] += too_long.to_pylist()
    return np.minimum(rows, ends)


def _places(genome: Store, items: list[PathLike], option: str, remarks: Remarks) -> Array:
    rows = [
        _from_bed(genome, user_path(item), option, remarks)
        if os.path.isfile(user_path(item))
        else _from_text(genome, os.fspath(item), option, remarks)
        for item in items
    ]
    return union(np.concatenate(rows))


def _masks(genome: Store) -> Array:
    runs = BitRuns()
    for piece in genome.array("masked").pieces():
        runs.append(piece)
    return runs.rows()


def select(genome: Store, reading: Reading) -> tuple[Array, list[str]]:
    """The stretches that are left, and lines for the summary."""
    remarks, left, losses = Remarks(), genome.stretches, []

    def narrow(rest: Array, reason: str) -> Array:
        losses.append(f"{counted(size_of(left) - size_of(rest), 'base')} {reason}")
        return rest

    if regions := as_list(reading.region):
        wanted = _places(genome, regions, "--region", remarks)
        left = narrow(intersection(left, wanted), "outside --region")
    if skipped := as_list(reading.skip):
        left = narrow(difference(left, _places(genome, skipped, "--skip", remarks)), "in --skip")
    if reading.masked == "skip":
        left = narrow(difference(left, _masks(genome)), "in lower case")
    if not len(left):
        raise GpuburstError(
            f"No base of {genome.name} is left, without {', '.join(losses)}. Leave out less."
        )
    line = f"Left out: {', '.join(losses)}. {counted(size_of(left), 'base')} left."
    return left, [line, *remarks.lines()]
