"""The real data where GPUBURST_DATA names it, and otherwise generated data of the same shape."""

import functools
import os
import tempfile
from pathlib import Path

import numpy as np
from xopen import xopen

import gpuburst as gb
from gpuburst.core.arrays import ceil_div, spans

REAL = Path(os.environ["GPUBURST_DATA"]) if "GPUBURST_DATA" in os.environ else None
_scratch = tempfile.TemporaryDirectory(prefix="gpuburst-bench-")
SCRATCH = Path(_scratch.name)


@functools.cache
def generated_corpus(n_texts: int, length: int) -> Path:
    """Zipf's law over 110,000 words, whose rates vary by text. One word differs by group."""
    random, folder = np.random.default_rng(0), SCRATCH / f"texts-{n_texts}"
    folder.mkdir()
    words = np.array([f"w{rank}" for rank in range(110_000)], object)
    ranks = np.arange(len(words))
    shares = np.cumsum(1 / (ranks + 3) / (1 + ranks / 5000) ** 1.5)
    rows = ["file,group,batch"]  # the last gives the choice of a unit something to weigh
    for text in range(n_texts):
        size = int(length * random.uniform(0.4, 1.6))
        tokens = shares.searchsorted(random.random(size) * shares[-1])
        repeats = np.flatnonzero(random.random(size) < 0.3)  # a word that was used is used again
        tokens[repeats] = tokens[np.maximum(repeats - random.geometric(0.02, len(repeats)), 0)]
        tokens[random.random(size) < 0.002 * (text % 2)] = 20
        (folder / f"t{text}.txt").write_text(" ".join(words[tokens]))
        rows.append(f"t{text},{'ab'[text % 2]},{text // 10}")
    (folder / "groups.csv").write_text("\n".join(rows))
    return folder


@functools.cache
def corpus(shape: str) -> tuple[Path, dict[str, str]]:
    """A store of "long", "middling" or "short" texts, and the options that give its two groups."""
    path = SCRATCH / f"{shape}.zarr"
    if REAL and shape == "long":
        gb.ingest(REAL / "eltec/novels", path, metadata=REAL / "eltec/metadata.tsv")
        return path, {"by": "author-gender"}
    if REAL and shape == "middling":
        table = REAL / "brown/cats.txt"
        gb.ingest(REAL / "brown", path, metadata=table, metadata_columns="file,genre")
        return path, {"by": "genre", "groups": "fiction,mystery,adventure,romance"}
    sizes = {"long": (99, 115_000), "middling": (500, 2000), "short": (100_000, 20)}
    folder = generated_corpus(*sizes[shape])
    gb.ingest(folder, path, metadata=folder / "groups.csv")
    return path, {"by": "group"}


def _dna_lines(random: np.random.Generator, lines: int) -> np.ndarray:
    """Lines of 60 bases, whose G+C drifts from place to place as in a real genome."""
    rates = np.repeat(random.beta(30, 40, lines // 300 + 1), 300)[:lines, None]
    draws = random.integers(0, 256, (lines, 61), np.uint8)
    codes = (draws < (rates * 256).astype(np.uint8)) * np.uint8(2) + (draws & 1)
    codes[:, -1] = 4
    return np.frombuffer(codes.tobytes().translate(b"ATCG\n".ljust(256)), np.uint8).reshape(-1, 61)


def write_fasta(path: Path, lengths: list[int]) -> Path:
    """Each length is rounded up to whole lines."""
    random = np.random.default_rng(0)
    with path.open("wb") as file:
        for record, length in enumerate(lengths):
            file.write(b">s%d\n" % record)
            for lines in spans(0, ceil_div(length, 60), 100_000):
                file.write(_dna_lines(random, len(lines)))
    return path


@functools.cache
def generated_fasta(length: int, records: int = 1) -> Path:
    return write_fasta(SCRATCH / f"dna-{length}-{records}.fa", [length // records] * records)


def cut_into_contigs(path: Path, lines: int) -> Path:
    """The bases of a generated file of one record, as records of so many lines."""
    bases, size = path.read_bytes().partition(b"\n")[2], 61 * lines
    with (contigs := path.with_suffix(".contigs.fa")).open("wb") as file:
        file.writelines(b">c%d\n%s" % (i, bases[i : i + size]) for i in range(0, len(bases), size))
    return contigs


def chromosome_file() -> Path:
    return REAL / "genomes/GRCh37_chr20.fa.gz" if REAL else generated_fasta(63_000_000)


@functools.cache
def chromosome() -> Path:
    return gb.ingest(chromosome_file(), SCRATCH / "chromosome.zarr").path


@functools.cache
def plain_chromosome() -> Path:
    with xopen(chromosome_file(), "rb") as file:
        (plain := SCRATCH / "plain.fa").write_bytes(file.read())
    return plain
