"""Why a word came out: its counts by text, or its contexts."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from gpuburst.analyses.result import Result, strings
from gpuburst.analyses.texts.collection import Texts
from gpuburst.analyses.texts.groups import all_groups
from gpuburst.analyses.texts.loading import load_texts
from gpuburst.core.arrays import Array, as_list
from gpuburst.core.errors import GpuburstError, check_choice, check_whole
from gpuburst.core.wording import counted
from gpuburst.output.plots import evidence
from gpuburst.readers.spans import Locator
from gpuburst.store.conditions import LEFT_OUT

LONGEST_CONTEXT = 1000


@dataclass(repr=False, eq=False)
class Evidence(Result):
    """One row for each text, highest frequency first, or one for each occurrence."""

    by_text: pd.DataFrame
    occurrences: pd.DataFrame | None  # a row of `by_text` and a position; None for a count matrix

    def plot(self, ax: Any = None, kind: str | None = None) -> Any:
        """`kind` is "frequency" or "positions". A new figure shows both."""
        word = self.settings["word"]
        if kind is not None:
            check_choice(
                "kind", kind, ["frequency"] + ["positions"] * (self.occurrences is not None)
            )
        if self.occurrences is not None and kind == "positions":
            return evidence.positions(self.by_text, self.occurrences, word, ax)
        if self.occurrences is not None and kind is None and ax is None:
            return evidence.both(self.by_text, self.occurrences, word)
        return evidence.frequencies(self.by_text, word, ax)


def show(
    source: Any,
    other: Any = None,
    *,
    word: str | None = None,
    by: Any = None,
    groups: Any = None,
    context: int | None = None,
    quiet: bool = False,
    **loading: Any,
) -> Evidence:
    """A word's count in each text, or with `context` each occurrence with so many tokens around it.

    `word` may be a phrase. The other options are those of `gb.compare`.

    >>> show([["a", "cat", "sat", "down"]], word="cat", context=1).table.values.tolist()
    [['0', '', 1, 'a', 'cat', 'sat']]
    """
    if len(as_list(word)) != 1 or not str(as_list(word)[0]).strip():
        raise GpuburstError("Name one word or phrase with --word.")
    word = str(as_list(word)[0])
    context = None if context is None else check_whole("--context", context, 0, LONGEST_CONTEXT)
    loading.pop("ngram", None)  # a phrase is found as it is
    texts, column = load_texts(source, other, by, quiet=quiet, **loading)
    if context is not None:
        texts.need_positions("--context")
    chosen = all_groups(texts, column, groups)
    is_kept = chosen.of_text != LEFT_OUT
    texts, of_text = texts.subset(is_kept), chosen.of_text[is_kept]

    tokens = texts.query(word)
    parts = tokens if texts.load_tokens else [" ".join(tokens)]
    numbers = [int(texts.choose_words([part], 0)[0]) for part in parts]
    if " ".join(tokens).casefold() != word.casefold():
        texts = texts.noting([f"{word!r} is read as {' '.join(tokens)!r}."])
    if texts.load_tokens:
        text, position = _find(texts, numbers)
        counts = np.bincount(text, minlength=len(texts.lengths))
        occurrences = pd.DataFrame({"row": text, "position": position})
        if not len(text):
            raise GpuburstError(f"The chosen texts of {texts.name} do not hold {word!r}.")
    else:
        counts, occurrences = texts.counts[numbers].toarray()[0].astype(np.int64), None
    by_text = pd.DataFrame(
        {
            "text": strings(texts.names, np.arange(len(counts))),
            "group": strings(chosen.names, of_text),
            "count": counts,
            "length": texts.lengths,
            "per_million": 1e6 * counts / np.where(texts.lengths > 0, texts.lengths, np.nan),
        }
    )
    if context is None:
        table = by_text.sort_values(
            "per_million", ascending=False, kind="stable", ignore_index=True
        )
    else:
        table = (
            by_text.loc[text, ["text", "group"]].reset_index(drop=True).assign(position=position)
        )
        table[["left", "word", "right"]] = _concordance(
            texts, text, position, len(numbers), context
        )
    summary = [*texts.summary, *chosen.notes, *_findings(by_text, word, chosen.names)]
    settings = {
        "input": texts.name,
        "word": word,
        "by": column,
        "groups": chosen.names,
        "context": context,
    }
    return Evidence(table, settings, summary, texts.sources, by_text, occurrences)


def _find(texts: Texts, numbers: list[int]) -> tuple[Array, Array]:
    """The text and the position of each occurrence of a run of tokens."""
    starts = np.flatnonzero(texts.tokens == numbers[0])
    text = texts.offsets.searchsorted(starts, "right") - 1
    is_match = starts + len(numbers) <= texts.offsets[text + 1]
    for shift, number in enumerate(numbers):
        is_match &= texts.tokens.take(starts + shift, mode="clip") == number
    return text[is_match], (starts - texts.offsets[text])[is_match]


def _located(texts: Texts, text: int, locator: Locator | None, wanted: Array) -> tuple[str, Array]:
    """A text, and where each token starts and ends. Without the original, its tokens serve."""
    if texts.load_original and locator:
        content, spans = locator.spans(texts.load_original(text), wanted)
        if len(spans) == texts.lengths[text]:
            return content, spans
    tokens = texts.vocabulary.take(
        texts.tokens[texts.offsets[text] : texts.offsets[text + 1]]
    ).to_pylist()
    sizes = np.array(list(map(len, tokens)))
    ends = np.cumsum(sizes + 1) - 1
    return " ".join(tokens), np.column_stack([ends - sizes, ends])


def _concordance(
    texts: Texts, text: Array, position: Array, size: int, context: int
) -> pd.DataFrame:
    lines, locator = [], Locator(texts.tokenizer) if texts.tokenizer else None
    for first, stop in pairwise([*np.flatnonzero(np.diff(text, prepend=-1)), len(text)]):
        start, end = position[first:stop], position[first:stop] + size - 1
        left = np.maximum(start - context, 0)
        right = np.minimum(end + context, texts.lengths[text[first]] - 1)
        content, spans = _located(texts, text[first], locator, np.hstack([left, start, end, right]))
        cuts = spans[left, 0], spans[start, 0], spans[end, 1], spans[right, 1]
        for row in np.column_stack(cuts).tolist():
            lines.append([" ".join(content[a:b].split()) for a, b in pairwise(row)])
    return pd.DataFrame(lines, dtype="str")


def _findings(by_text: pd.DataFrame, word: str, groups: list[str]) -> list[str]:
    lines = []
    for group, own in (
        by_text.groupby("group", sort=False) if len(groups) <= 10 else [("", by_text)]
    ):
        total, top = own["count"].sum(), own.loc[own["count"].idxmax()]
        most = (
            f"; {top['count'] / total:.0%} of them in {top['text']}"
            if total and len(own) > 1
            else ""
        )
        lines.append(
            f"{word!r}{f' in {group}' if group else ''}: {counted(total, 'occurrence')} in "
            f"{(own['count'] > 0).sum():,} of {counted(len(own), 'text')}{most}."
        )
    return lines
