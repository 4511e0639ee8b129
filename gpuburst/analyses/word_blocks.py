"""Shares out work on words among the engine's devices."""

import hashlib
import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from gpuburst.core.arrays import Array, ceil_div, offsets_of
from gpuburst.engine.scheduler import Engine
from gpuburst.kernels.compiler import Device

BYTES_PER_ENTRY = 24
BATCH = 64  # resamples that no task splits, and whole tiles on every device


class Work(NamedTuple):
    """What a job costs. An entry is a text that holds the word, or an occurrence of it."""

    label: str
    entries: Array  # for each word
    seconds: float  # on one core, for an entry, or for an entry in one resample
    fixed: int = 0  # what each block of words adds to that, in entries


def by_blocks(engine: Engine, work: Work, task: Callable[[Device, slice], Array]) -> Array:
    """Run `task` on runs of words, and join its results along their last axis."""
    starts = offsets_of(work.entries + 1)
    most = max(1, engine.budget // BYTES_PER_ENTRY)
    pieces = engine.split(range(starts[-1]), starts[-1] * work.seconds, 1, most)
    cuts = np.unique(starts.searchsorted([*(piece.start for piece in pieces), starts[-1]]))
    blocks = [slice(*ends) for ends in itertools.pairwise(cuts.tolist())]
    return np.concatenate(engine.map(task, blocks, work.label), axis=-1)


def share_out(engine: Engine, work: Work, resamples: range) -> list[tuple[slice, range]]:
    """Every nth word with a range of resamples, which starts at a multiple of `BATCH` in all."""
    entries, n_words = int(work.entries.sum()), len(work.entries)
    wanted = max(len(engine.devices), ceil_div(entries * BYTES_PER_ENTRY, engine.budget))
    n_blocks = max(1, min(wanted, entries // (8 * work.fixed + 1), n_words))
    seconds = (entries + n_blocks * work.fixed) * len(resamples) * work.seconds
    pieces = engine.split(resamples, seconds, BATCH, 2**29, n_blocks)
    return [(slice(block, None, n_blocks), piece) for block in range(n_blocks) for piece in pieces]


def count_hits(
    engine: Engine,
    work: Work,
    resamples: range,
    task: Callable[[Device, slice, range], Array],
    tails: int = 1,
) -> Array:
    """Run `task` on shares of the words and resamples, and add up its counts: tails by words."""
    shares, n_words = share_out(engine, work, resamples), len(work.entries)
    label = f"{work.label}: {n_words:,} words, {resamples.stop:,} resamples"
    hits = np.zeros((tails, n_words), np.int64)

    def add(number: int, found: Array) -> None:
        hits[:, shares[number][0]] += found

    engine.fold(lambda device, share: task(device, *share), shares, label, add)
    return hits


def word_keys(words: pa.Array, seed: int) -> Array:
    """A random stream for each word, which depends on nothing but its spelling and the seed."""
    salt = seed.to_bytes(8, "little")
    digests = (
        hashlib.blake2b(w.encode(), digest_size=8, salt=salt).digest() for w in words.to_pylist()
    )
    return np.frombuffer(b"".join(digests), "<u8").copy()
