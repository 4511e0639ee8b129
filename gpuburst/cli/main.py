"""The `gpuburst` command. Each verb imports what it needs when it runs, to keep `--help` quick."""

import functools
import inspect
import json
import signal
import sys
import warnings
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

import gpuburst as gb
from gpuburst.cli import options as opt
from gpuburst.core.wording import harmless

Inputs = Annotated[
    list[str], typer.Argument(metavar="INPUT...", help="Stores, files, folders or globs.")
]


class Overview(TyperGroup):
    def format_help(self, *args: Any) -> None:
        self.rich_markup_mode = None  # importing rich would double the time
        super().format_help(*args)


class Verb(TyperCommand):
    def parse_args(self, context: Any, args: list[str]) -> list[str]:
        """Spell `--groups A B` as `--groups A --groups B`, as an option has one value."""
        if "--groups" in args:
            second = args.index("--groups") + 2
            if second < len(args) and not args[second].startswith("-"):
                spelled = [*args[:second], "--groups", *args[second:]]
                if self.make_parser(context).parse_args(list(spelled))[0].get("inputs"):
                    args = spelled
        return super().parse_args(context, args)


app = typer.Typer(
    cls=Overview,
    help="Significance tests that hold for bursty data: words in corpora, and motifs in DNA.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def verb(*groups: list[inspect.Parameter]) -> Callable[[Callable[..., None]], None]:
    """Make a command of a function whose `**options` are those of `groups` that were given."""

    def register(function: Callable[..., None]) -> None:
        @functools.wraps(function)
        def command(**options: Any) -> None:
            function(**{name: value for name, value in options.items() if value is not None})

        own = [p for p in inspect.signature(function).parameters.values() if p.name != "options"]
        parameters = own + [parameter for group in groups for parameter in group]
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {p.name: p.annotation for p in parameters}
        app.command(cls=Verb)(command)

    return register


@app.callback(invoke_without_command=True)
def overview(version: Annotated[bool, typer.Option("--version", help="Print it.")] = False) -> None:
    if version:
        print(f"gpuburst {gb.__version__}")


@verb(opt.DEVICES, opt.SEED)
def demo(**options: Any) -> None:
    """Compare real texts, beside a token-level test."""
    print(gb.demo(**options))


@verb(opt.INGEST, opt.READING)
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


@verb(opt.INFO, opt.READING, opt.TEMPORARY)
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


@verb(opt.COMPARE, opt.WRITING, opt.DEVICES, opt.SEED, opt.READING, opt.TEMPORARY)
def compare(inputs: Inputs, **options: Any) -> None:
    """Find the words that differ between two groups of texts.

    gpuburst compare novels --metadata metadata.tsv --by author-gender -o words.tsv
    """
    from gpuburst.analyses.compare import Comparison
    from gpuburst.cli.display import deliver

    deliver(Comparison, gb.compare, {"source": inputs, **options})


@verb(opt.SCAN, opt.WRITING, opt.DEVICES, opt.READING, opt.TEMPORARY)
def scan(inputs: Inputs, **options: Any) -> None:
    """Find where an event is surprisingly frequent or rare.

    gpuburst scan chr20.fa.gz --event G+C --window 10000 -o gc.bed
    """
    from gpuburst.analyses.scan import Scan
    from gpuburst.cli.display import deliver

    deliver(Scan, gb.scan, {"source": inputs, **options})


@verb()
def doctor() -> None:
    """List the devices, and check every kernel on each."""
    report = gb.doctor()
    print(report)
    raise typer.Exit(0 if report.is_healthy else 1)


def main() -> None:
    # As an exception, SIGTERM lets unfinished stores and files be removed.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    warnings.simplefilter("ignore", gb.GpuburstWarning)  # the summary holds them
    try:
        app(prog_name="gpuburst")
    except gb.GpuburstError as error:
        print(f"gpuburst: {harmless(str(error))}", file=sys.stderr)
        sys.exit(2)
