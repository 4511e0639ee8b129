"""`scan` and the reading of FASTA, beside their baselines."""

import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pysam

import gpuburst as gb
from benchmarks import baselines, inputs
from benchmarks.timing import Peak, Row, best_time, command
from gpuburst.core.arrays import Array
from gpuburst.core.events import can_overlap, parse_motifs
from gpuburst.engine.devices import usable_cpus
from gpuburst.store.base import Store

SCANS = [
    ("G+C", 10_000),
    ("G+C", 100),
    ("G+C", 40),
    ("CpG", 10_000),
    ("CpG", 200),
    ("TATAWAW", 1000),
]
COUNTS = {"`cumsum`": baselines.cumsum_counts, "`move_sum`": baselines.bottleneck_counts}


def _baseline(event: str, way: str, ready: dict[str, Array], *rest: Any) -> Array:
    """G+C starts from flags of the type that suits it, and a motif from the letters."""
    motifs = parse_motifs(event)
    (motif,) = motifs
    flags = ready[way]
    if len(motif) > 1:
        places = ["".join(bases).encode() for bases in motif]
        flags = baselines.motif_flags(ready["letters"], places, can_overlap(motifs))
    return baselines.scan_regions(COUNTS[way], flags, *rest)


def scans(device: str) -> Iterator[Row]:
    genome = gb.open(inputs.chromosome())
    flags = genome.indicator("G+C").compute()
    letters = sum(genome.indicator(base).compute() * np.uint8(ord(base)) for base in "ACGT")
    ready = {"`cumsum`": flags, "`move_sum`": flags.astype(np.float32), "letters": letters}
    for event, window in SCANS:
        seconds, result = best_time(
            partial(gb.scan, genome, event=event, window=window, device=device), 1
        )
        (facts,) = result.settings["scans"]
        limits = (
            facts["at_least"] or window + 1,
            -1 if facts["at_most"] is None else facts["at_most"],
        )
        work = f"`scan`, {event} in {genome.length / 1e6:.0f} Mb, window {window:,}"
        for cut, block in (("whole stretches", genome.length), ("cache-sized blocks", 1 << 19)):
            times = {}
            for way in COUNTS:
                rest = genome.stretches, window, limits, block
                times[way], expected = best_time(partial(_baseline, event, way, ready, *rest), 0.4)
                np.testing.assert_array_equal(
                    result.table[["start", "end", "peak_start"]], expected
                )
            faster = min(times, key=times.__getitem__)
            yield Row(work, seconds, f"{faster} on {cut}", times[faster], 10)


def scan_array(device: str) -> Iterator[Row]:
    flags = gb.open(inputs.chromosome()).indicator("G+C").compute()
    seconds, result = best_time(partial(gb.scan, flags, window=10_000, device=device), 1)
    (facts,) = result.settings["scans"]
    rest = np.array([[0, len(flags)]]), 10_000, (facts["at_least"], facts["at_most"]), 1 << 19
    baseline = partial(baselines.scan_regions, baselines.bottleneck_counts, flags, *rest)
    their_seconds, expected = best_time(baseline, 1)
    np.testing.assert_array_equal(result.table[["start", "end", "peak_start"]], expected)
    work = f"`scan`, a NumPy array of {len(flags) / 1e6:.0f} million flags, window 10,000"
    yield Row(work, seconds, "`move_sum` on cache-sized blocks", their_seconds, 2)


def _scan_command(path: Path, window: int, device: str, *more: object) -> Peak:
    options = "--event", "G+C", "--window", window, "--device", device
    return command("scan", path, *options, "-o", inputs.SCRATCH / "regions.bed", *more)


def _bedtools(path: Path) -> Path:
    """Index the file, then count in windows that are shared out among the cores."""
    script = f"""set -e; rm -f "$1.fai" part.*
        bedtools nuc -fi "$1" -bed /dev/null > /dev/null 2>&1
        bedtools makewindows -g "$1.fai" -w 10000 -s 1000 > windows.bed
        split -n l/{usable_cpus()} windows.bed part.
        ls part.* | xargs -P 0 -I PART sh -c 'bedtools nuc -fi "$0" -bed PART > PART.out' "$1"
        cat part.*.out > counts.tsv"""
    subprocess.run(["sh", "-c", script, "-", path], cwd=inputs.SCRATCH, check=True)
    return inputs.SCRATCH / "counts.tsv"


def _beside_bedtools(path: Path, device: str, target: int) -> Row:
    seconds, _ = best_time(partial(_scan_command, path, 10_000, device), 4)
    their_seconds, counted = best_time(partial(_bedtools, path), 0, fewest=1)
    theirs = pd.read_csv(counted, sep="\t", header=None, comment="#")
    theirs = theirs[(theirs[9] == 0) & (theirs[11] == 10_000)]  # whole windows with no N
    genome = gb.open(path)
    ours = gb.window_counts(genome.indicator("G+C"), 10_000, step=1000).compute()
    np.testing.assert_array_equal(ours[theirs[1] // 1000], theirs[6] + theirs[7])
    work = f"`gpuburst scan` from FASTA, {genome.length / 1e6:,.0f} Mb at step 1"
    return Row(work, seconds, "bedtools at step 1,000, on all cores", their_seconds, target)


def scan_command(device: str) -> Iterator[Row]:
    if shutil.which("bedtools"):
        yield _beside_bedtools(inputs.plain_chromosome(), device, 3)  # bedtools cannot read gzip


def _read_with_pysam(path: Path) -> int:
    with pysam.FastxFile(str(path), persist=False) as records:
        return sum(len(record.sequence) for record in records)


def _ingest_anew(path: Path) -> Store:
    """Under a new name, as removing an old store is no part of the work."""
    return gb.ingest(path, inputs.SCRATCH / f"{time.time_ns()}.zarr")


def ingest_fasta(device: str) -> Iterator[Row]:
    files = {
        "one chromosome": inputs.plain_chromosome(),
        "200,000 contigs": inputs.cut_into_contigs(inputs.generated_fasta(60_000_000), 5),
    }
    for shape, path in files.items():
        seconds, genome = best_time(partial(_ingest_anew, path), 0.5, 5)
        their_seconds, length = best_time(partial(_read_with_pysam, path), 0.5, 5)
        assert genome.length == length
        work = f"`ingest`, plain FASTA, {length / 1e6:.0f} Mb in {shape}"
        yield Row(work, seconds, "`pysam.FastxFile`, reading only", their_seconds, 1)


def scan_contigs(device: str) -> Iterator[Row]:
    whole = inputs.generated_fasta(300_000_000)
    paths = inputs.cut_into_contigs(whole, 5), whole
    stores = [gb.ingest(path, path.with_suffix(".zarr"), force=True).path for path in paths]
    ways = {
        "`gpuburst scan` from FASTA": (partial(_scan_command, window=100, device=device), paths),
        "`scan`": (partial(gb.scan, event="G+C", window=100, device=device), stores),
    }
    for name, (way, sources) in ways.items():
        many, one = (best_time(partial(way, source))[0] for source in sources)
        yield Row(f"{name}, a million contigs of 300", many, "one sequence of 300 Mb", one)


def scan_gigabase(device: str) -> Iterator[Row]:
    path = inputs.write_fasta(inputs.SCRATCH / "gigabase.fa", [10**9])
    yield _beside_bedtools(path, device, 20)
    path.unlink()


def scan_genome(device: str) -> Iterator[Row]:
    """Memory must stay under 1 GiB. One sequence passes 2**31 positions. It needs 5 GB of disk."""
    path, store = inputs.SCRATCH / "genome.fa", inputs.SCRATCH / "genome.zarr"
    inputs.write_fasta(path, [2_300_000_000, 500_000_000, 300_000_000])
    track = "--track", inputs.SCRATCH / "{event}.bedgraph", "--plot", inputs.SCRATCH / "genome.png"
    jobs = {
        "`gpuburst ingest`": partial(command, "ingest", path, "-o", store),
        "`gpuburst scan`, G+C and AAAA, tracks and a plot": partial(
            _scan_command, store, 10_000, device, "--event", "AAAA", *track
        ),
        "`gpuburst scan`, G+C": partial(_scan_command, store, 10_000, device),
    }
    for work, job in jobs.items():
        yield Row(f"{work}, 3.1 Gb", best_time(job, 0, fewest=1)[0])
    regions = pd.read_csv(inputs.SCRATCH / "regions.bed", sep="\t", header=None)
    far = regions[regions[6] > 2**31].iloc[-1]
    with path.open("rb") as file:  # the peak that lies furthest out, counted in the file itself
        text = os.pread(file.fileno(), 11_000, len(">s0\n") + far[6] + far[6] // 60)
    bases = text.replace(b"\n", b"")[:10_000]
    table = gb.scan(store, event="G+C", window=10_000, device=device).table
    (count,) = table.loc[table["peak_start"] == far[6], "peak_count"]
    assert count == bases.count(b"G") + bases.count(b"C")
    path.unlink()
    shutil.rmtree(store)


BENCHMARKS = (scans, scan_array, ingest_fasta, scan_command, scan_contigs)
LONG = (scan_gigabase, scan_genome)
