"""A progress bar that appears on a terminal once the work has lasted a while."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

PATIENCE_SECONDS = 0.5


@contextmanager
def progress(label: str, total: int, quiet: bool) -> Iterator[Callable[[int], None]]:
    """Yield a function that takes the amount of work done so far."""
    if quiet or not sys.stderr.isatty():
        yield lambda done: None
        return

    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = bar.add_task(escape(label), total=total)
    due = time.monotonic() + PATIENCE_SECONDS
    with ExitStack() as shown:

        def report(done: int) -> None:
            bar.update(task, completed=done)
            if not bar.live.is_started and time.monotonic() >= due:
                shown.enter_context(bar)

        yield report
