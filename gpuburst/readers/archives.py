"""Unpacks zip and tar archives, so that they are read as folders."""

import os
import shutil
import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from tempfile import mkdtemp
from typing import IO, Any, Self

from gpuburst.core.errors import GpuburstError, explaining_os_errors
from gpuburst.core.paths import PathLike, user_path
from gpuburst.core.wording import Remarks
from gpuburst.readers.files import explaining_damage, open_bytes
from gpuburst.readers.limits import MOST_MEMBERS, check_expansion, check_nesting

BLOCK_BYTES = 1 << 20
UTF8_NAME, ENCRYPTED = 0x800, 0x1  # flags of a zip member
SYMBOLIC_LINK = 0o12

Members = Iterator[tuple[str, IO[bytes] | None]]  # None for a link or a device


def _zip_members(path: Path) -> Members:
    with explaining_damage(path), zipfile.ZipFile(path) as archive:
        check_expansion(path, sum(member.file_size for member in archive.infolist()))
        for member in archive.infolist():
            name = member.filename
            if member.flag_bits & ENCRYPTED:
                raise GpuburstError(f"{path} has a password. Unpack it first.")
            if not member.flag_bits & UTF8_NAME:  # macOS writes UTF-8 and does not say so
                written = name.encode("cp437", "replace").decode(errors="replace")
                name = name if "\ufffd" in written or "?" in written else written
            if member.external_attr >> 28 == SYMBOLIC_LINK:
                yield name, None
            elif not name.endswith(("/", "\\")):
                with archive.open(member) as content:
                    yield name, content


def _tar_members(path: Path) -> Members:
    with open_bytes(path) as stream, tarfile.open(fileobj=stream, mode="r|") as archive:
        while member := archive.next():
            check_expansion(path, archive.offset)
            if not member.isdir():
                yield member.name, archive.extractfile(member) if member.isfile() else None
        # tarfile takes a cut between members, or a damaged header, for the end.
        rest: IO[bytes] = archive.fileobj  # type: ignore[assignment]
        if rest.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise EOFError
        while stream.read(BLOCK_BYTES):  # up to its checksum
            check_expansion(path, stream.tell())


def _unpack(path: Path, folder: Path, remarks: Remarks) -> None:
    """Write the regular files of an archive into `folder`, and nothing outside it."""
    members = _zip_members(path) if path.suffix.lower() == ".zip" else _tar_members(path)
    writing = f"unpack {path} (--tmp-dir names the folder for that)"
    size, made = 0, set()
    try:
        for count, (name, content) in enumerate(members):
            parts = [x for x in name.replace("\\", "/").split("/") if x not in ("", ".", "..")]
            check_nesting(f"A folder in {path}", len(parts))
            if count == MOST_MEMBERS:
                raise GpuburstError(f"{path} holds over {MOST_MEMBERS:,} files. Split it.")
            if content is None or not parts:
                remarks["Left out as links in an archive"].append(name)
                continue
            with explaining_os_errors(writing):
                if (parent := os.path.join(folder, *parts[:-1])) not in made:
                    os.makedirs(parent, exist_ok=True)
                    made.add(parent)
                if os.path.exists(target := os.path.join(parent, parts[-1])):
                    raise GpuburstError(f"{path} holds {name} twice. Pack it again with one.")
                with open(target, "xb", buffering=BLOCK_BYTES) as file:
                    while block := _read(path, content):
                        check_expansion(path, size := size + len(block))
                        file.write(block)
    except (zipfile.BadZipFile, tarfile.TarError, NotImplementedError, ValueError) as error:
        raise GpuburstError(
            f"Cannot unpack {path} ({error}). Copy it again, or unpack it with another program."
        ) from error


def _read(path: Path, content: IO[bytes]) -> bytes:
    with explaining_damage(path):
        return content.read(BLOCK_BYTES)


class Unpacked:
    """Archives as temporary folders. Below `root`, each has the path that its archive has."""

    def __init__(self, tmp_dir: PathLike | None) -> None:
        self.tmp_dir, self.root = tmp_dir and user_path(tmp_dir), ""

    def add(self, archive: Path, remarks: Remarks) -> Path:
        with explaining_os_errors(f"unpack {archive} (--tmp-dir names the folder for that)"):
            self.root = self.root or os.path.abspath(mkdtemp(prefix="gpuburst-", dir=self.tmp_dir))
            (folder := Path(self.root + os.path.abspath(archive))).mkdir(parents=True)
        _unpack(archive, folder, remarks)
        return folder

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: Any, error: BaseException | None, trace: Any) -> None:
        if self.root:
            shutil.rmtree(self.root, ignore_errors=True)
            if isinstance(error, GpuburstError):
                error.args = (str(error).replace(self.root, ""),)
