"""The `gpuburst` command."""

import gc
import io
import os
import signal
import sys
import warnings

import gpuburst as gb
from gpuburst.cli import calibrate, corpora, scan, stores, trials, windows  # noqa: F401 - the verbs
from gpuburst.cli.app import app
from gpuburst.core.errors import explained
from gpuburst.core.wording import harmless


def _prepare_streams() -> None:
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # the caller closed it
            setattr(sys, name, open(os.devnull, "w"))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        if isinstance(sys.stdout.buffer, io.FileIO) and sys.stdout is sys.__stdout__:
            # Under PYTHONUNBUFFERED, a write that a full disk cuts short would raise nothing.
            sys.stdout = open(1, "w", 1, sys.stdout.encoding, closefd=False)  # noqa: SIM115
        sys.stdout.reconfigure(errors="backslashreplace")


def _run() -> None:
    try:
        app(prog_name="gpuburst")
    finally:
        sys.stdout.flush()


def _fail(message: str) -> None:
    print(f"gpuburst: {harmless(message)}", file=sys.stderr)
    sys.exit(2)


def main() -> None:
    # As exceptions, these let unfinished stores and files be removed. nohup ignores SIGHUP.
    for ending in signal.Signals:
        if ending.name in ("SIGTERM", "SIGHUP") and signal.getsignal(ending) == signal.SIG_DFL:
            signal.signal(ending, lambda number, frame: sys.exit(128 + number))
    warnings.simplefilter("ignore", gb.GpuburstWarning)  # the summary holds them
    _prepare_streams()
    gc.set_threshold(1_000_000)  # collecting while the libraries load would add a tenth of a second
    try:
        _run()
    except gb.GpuburstError as error:
        _fail(str(error))
    except MemoryError:
        _fail("Out of memory. Use fewer --workers, or a part of the input.")
    except OSError as error:
        sys.stdout = io.StringIO()  # Python would try again, as it exits, to write what failed
        if isinstance(error, BrokenPipeError):
            sys.exit(1)
        _fail(explained(error, f"use {error.filename}" if error.filename else "finish"))
    finally:
        gc.freeze()  # and so would collecting them at exit
