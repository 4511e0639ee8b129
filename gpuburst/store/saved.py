"""Indicators that `ingest` keeps in a store, so that their events need no matching again."""

from collections.abc import Iterable

import numpy as np

from gpuburst.core.arrays import ceil_div, spans
from gpuburst.core.intervals import size_of
from gpuburst.store.base import CHUNK_POSITIONS, Indicator, Store, StoreWriter


def save_indicators(writer: StoreWriter, store: Store, events: Iterable[str]) -> None:
    """Add to a draft, which `store` reads. A finished store never changes."""
    saved = {}
    for number, event in enumerate(dict.fromkeys(events)):
        indicator, name = store.find(event), f"event_{number}"
        array = writer.array(name, np.uint64, compress=indicator.count * 1000 < store.length)
        for words in spans(0, ceil_div(store.length, 64), 4 * CHUNK_POSITIONS // 64):
            array.append(indicator.read_words(words.start, words.stop))
        facts = {"count": indicator.count, "positions": size_of(store.stretches)}
        saved[event] = {"array": name, **facts}
    writer.seal(events=saved)


def saved_indicator(store: Store, event: str) -> Indicator | None:
    """None too where options have since left positions out, as that changes the matches."""
    saved = store.attributes.get("events", {}).get(event)
    if saved is None or saved["positions"] != size_of(store.stretches):
        return None
    return Indicator(event, saved["count"], store.array(saved["array"]).read)
