"""Which gpuburst this is. Workers and checkpoints must come from the same."""

import functools
import hashlib
from pathlib import Path


@functools.cache
def release() -> str:
    """A digest of the package's source, since a version number misses changes between releases."""
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256("".join(file.read_text("utf-8") for file in files).encode()).hexdigest()
