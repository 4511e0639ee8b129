"""What a store is apart from its place on disk."""

import hashlib
import os
from functools import cached_property
from pathlib import Path
from typing import Any

from gpuburst.store.arrays import explaining_damage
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


def content_digest(path: Path) -> bytes:
    """Each chunk ends in its checksum, so four bytes of it are enough to read."""
    digest = hashlib.sha256()
    for chunk in sorted(path.glob("*/c/[0-9]*")):
        name = chunk.relative_to(path).as_posix()
        with explaining_damage(path, name), chunk.open("rb", buffering=0) as file:
            file.seek(-4, os.SEEK_END)
            digest.update(name.encode() + file.read())
    return digest.digest()
