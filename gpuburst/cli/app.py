"""Makes commands of functions. Each verb imports what it needs as it runs, for a quick `--help`."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

import gpuburst as gb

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
