"""Files and folders that appear whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gpuburst.core.errors import explaining_os_errors


@contextmanager
def built_aside(path: Path, replace_folder: bool = False) -> Iterator[Path]:
    """Yield a path to write to. It takes the name `path` if the block ends without an error."""
    with explaining_os_errors(f"write {path}"):
        path = path.resolve()
        with tempfile.TemporaryDirectory(prefix=".gpuburst-partial-", dir=path.parent) as folder:
            draft = Path(folder, "new", path.name)
            draft.parent.mkdir()
            yield draft
            old = Path(folder, "old")
            try:
                if replace_folder and path.is_dir():
                    path.rename(old)
                os.replace(draft, path)
            finally:
                if old.exists() and draft.exists():
                    old.rename(path)
