"""`demo` and `doctor`."""

from typing import Any

import typer

import gpuburst as gb
from gpuburst.cli import options as opt
from gpuburst.cli.app import verb


@verb(opt.DEVICES, opt.SEED)
def demo(**options: Any) -> None:
    """See on real texts what tokens claim, and what holds.

    gpuburst demo
    """
    print(gb.demo(**options))


@verb()
def doctor() -> None:
    """List the devices, and check every kernel on each.

    gpuburst doctor
    """
    report = gb.doctor()
    print(report)
    raise typer.Exit(0 if report.is_healthy else 1)
