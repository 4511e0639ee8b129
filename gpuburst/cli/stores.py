"""`ingest` and `info`."""

import json
import sys
from typing import Annotated, Any

import typer

import gpuburst as gb
from gpuburst.cli import options as opt
from gpuburst.cli.app import Inputs, verb
from gpuburst.core.wording import harmless

INGEST = opt.QUIET + opt.group("Writing", ("--force", bool, "Replace a store that exists."))
INFO = opt.QUIET + opt.group(
    "Writing",
    ("--json", bool, "Print JSON."),
    ("--verify", bool, "Read every chunk and check its checksum."),
)


@verb(INGEST, opt.READING)
def ingest(
    inputs: Inputs,
    output: Annotated[str, typer.Option("--output", "-o", metavar="STORE", help="The new store.")],
    **options: Any,
) -> None:
    """Read files into one zarr store.

    gpuburst ingest novels --metadata metadata.tsv -o novels.zarr
    """
    store = gb.ingest(inputs, output, **options)
    if not options.get("quiet"):
        print(harmless(f"{store}\nWrote {output}."), file=sys.stderr)


@verb(INFO, opt.READING, opt.TEMPORARY)
def info(inputs: Inputs, **options: Any) -> None:
    """Show what was read.

    gpuburst info novels.zarr --verify
    """
    as_json, verify = options.pop("json", False), options.pop("verify", False)
    store = gb.open(inputs, **options)
    if verify:
        store.verify()
    facts = store.info() | ({"verified": True} if verify else {})
    if as_json:
        print(json.dumps(facts, indent=2))
        return
    del facts["notes"]
    print(harmless(repr(store)))
    for name, value in facts.items():
        items = [f"{k}={v}" for k, v in value.items()] if isinstance(value, dict) else value
        print(harmless(f"  {name:16}{', '.join(items) if isinstance(items, list) else items}"))
