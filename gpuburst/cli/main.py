"""The `gpuburst` command."""

import gc
import io
import signal
import sys
import warnings

import gpuburst as gb
from gpuburst.cli import calibrate, corpora, scan, stores, trials, windows  # noqa: F401 - the verbs
from gpuburst.cli.app import app
from gpuburst.core.wording import harmless


def main() -> None:
    # As exceptions, these let unfinished stores and files be removed. nohup ignores SIGHUP.
    for ending in signal.Signals:
        if ending.name in ("SIGTERM", "SIGHUP") and signal.getsignal(ending) == signal.SIG_DFL:
            signal.signal(ending, lambda number, frame: sys.exit(128 + number))
    warnings.simplefilter("ignore", gb.GpuburstWarning)  # the summary holds them
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    gc.set_threshold(200_000)  # collecting while the libraries load would add a tenth of a second
    try:
        app(prog_name="gpuburst")
    except gb.GpuburstError as error:
        print(f"gpuburst: {harmless(str(error))}", file=sys.stderr)
        sys.exit(2)
    finally:
        gc.freeze()  # and so would collecting them at exit
