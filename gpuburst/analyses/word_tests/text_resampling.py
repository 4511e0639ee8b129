"""What the tests that resample texts share."""

from collections.abc import Callable

import numpy as np

from gpuburst.analyses.word_blocks import Work, count_hits
from gpuburst.analyses.word_tests.base import Sample
from gpuburst.core.arrays import Array
from gpuburst.kernels.compiler import Device
from gpuburst.stats.sequential import Counter

SECONDS_PER_ADDITION = 1e-11
ADDITIONS_PER_DRAW = 12


def counter(
    sample: Sample,
    label: str,
    task: Callable[[Device, Sample, range], Array],
    draw_cost: int = 1,
    tails: int = 1,
) -> Counter:
    """Makes a counter of `task`, whose answer must not change when a word's counts are scaled."""

    def count(chosen: Array, resamples: range) -> Array:
        distinct, places = _distinct(sample.of(chosen))
        drawing = draw_cost * ADDITIONS_PER_DRAW * len(sample.lengths)
        work = Work(label, distinct.spread, SECONDS_PER_ADDITION, drawing)
        return count_hits(
            sample.engine,
            work,
            resamples,
            lambda device, block, piece: task(device, distinct.of(block), piece),
            tails,
        )[:, places]

    return count


def _distinct(sample: Sample) -> tuple[Sample, Array]:
    """The words that need resampling, shortest rows first, and the one that speaks for each word.

    Words that occur in the same single text have the same p-value, whatever their counts.
    """
    counts, words, spread = sample.counts, sample.words, sample.spread
    lone = np.flatnonzero(spread == 1)
    lone_texts = counts.indices[counts.indptr[words[lone]]]
    speaker_of_text = np.empty(counts.shape[1], np.intp)
    speaker_of_text[lone_texts] = lone
    speakers = np.arange(len(words))
    speakers[lone] = speaker_of_text[lone_texts]
    kept = np.flatnonzero(speakers == np.arange(len(words)))
    # Rows of one length in a run let the CPU predict where each ends.
    kept = kept[np.argsort(np.minimum(spread[kept], 255).astype(np.uint8), kind="stable")]
    places = np.empty(len(words), np.intp)
    places[kept] = np.arange(len(kept))
    return sample.of(kept), places[speakers]
