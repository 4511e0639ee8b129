"""Makes commands of functions. Each verb imports what it needs as it runs, for a quick `--help`."""

import functools
import inspect
from collections import defaultdict
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup, TyperOption

import gpuburst as gb

Inputs = Annotated[list[str], typer.Argument(metavar="INPUT")]

ORDER = "demo ingest info compare show burstiness calibrate scan windows doctor"


class Overview(TyperGroup):
    def list_commands(self, context: Any) -> list[str]:
        return sorted(self.commands, key=ORDER.split().index)


class Verb(TyperCommand):
    """Its docstring is a summary, a blank line, and an example on each further line."""

    def collect_usage_pieces(self, context: Any) -> list[str]:
        return ["INPUT..."] * any(p.name == "inputs" for p in self.params) + ["[OPTIONS]"]

    def format_help_text(self, context: Any, formatter: Any) -> None:
        summary, _, *examples = inspect.cleandoc(self.help or "").splitlines()
        formatter.write(f"\n{summary}\n")
        if any(p.name == "inputs" for p in self.params):
            formatter.write("INPUT is a store, a file, a folder or a glob.\n")
        with formatter.section("Example"):
            for example in examples:
                formatter.write(f"  {example}\n")  # unwrapped, so that it can be pasted

    def format_options(self, context: Any, formatter: Any) -> None:
        sections = defaultdict(list)
        for option in self.params:
            if isinstance(option, TyperOption):
                usage = f"{', '.join(sorted(option.opts, key=len))} {option.metavar or ''}"
                sections[option.rich_help_panel].append((usage.strip(), option.help))
        for title, rows in sections.items():
            with formatter.section(title):
                formatter.write_dl(rows)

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
    epilog="Start with `gpuburst demo`. `gpuburst COMMAND --help` has an example and the options.",
    no_args_is_help=True,
    rich_markup_mode=None,  # importing rich would double the time of --help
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
def overview(
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    if version:
        print(f"gpuburst {gb.__version__}")
