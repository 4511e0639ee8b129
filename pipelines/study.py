"""What the scripts share: the command line, the config, and the folder of results.

A config's section `[KIND.NAME]` calls the script's function KIND, with its keys as keywords. The
function yields file names with a table, a figure or a result, which go to the folder NAME.
"""

import argparse
import contextlib
import json
import re
import signal
import sys
import tempfile
import tomllib
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, TypeVar

import matplotlib.pyplot as plt
import pandas as pd
import pydantic
from matplotlib.figure import Figure

import gpuburst as gb

Item = TypeVar("Item")
Some = Annotated[list[Item], pydantic.Field(min_length=1)]
Count = pydantic.PositiveInt
Seed = pydantic.NonNegativeInt
Chance = Annotated[float, pydantic.Field(gt=0, lt=1)]
Source = str | Some[str]
Outputs = Iterator[tuple[str, Any]]
Kinds = dict[str, Callable[..., Outputs]]

# A simulation makes thousands of calls of a millisecond, which a cluster or a GPU would slow.
IN_PROCESS: dict[str, Any] = {"device": "cpu", "workers": 1, "quiet": True}


@dataclass
class Study:
    """One section of a config, as it runs."""

    config: dict[str, Any]
    computing: dict[str, Any]
    checkpoint: Path | None
    calls: list[dict[str, Any]] = field(default_factory=list)

    def call(self, verb: Callable[..., Any], /, *inputs: Any, **options: Any) -> Any:
        """Run a verb where the command line says, and keep its settings and summary."""
        own = self.checkpoint and self.checkpoint / str(len(self.calls))
        result = verb(*inputs, **self.computing | {"checkpoint": own} | options)
        self.calls.append({"verb": verb.__name__, **result.settings, "summary": result.summary})
        return result

    def save(self, outputs: Outputs, folder: Path) -> None:
        """The settings come last, so a folder that has them is complete."""
        folder.mkdir(parents=True, exist_ok=True)
        files = []
        for name, output in outputs:
            (folder / "settings.json").unlink(missing_ok=True)  # it held until now
            files.append(name)
            if isinstance(output, pd.DataFrame):
                gb.save_table(output, folder / name)
            elif isinstance(output, Figure):
                gb.save_figure(output, folder / name)
                plt.close(output)
            else:
                output.save(folder / name)
            print(folder / name, flush=True)
        record = {"gpuburst": gb.__version__, "config": self.config, "calls": self.calls}
        record["files"] = files
        (folder / "settings.json").write_text(json.dumps(record, indent=2, default=str) + "\n")


def main(description: str | None, *kinds: Callable[..., Outputs]) -> None:
    parser = argparse.ArgumentParser(description=description)
    add = parser.add_argument
    add("config", type=Path, help="a TOML file, such as those in configs/")
    add("--data", type=Path, default=".", help="the folder that the config's paths start from")
    add("-o", "--output", type=Path, help="by default, results/ and the config's name")
    add("--only", action="append", metavar="NAME", help="run only this section; repeatable")
    add("--device", default="auto", help="auto, cpu, gpu or gpu:0,1")
    add("--workers", type=int, help="CPU threads")
    add("--scheduler", help="a Dask scheduler's address, or its file")
    add("--checkpoint", type=Path, help="a folder that lets the same command resume")
    add("--tmp-dir", type=Path, help="where temporary stores go; on a cluster, a shared folder")
    arguments = parser.parse_args()
    if arguments.tmp_dir:
        tempfile.tempdir = str(arguments.tmp_dir.absolute())
    # A batch system ends a job so. As an exception, it lets the temporary stores be removed.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    plt.switch_backend("agg")
    warnings.formatwarning = lambda message, *_: f"Warning: {message}\n"
    try:
        run(arguments, {kind.__name__: kind for kind in kinds})
    except (gb.GpuburstError, OSError) as error:
        parser.exit(2, f"Error: {error}\n")


def run(arguments: argparse.Namespace, kinds: Kinds) -> None:
    output = (arguments.output or Path("results", arguments.config.stem)).absolute()
    checkpoint = arguments.checkpoint and arguments.checkpoint.absolute()
    scheduler = arguments.scheduler
    if scheduler and Path(scheduler).is_file():
        scheduler = str(Path(scheduler).absolute())
    computing = {"device": arguments.device, "workers": arguments.workers, "scheduler": scheduler}

    # The kinds are generators, so this checks every section's keys before any of them runs.
    sections = {}
    for name, (kind, config) in read_sections(arguments.config, kinds).items():
        study = Study(config, computing, checkpoint and checkpoint / name)
        with in_section(kind, name):
            sections[name] = kind, study, pydantic.validate_call(kinds[kind])(study, **config)
    for name in arguments.only or []:
        if name not in sections:
            raise gb.GpuburstError(f"--only is {name!r}. The sections are {', '.join(sections)}.")
    with contextlib.chdir(arguments.data):
        for name in dict.fromkeys(arguments.only or sections):
            kind, study, outputs = sections[name]
            print(f"[{kind}.{name}]", file=sys.stderr)
            with in_section(kind, name):
                study.save(outputs, output / name)


def read_sections(path: Path, kinds: Kinds) -> dict[str, tuple[str, dict[str, Any]]]:
    try:
        config = tomllib.loads(path.read_text("utf-8-sig"))
    except ValueError as error:
        raise gb.GpuburstError(f"{path} is not TOML in UTF-8: {error}.") from None
    form = f"Its sections are [KIND.NAME], where KIND is one of: {', '.join(kinds)}."
    sections: dict[str, tuple[str, dict[str, Any]]] = {}
    for kind, named in config.items():
        if kind not in kinds or not isinstance(named, dict):
            raise gb.GpuburstError(f"This script has no use for {kind!r} in {path}. {form}")
        for name, keys in named.items():
            if not isinstance(keys, dict):
                raise gb.GpuburstError(f"[{kind}] in {path} has no name. {form}")
            if name.lower() in map(str.lower, sections) or not re.fullmatch(r"[\w-]+", name):
                raise gb.GpuburstError(
                    f"[{kind}.{name}] names a folder. "
                    "Give it a name of its own, made of letters, digits, _ and -."
                )
            sections[name] = kind, keys
    if not sections:
        raise gb.GpuburstError(f"{path} is empty. {form}")
    return sections


@contextlib.contextmanager
def in_section(kind: str, name: str) -> Iterator[None]:
    try:
        yield
    except pydantic.ValidationError as error:
        faults = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}." for each in error.errors())
        raise gb.GpuburstError(f"In [{kind}.{name}], {' '.join(faults)}") from None
    except gb.GpuburstError as error:
        raise gb.GpuburstError(f"In [{kind}.{name}]: {error}") from None
