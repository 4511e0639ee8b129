"""Opening, building and describing stores."""

from typing import Any

from gpuburst.store.base import Store
from gpuburst.store.opening import Source, ingest, open_stores
from gpuburst.store.opening import open_store as open

__all__ = ["info", "ingest", "open"]


def info(source: Source, *, verify: bool = False, **reading: Any) -> Any:
    """What was read, as `gpuburst info --json` prints it: a dict, or a list for several inputs.

    Args:
        source: What `gb.open` takes; `reading` holds its options.
        verify: Read every chunk and check its checksum.
    """
    described = [_describe(store, verify) for store in open_stores(source, **reading)]
    return described if len(described) > 1 else described[0]


def _describe(store: Store, verify: bool) -> dict[str, Any]:
    if not verify:
        return store.info()
    store.verify()
    return store.info() | {"verified": True}
