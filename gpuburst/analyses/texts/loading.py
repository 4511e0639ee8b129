"""From a verb's options to its texts."""

from dataclasses import replace
from typing import Any

import numpy as np

from gpuburst.analyses.texts.collection import Texts
from gpuburst.analyses.texts.memory import as_column, from_memory, is_in_memory
from gpuburst.analyses.texts.reshaping import LONGEST_NGRAM, ngrams, segments, side_by_side
from gpuburst.core.arrays import as_list
from gpuburst.core.errors import GpuburstError, check_whole
from gpuburst.store.conditions import meeting
from gpuburst.store.corpus import Corpus
from gpuburst.store.opening import open_store
from gpuburst.store.parts import kept_note

GIVEN = "group"  # the column of labels that came with the call


def load_texts(
    source: Any,
    other: Any = None,
    by: Any = None,
    /,  # so that a verb with no groups refuses by=
    *,
    where: Any = None,
    ngram: int = 1,
    segment: int | None = None,
    quiet: bool = False,
    **reading: Any,
) -> tuple[Texts, str | None]:
    """The texts, and the name of the column that holds their groups."""
    ngram = check_whole("--ngram", ngram, 1, LONGEST_NGRAM)
    segment = None if segment is None else check_whole("--segment", segment, 1)
    if other is not None and by is not None:
        raise GpuburstError("Two inputs are the two groups, so --by does not apply.")
    texts = _open(source, quiet, reading)
    if other is not None:
        second = _open(other, quiet, reading)
        names = [texts.name, second.name] if texts.name != second.name else ["A", "B"]
        by = np.repeat(names, [len(texts.lengths), len(second.lengths)])
        texts = replace(side_by_side(texts, second), input_names=names)
    if not (by is None or isinstance(by, str)):
        name = "input" if other is not None else GIVEN
        kept = [column for column in texts.columns if column[0] != name]
        texts = replace(texts, columns=[(name, as_column(by, texts, "by")), *kept])
        by = name
    if as_list(where):
        is_kept = meeting(texts, as_list(where))
        texts = texts.subset(is_kept).noting([kept_note(is_kept)])
    texts = ngrams(texts, ngram) if ngram > 1 else texts
    return segments(texts, segment) if segment else texts, by


def _open(source: Any, quiet: bool, reading: dict[str, Any]) -> Texts:
    if is_in_memory(source):
        return from_memory(source, **reading)
    store = open_store(source, quiet=quiet, **reading)
    if not isinstance(store, Corpus):
        raise GpuburstError(f"This needs texts, but {store.name} is a {store.kind}.")
    return Texts.of(store)
