"""`python -m benchmarks [NAME...] [--device gpu]` prints the table of docs/speed.md.

A module joins in by listing its functions as `BENCHMARKS`, or as `LONG` if they take minutes.
"""

import argparse
import importlib
import pkgutil
import warnings

from threadpoolctl import threadpool_info

import benchmarks
import gpuburst as gb
from benchmarks import inputs
from benchmarks.timing import HEADER
from gpuburst.engine.scheduler import Engine

MODULES = [
    importlib.import_module(f"benchmarks.{module.name}")
    for module in pkgutil.iter_modules(benchmarks.__path__)
    if module.name != "__main__"
]
USUAL, LONG = (
    {each.__name__: each for module in MODULES for each in getattr(module, kind, ())}
    for kind in ("BENCHMARKS", "LONG")
)

parser = argparse.ArgumentParser()
parser.add_argument("names", nargs="*", help=f"any of {', '.join(USUAL)}, or all; by default these")
parser.epilog = f"These take minutes, and run when named or with all: {', '.join(LONG)}."
parser.add_argument("--device", default="cpu")
arguments = parser.parse_args()
warnings.simplefilter("ignore", gb.GpuburstWarning)

blas = {library["architecture"] for library in threadpool_info() if "architecture" in library}
print(f"{'Real' if inputs.REAL else 'Generated'} data on {Engine(arguments.device).name}.", end=" ")
print(f"BLAS kernel: {', '.join(blas)}.\n\n{HEADER}")
for name in USUAL | LONG if arguments.names == ["all"] else arguments.names or USUAL:
    for row in (USUAL | LONG)[name](arguments.device):
        print(row, flush=True)
