"""From a corpus to an even number of texts of one length."""

import math
from dataclasses import replace

import numpy as np
import pyarrow as pa

from gpuburst.analyses.texts.collection import Texts
from gpuburst.core.arrays import Array, offsets_of
from gpuburst.core.errors import GpuburstError, check_whole
from gpuburst.core.wording import counted
from gpuburst.store.counting import count_words

# The thesis's study. By default, fewer texts are longer and shorter texts are more.
USUAL_TEXTS, USUAL_LENGTH = 400, 2000
USUAL_TOKENS = USUAL_TEXTS * USUAL_LENGTH
LONG_ENOUGH = 0.9  # the share of the texts that reach the default length
FEWEST_TEXTS = 4
MOST_TOKENS = 10**9 - 1


def choose_sizes(lengths: Array, n_texts: int | None, length: int | None) -> tuple[int, int]:
    """How many texts to draw, and the length to cut them to."""
    descending = np.sort(lengths[lengths > 0])[::-1]
    if n_texts is not None:
        n_texts = check_whole("--n-texts", n_texts, FEWEST_TEXTS)
        if n_texts % 2:
            raise GpuburstError(f"--n-texts is {n_texts:,}, but two equal groups need it even.")
    needed = n_texts or FEWEST_TEXTS
    if len(descending) < needed:
        remedy = "Cut them into pieces with --segment N" + ", or lower --n-texts" * bool(n_texts)
        has = f"The corpus has {counted(len(descending), 'text')} with words"
        raise GpuburstError(f"{has}, and calibration needs {needed:,}. {remedy}.")
    if length is None:
        reaching = n_texts or math.ceil(LONG_ENOUGH * len(descending))
        enough = max(USUAL_LENGTH, USUAL_TOKENS // (n_texts or len(descending)))
        length = min(int(descending[reaching - 1]), enough)
    length = check_whole("--text-length", length, 1)
    long_enough = int((descending >= length).sum())
    if long_enough < needed:
        raise GpuburstError(
            f"Calibration needs {needed:,} texts of at least {length:,} tokens, and the corpus has "
            f"{long_enough:,}. Lower --text-length to {descending[needed - 1]:,}."
        )
    n_texts = n_texts or min(long_enough, max(USUAL_TEXTS, USUAL_TOKENS // length)) // 2 * 2
    if n_texts * length > MOST_TOKENS:
        raise GpuburstError(
            f"Calibration takes up to {MOST_TOKENS:,} tokens. Lower --n-texts or --text-length."
        )
    return n_texts, length


def cut(texts: Texts, n_texts: int, length: int, seed: int) -> Texts:
    """Draw from the texts that are long enough, and keep the first tokens of each."""
    random, n_words = np.random.default_rng(seed), len(texts.vocabulary)
    eligible = np.flatnonzero(texts.lengths >= length)
    drawn = np.sort(random.choice(eligible, n_texts, replace=False))
    lengths, vocabulary = np.full(n_texts, length), texts.vocabulary
    notes = [
        f"Drew {n_texts:,} of the {len(eligible):,} texts that have at least "
        f"{counted(length, 'token')}, and cut them to that length."
    ]
    if texts.load_tokens:
        tokens = np.concatenate([texts.tokens[x : x + length] for x in texts.offsets[drawn]])
        counts = count_words(tokens, lengths, n_words)
    else:
        tokens = _tokens_at_random(texts, drawn, length, random)
        notes.append("A count matrix holds no order, so a cut keeps a random sample of the tokens.")
        # The word for all that the matrix leaves out has no count, and so is never tested.
        vocabulary = pa.concat_arrays([vocabulary, pa.nulls(1, vocabulary.type)])
        counts = count_words(tokens, lengths, n_words + 1)[:n_words]
        counts.resize(n_words + 1, n_texts)
    return replace(
        texts.noting(notes),
        names=texts.names.take(drawn),
        vocabulary=vocabulary,
        counts=counts,
        lengths=lengths,
        columns=[],
        load_tokens=lambda: tokens,
        load_original=None,
    )


def _tokens_at_random(
    texts: Texts, drawn: Array, length: int, random: np.random.Generator
) -> Array:
    """A word past the vocabulary stands for the tokens that the matrix leaves out."""
    by_text = texts.counts[:, drawn].tocsc()
    starts = offsets_of(by_text.data)
    firsts, held = starts[by_text.indptr[:-1], None], np.diff(starts[by_text.indptr])
    totals = np.maximum(texts.lengths[drawn], held).tolist()
    chosen = np.array([random.choice(total, length, replace=False) for total in totals])
    entries = np.where(
        chosen < held[:, None], starts.searchsorted(firsts + chosen, "right") - 1, -1
    )
    return np.append(by_text.indices, len(texts.vocabulary)).astype(np.uint32)[entries.ravel()]
