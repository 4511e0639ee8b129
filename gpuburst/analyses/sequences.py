"""What `scan` and `windows` share, as both take several inputs of several sequences."""

from collections import Counter
from collections.abc import Callable

from gpuburst.core.arrays import Array
from gpuburst.store.base import Store


def input_names(stores: list[Store]) -> list[str]:
    """The inputs' names, told apart by their folders or else by their places in the call."""
    names = [store.name for store in stores]
    hints: list[Callable[[int], str]] = [
        lambda i: "".join(f"{p.absolute().parent.name}/" for p in stores[i].sources[:1]) + names[i],
        lambda i: f"{stores[i].name} ({i + 1})",
    ]
    for hint in hints:
        counts = Counter(names)
        names = [name if counts[name] == 1 else hint(i) for i, name in enumerate(names)]
    return names


def sequence_of(store: Store, positions: Array) -> Array:
    return store.offsets.searchsorted(positions, "right") - 1
