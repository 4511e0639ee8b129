"""The command's options. The steps' own process imports `running`, and not this module."""

import argparse
import sys

from benchmarks.gpu.running import run

PARTS = ["machine", "doctor", "verbs", "kernels", "calls", "compiled"]

parser = argparse.ArgumentParser(
    "python -m benchmarks.gpu", description="Check and time the GPU path, on data of its own."
)
parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default all")
parser.add_argument("--device", default="gpu:0", help="gpu:N, cpu or emulator (gpu:0)")
parser.add_argument("--only", default="", help="run the steps whose names hold this pattern")
parser.add_argument("--tiny", action="store_true", help="use tiny inputs, whose times mean nothing")
parser.add_argument("--no-pool", action="store_true", help="allocate each array on its own")
parser.add_argument("--minutes", type=float, default=8, help="stop after so long (8)")
options = parser.parse_args()
if unknown := set(options.parts) - set(PARTS):
    parser.error(f"there is no part {unknown.pop()}. Choose from {', '.join(PARTS)}")
options.parts = options.parts or (["machine", "kernels"] if options.device == "cpu" else PARTS)
sys.exit(run(options))
