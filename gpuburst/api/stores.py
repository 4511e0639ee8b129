"""Opening and building stores, under their public names."""

from gpuburst.store.opening import ingest
from gpuburst.store.opening import open_store as open

__all__ = ["ingest", "open"]
