"""Files and folders that appear whole or not at all."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gpuburst.core.errors import GpuburstError, explaining_os_errors


@contextmanager
def built_aside(path: Path, replace_folder: bool = False) -> Iterator[Path]:
    """Yield a path to write to. It takes the name `path` if the block ends without an error."""
    with explaining_os_errors(f"write {path}"):
        path = Path(os.path.realpath(path))
        with tempfile.TemporaryDirectory(prefix=".gpuburst-partial-", dir=path.parent) as folder:
            draft = Path(folder, "new", path.name)
            draft.parent.mkdir()
            yield draft
            with suppress(OSError):  # what was private stays so, where the disk has modes
                shutil.copymode(path, draft)
            _rename(draft, path, Path(folder, "old") if replace_folder else None)


def _rename(draft: Path, path: Path, old: Path | None) -> None:
    """A rename replaces no folder, so one that is there moves to `old` first."""
    try:
        if old and path.is_dir():
            path.rename(old)
        os.replace(draft, path)
    except OSError as error:
        if error.errno in (errno.ENOTEMPTY, errno.EEXIST):
            raise GpuburstError(
                f"Another run wrote {path} meanwhile, and that is kept. Use another name."
            ) from error
        raise
    finally:
        if old and old.exists() and not path.exists():
            old.rename(path)
