import os
import subprocess
import sys

SCRIPT = """
import resource, sys
from gpuburst.kernels.compiler import cpu_kernel

@cpu_kernel
def double(x):
    return 2 * x

if sys.argv[1] == "full":
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
print(double(21), len(double.stats.cache_hits))
"""


def test_a_full_or_damaged_cache_costs_only_time(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)

    def run(disk):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        return subprocess.check_output(
            [sys.executable, tmp_path / "script.py", disk], env=environment
        )

    assert run("full") == b"42 0\n"
    (index,) = tmp_path.rglob("*.nbi")
    index.write_bytes(b"")
    assert [run("free"), run("free")] == [b"42 0\n", b"42 1\n"]
