"""`ingest` and `info`."""

import json
import sys
from collections.abc import Iterator
from typing import Any

import gpuburst as gb
from gpuburst.cli import options as opt
from gpuburst.cli.app import Inputs, verb
from gpuburst.core.wording import counted, harmless

INGEST = opt.group(
    "Writing",
    ("--output -o STORE", str, "The new store."),
    ("--event E", list[str], "Save this event's indicator too. Repeatable."),
    ("--force", bool, "Replace a store that exists."),
)
INFO = opt.group(
    "Writing",
    ("--json", bool, "Print JSON."),
    ("--verify", bool, "Read every chunk and check its checksum."),
)


@verb(INGEST, opt.QUIET, opt.TEXTS, opt.READING, opt.DNA)
def ingest(inputs: Inputs, **options: Any) -> None:
    """Read files into one zarr store.

    gpuburst ingest novels --metadata metadata.tsv -o novels.zarr
    """
    if (output := options.pop("output", None)) is None:
        raise gb.GpuburstError("Name the new store with -o, as in -o novels.zarr.")
    store = gb.ingest(inputs, output, **options)
    if not options.get("quiet"):
        print(harmless(f"{store}\nWrote {output}."), file=sys.stderr)


@verb(INFO, opt.QUIET, opt.TEXTS, opt.READING, opt.DNA)
def info(inputs: Inputs, **options: Any) -> None:
    """Show what was read: kind, size, vocabulary and metadata.

    gpuburst info novels.zarr --verify
    """
    from gpuburst.store.opening import open_stores

    as_json, verify = options.pop("json", False), options.pop("verify", False)
    stores = open_stores(inputs, **options)
    if as_json:
        print(json.dumps(gb.info(stores, verify=verify), indent=2))
        return
    for store in stores:
        print(harmless("\n".join([repr(store), *_lines(gb.info(store, verify=verify))])))


def _lines(facts: dict[str, Any]) -> Iterator[str]:
    from gpuburst.readers.tokens import RULES

    for name, value in facts.items():
        if name == "metadata_values":
            yield from (f"    {column:15} {values}" for column, values in value.items())
        elif name == "metadata":
            yield f"  {name:18}{counted(len(value), 'column')}"
        elif isinstance(value, dict):
            pairs = (f"{key}={RULES.get(x, x)}" for key, x in value.items() if x is not None)
            yield f"  {name:18}{', '.join(pairs)}"
        elif name != "notes":
            yield f"  {name:18}{', '.join(value) if isinstance(value, list) else value}"
