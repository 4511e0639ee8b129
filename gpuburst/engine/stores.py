"""What a store is apart from its place on disk."""

from functools import cached_property
from typing import Any

from gpuburst.store.base import Store

CHOSEN = ("stretches", "columns")  # options can replace what the store itself holds


def is_on_disk(store: Store) -> bool:
    return bool(store.attributes["arrays"])


def without_caches(owner: object, state: dict[str, Any]) -> dict[str, Any]:
    kind = type(owner)
    return {k: v for k, v in state.items() if not isinstance(getattr(kind, k, 0), cached_property)}


def lean_state(store: Store) -> dict[str, Any]:
    """The attributes of a store on disk, less all that a worker can read for itself."""
    chosen = {name: value for name, value in vars(store).items() if name in CHOSEN}
    return without_caches(store, vars(store)) | chosen | {"temporary_folder": None, "_arrays": {}}
