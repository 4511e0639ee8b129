"""Refuses a wrong output before a long run. `Result.save` checks again, on what was really read."""

import os
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any

from gpuburst.core.arrays import as_list
from gpuburst.core.errors import GpuburstError
from gpuburst.core.paths import PathLike, refuse_overwriting, user_path
from gpuburst.core.wording import Remarks
from gpuburst.readers.discovery import expand, find_files
from gpuburst.readers.options import Reading


def check_before_run(outputs: list[PathLike], options: dict[str, Any]) -> None:
    """`options` are a verb's, with its inputs named by their paths."""
    paths = list(map(user_path, outputs))
    places = list(map(os.path.realpath, paths))
    for path, place in zip(paths, places, strict=True):
        if places.count(place) > 1:
            raise GpuburstError(f"Two outputs are named {path}. Give each a name of its own.")
        if os.path.exists(path):
            refuse_overwriting(path, _inputs_near(Path(place), options))


def _inputs_near(place: Path, options: dict[str, Any]) -> Iterator[Path]:
    """Files that will be read. Listing takes time, so only inputs that reach `place` are."""
    reading = Reading(**{f.name: options[f.name] for f in fields(Reading) if f.name in options})
    yield from reading.metadata_paths + reading.bed_paths
    around = {place, *place.parents}
    for sources in (as_list(options.get(name)) for name in ("source", "other")):
        named = (Path(os.path.realpath(path)) for each in sources for path in expand(each))
        if not around.isdisjoint(named):
            yield from map(user_path, sources)
            try:
                yield from find_files(sources, reading, Remarks()).paths
            except GpuburstError:
                continue  # the verb reads these in another way, or says what is wrong
