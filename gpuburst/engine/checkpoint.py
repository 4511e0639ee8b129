"""Keeps the outcome of each task in a file, under a fingerprint of all that the task holds."""

import hashlib
import io
import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgpack
import numpy as np

from gpuburst.core.errors import GpuburstError, explaining_os_errors
from gpuburst.core.paths import user_path
from gpuburst.core.wording import listed
from gpuburst.engine.fingerprints import Fingerprints
from gpuburst.engine.release import release
from gpuburst.engine.threads import Take, Task

MANIFEST = "gpuburst-checkpoint.json"
SEAL_BYTES = 32
ARRAY, SCALAR, TUPLE = range(3)


class Checkpoint:
    """The manifest only tells the user of a mix-up. Other work never finds an outcome here."""

    def __init__(self, folder: Any) -> None:
        if not isinstance(folder, str | os.PathLike) or not os.fspath(folder):
            raise GpuburstError(f"--checkpoint is {folder!r}, but must name a folder.")
        self.folder = user_path(folder).absolute()
        if self.folder.is_file():
            raise GpuburstError(f"--checkpoint {folder} is a file. Name a folder.")
        # The user is told to delete a checkpoint, so it shares its folder with nothing.
        if any(self.folder.glob("[!.]*")) and not (self.folder / MANIFEST).exists():
            raise GpuburstError(
                f"--checkpoint {folder} holds other files. Name a new or an empty folder."
            )
        self._fingerprints = Fingerprints()

    def claim(self, verb: str, parts: dict[str, Any]) -> None:
        own = {"verb": verb, "gpuburst_release": release()}
        own |= {name: self._fingerprints.of(part) for name, part in parts.items()}
        with explaining_os_errors(f"use the checkpoint {self.folder}"):
            found = own
            with suppress(FileNotFoundError, ValueError, TypeError):  # none, or half of one
                found = dict(json.loads((self.folder / MANIFEST).read_bytes()))
            if found is own:
                self.folder.mkdir(parents=True, exist_ok=True)
                (self.folder / MANIFEST).write_text(json.dumps(own, indent=2))
        if changed := [name.replace("_", "-") for name in own if found.get(name) != own[name]]:
            raise GpuburstError(
                f"The checkpoint {self.folder} is of other work, which differs in "
                f"{listed(changed[:1] if changed[0] == 'verb' else changed)}. "
                "Give --checkpoint another folder, or delete this one."
            )

    def step(self, task: Task, items: Sequence[Any]) -> "Step":
        key = self._fingerprints.of((release(), task, list(items)))
        return Step(self.folder / key[:32], len(items))


@dataclass(frozen=True)
class Step:
    """A folder with a file for each finished task. One whose seal is wrong counts as absent."""

    folder: Path
    size: int

    def _seal(self, number: int, content: bytes | memoryview) -> bytes:
        digest = hashlib.sha256(f"{self.folder.name}/{number}:".encode())
        digest.update(content)
        return digest.digest()

    def save(self, number: int, outcome: Any) -> None:
        content = _encode(outcome)
        with explaining_os_errors(f"write to the checkpoint {self.folder.parent}"):
            self.folder.mkdir(parents=True, exist_ok=True)
            with (self.folder / str(number)).open("wb") as file:
                file.writelines([self._seal(number, content), content])

    def replay(self, take: Take) -> list[int]:
        """Hand over the outcomes that are kept, and return the numbers of the others."""
        missing = []
        for number in range(self.size):
            try:
                data = memoryview((self.folder / str(number)).read_bytes())
                if data[:SEAL_BYTES] != self._seal(number, data[SEAL_BYTES:]):
                    raise ValueError("half written, or damaged")
                outcome = _decode(data[SEAL_BYTES:])
            except (OSError, ValueError):
                missing.append(number)
            else:
                take(number, outcome)
        return missing


def _encode(outcome: Any) -> bytes:
    """As MessagePack with arrays in NumPy's format. Unlike a pickle, neither can hold code."""
    return msgpack.packb(outcome, default=_extension, strict_types=True)


def _extension(value: Any) -> Any:
    if isinstance(value, tuple):
        kind = type(value)
        return msgpack.ExtType(TUPLE, _encode([kind.__module__, kind.__name__, list(value)]))
    if not isinstance(value, np.ndarray | np.generic):
        raise TypeError(f"A checkpoint cannot keep a {type(value).__name__}.")
    np.save(file := io.BytesIO(), value, allow_pickle=False)
    return msgpack.ExtType(ARRAY if isinstance(value, np.ndarray) else SCALAR, file.getvalue())


def _decode(content: bytes | memoryview) -> Any:
    return msgpack.unpackb(content, ext_hook=_from_extension, strict_map_key=False)


def _from_extension(code: int, content: bytes) -> Any:
    if code != TUPLE:
        array = np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
        return array if code == ARRAY else array[()]
    # Nothing is imported or called for a named tuple: its class must be there, and is only filled.
    module, name, values = _decode(content)
    kind = vars(sys.modules[module]).get(name) if module in sys.modules else None
    if not (isinstance(kind, type) and issubclass(kind, tuple)):
        raise ValueError(f"{name} is no kind of tuple")
    return tuple.__new__(kind, values)
