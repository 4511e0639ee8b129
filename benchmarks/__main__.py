"""`python -m benchmarks [NAME...] [--device gpu]` prints the table of docs/speed.md."""

import argparse
import warnings

from threadpoolctl import threadpool_info

import gpuburst as gb
from benchmarks import corpora, genomes, inputs
from benchmarks.timing import HEADER
from gpuburst.engine.scheduler import Engine

BENCHMARKS = {each.__name__: each for each in (corpora.permutations, genomes.scans)}
BENCHMARKS |= {each.__name__: each for each in (genomes.scan_command, genomes.scan_contigs)}
LONG = {each.__name__: each for each in (genomes.scan_gigabase, genomes.scan_genome)}

parser = argparse.ArgumentParser()
parser.add_argument("names", nargs="*", help=f"any of {', '.join(BENCHMARKS)}; by default all")
parser.epilog = f"These take minutes, and run only when named: {', '.join(LONG)}."
parser.add_argument("--device", default="cpu")
arguments = parser.parse_args()
warnings.simplefilter("ignore", gb.GpuburstWarning)

blas = {library["architecture"] for library in threadpool_info() if "architecture" in library}
print(f"{'Real' if inputs.REAL else 'Generated'} data on {Engine(arguments.device).name}.", end=" ")
print(f"BLAS kernel: {', '.join(blas)}.\n\n{HEADER}")
for name in arguments.names or BENCHMARKS:
    for row in (BENCHMARKS | LONG)[name](arguments.device):
        print(row, flush=True)
