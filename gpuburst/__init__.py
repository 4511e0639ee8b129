"""Significance tests that hold for bursty data: words in corpora, and motifs in DNA."""

import importlib

from gpuburst.core.errors import GpuburstError, GpuburstWarning

__version__ = "0.1.0"

# Imported on first use, so that `gpuburst --help` need not wait for NumPy.
_HOMES = {
    "open": "api.stores",
    "ingest": "api.stores",
    "info": "api.stores",
    "compare": "analyses.compare.verb",
    "show": "analyses.show",
    "burstiness": "analyses.burstiness",
    "scan": "analyses.scan.verb",
    "windows": "analyses.windows.verb",
    "calibrate": "analyses.calibrate.verb",
    "wt_matrix": "api.traces",
    "wt_distances": "api.traces",
    "window_counts": "api.primitives",
    "resample": "api.primitives",
    "save_table": "output.saving",
    "save_figure": "output.saving",
    "demo": "api.demo",
    "doctor": "api.doctor",
}

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gpuburst.analyses.burstiness import burstiness
    from gpuburst.analyses.calibrate.verb import calibrate
    from gpuburst.analyses.compare.verb import compare
    from gpuburst.analyses.scan.verb import scan
    from gpuburst.analyses.show import show
    from gpuburst.analyses.windows.verb import windows
    from gpuburst.api.demo import demo
    from gpuburst.api.doctor import doctor
    from gpuburst.api.primitives import resample, window_counts
    from gpuburst.api.stores import info, ingest, open
    from gpuburst.api.traces import wt_distances, wt_matrix
    from gpuburst.output.saving import save_figure, save_table

__all__ = [
    "GpuburstError",
    "GpuburstWarning",
    "burstiness",
    "calibrate",
    "compare",
    "demo",
    "doctor",
    "info",
    "ingest",
    "open",
    "resample",
    "save_figure",
    "save_table",
    "scan",
    "show",
    "window_counts",
    "windows",
    "wt_distances",
    "wt_matrix",
]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'gpuburst' has no attribute {name!r}")
    return getattr(importlib.import_module(f"gpuburst.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
