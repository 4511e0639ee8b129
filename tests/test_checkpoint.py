import functools
import os
import pickle
import re
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import dask.array as da
import msgpack
import numpy as np
import pytest
import zarr
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from jobs import JOBS, assert_same, run_job
from loopback import wait_until
from scipy import stats

import gpuburst as gb
from gpuburst.analyses.scan.regions import Counts
from gpuburst.engine import checkpoint, scheduler
from gpuburst.engine.fingerprints import Fingerprints
from gpuburst.engine.scheduler import Engine

pytestmark = pytest.mark.usefixtures("inputs")


@pytest.fixture
def saved(monkeypatch):
    """The files of the outcomes that were computed, and not replayed."""
    files, save = [], checkpoint.Step.save

    def noting(step, number, outcome):
        files.append(step.folder / str(number))
        save(step, number, outcome)

    monkeypatch.setattr(checkpoint.Step, "save", noting)
    return files


def fingerprint(value):
    return Fingerprints().of(value)


def defined(source):
    """The `f` of a script."""
    space = {"__name__": "__main__"}
    exec(source, space)
    return space["f"]


@pytest.mark.parametrize("name", JOBS)
def test_only_what_is_missing_is_computed_again(name, saved, monkeypatch, tmp_path):
    expected = run_job(name)
    monkeypatch.setattr(scheduler, "SHORTEST_COSTLY_TASK_SECONDS", 1e-5)
    assert_same(run_job(name, checkpoint=tmp_path / "kept", workers=1), expected)
    lost = sorted(set(saved))[::2]
    for file in lost:
        file.unlink()
    saved.clear()
    monkeypatch.chdir(shutil.copytree(".", tmp_path / "moved"))
    assert_same(run_job(name, checkpoint=tmp_path / "kept", workers=3), expected)
    assert sorted(saved) == lost != []


def test_a_gpu_resumes_the_work_of_the_cpu(saved, emulated):
    expected = run_job("adaptive", checkpoint="kept")
    (last := saved[-1]).unlink()
    saved.clear()
    assert_same(run_job("adaptive", checkpoint="kept", device="gpu"), expected)
    assert saved == [last]


def test_a_store_resumes_the_work_on_its_raw_files(saved):
    options = {"event": "CpG", "window": 50, "checkpoint": "kept"}
    expected = gb.scan("dna.fa", **options).table
    saved.clear()
    found = gb.scan(gb.ingest("dna.fa", "other name.zarr"), **options).table
    assert found.drop(columns="input").equals(expected.drop(columns="input"))
    assert not saved


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_the_command_resumes_after_a_signal(ending, saved):
    options = "--metadata table.csv --by group --resamples 60000000 --word w1 --device cpu"
    line = f"-m gpuburst compare texts {options} --workers 1 --checkpoint kept --tmp-dir ."
    with subprocess.Popen([sys.executable, *line.split()], stdout=subprocess.DEVNULL) as command:
        wait_until(lambda: any(Path("kept").glob("*/2")) or command.poll() is not None)
        command.send_signal(ending)
    assert command.returncode in (-signal.SIGKILL, 128 + signal.SIGTERM)
    before = {file.absolute() for file in Path("kept").glob("*/*")}
    same = {"max_resamples": None, "resamples": 60_000_000, "word": "w1"}
    assert_same(run_job("adaptive", checkpoint="kept", **same), run_job("adaptive", **same))
    assert len(saved) > 1
    assert len(before.intersection(saved)) <= 1  # one may have been half written


@pytest.mark.parametrize(
    ("name", "change", "named"),
    [
        ("adaptive", {"seed": 1}, "seed"),
        ("adaptive", {"max_resamples": 19_999}, "max-resamples"),
        ("adaptive", {"groups": ["b", "a"]}, "groups"),
        ("adaptive", {"min_count": 100}, "words"),
        ("adaptive", {"test": "welch"}, "test"),
        ("adaptive", {"exclude": "t1.txt"}, "input"),
        ("statistic", {"statistic": lambda a, b, axis: a.min(axis) - b.min(axis)}, "test"),
        ("burstiness", {"threshold_length": 99}, "threshold-length"),
        ("scan", {"window": 50}, "window"),
        ("hochberg", {"region": "a:2001-9001"}, "input"),
        ("windows", {"event": "TpA"}, "(event|measures)"),
        ("hapax", {"seed": 1}, "seed"),
        ("calibrate", {"splits": 21}, "splits"),
    ],
)
def test_a_checkpoint_of_other_work_is_refused_and_kept(name, change, named, saved):
    run_job(name, checkpoint="kept")
    with pytest.raises(gb.GpuburstError, match=f"other work, which differs in [^.]*{named}"):
        run_job(name, checkpoint="kept", **change)
    saved.clear()
    run_job(name, checkpoint="kept")
    assert not saved


def test_other_content_under_the_same_name_is_other_work():
    run_job("scan", checkpoint="kept"), run_job("adaptive", checkpoint="kept2")
    with pytest.raises(gb.GpuburstError, match=r"differs in verb\."):
        run_job("burstiness", checkpoint="kept")
    Path("dna.fa").write_text(Path("dna.fa").read_text().replace("AC", "CA", 1))
    Path("texts/t0.txt").write_text(" ".join(reversed(Path("texts/t0.txt").read_text().split())))
    for name, folder in (("scan", "kept"), ("adaptive", "kept2")):
        with pytest.raises(gb.GpuburstError, match="differs in input"):
            run_job(name, checkpoint=folder)


def test_other_work_takes_no_outcome_even_without_the_manifest():
    run_job("adaptive", checkpoint="kept")
    Path("kept", checkpoint.MANIFEST).write_text('{"verb": "comp')
    assert_same(run_job("adaptive", checkpoint="kept", seed=1), run_job("adaptive", seed=1))


def test_a_file_that_is_cut_altered_or_misplaced_is_never_trusted(saved):
    def squares():
        engine = Engine("cpu", checkpoint="kept")
        engine.identify("squares")
        return engine.map(lambda _, n: [n * n] * 3, range(2), "")

    squares()
    first, second = sorted(saved)
    whole = first.read_bytes()
    cuts = [whole[:size] for size in range(len(whole))]
    flips = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in range(len(whole))]
    for content in [*cuts, *flips, bytes(len(whole)), whole + b"\0", second.read_bytes()]:
        first.write_bytes(content)
        saved.clear()
        assert squares() == [[0] * 3, [1] * 3]
        assert saved == [first]


def test_loading_runs_no_code(tmp_path):
    class Marking:
        def __reduce__(self):
            return os.mkdir, ("ran",)

    np.save("objects.npy", np.array([Marking()]), allow_pickle=True)
    contents = [
        pickle.dumps(Marking()),
        msgpack.packb(msgpack.ExtType(checkpoint.ARRAY, Path("objects.npy").read_bytes())),
        msgpack.packb(msgpack.ExtType(checkpoint.TUPLE, msgpack.packb(["os", "mkdir", ["ran"]]))),
    ]
    for number, content in enumerate(contents):
        step = checkpoint.Step(tmp_path, len(contents))
        (tmp_path / str(number)).write_bytes(step._seal(number, content) + content)
    assert step.replay(lambda *taken: pytest.fail(repr(taken))) == [0, 1, 2]
    assert not Path("ran").exists()


OUTCOMES = st.recursive(
    st.none()
    | st.integers(-(2**63), 2**63)
    | st.floats()
    | arrays.from_dtype(np.dtype(np.float32))
    | arrays.arrays(arrays.scalar_dtypes(), arrays.array_shapes(min_dims=0, min_side=0)),
    lambda inner: (
        st.lists(inner) | st.tuples(inner, inner) | st.builds(Counts, inner, inner, inner)
    ),
    max_leaves=6,
)


@given(OUTCOMES)
def test_an_outcome_comes_back_as_it_was(outcome):
    assert repr(checkpoint._decode(checkpoint._encode(outcome))) == repr(outcome)


def test_a_bad_folder_is_explained():
    causes = {
        "dna.fa": "is a file",
        "dna.fa/in": "Cannot use",
        True: "a folder",
        ".": "other files",
    }
    for folder, cause in causes.items():
        with pytest.raises(gb.GpuburstError, match=cause):
            run_job("words", checkpoint=folder)


@pytest.mark.parametrize(
    "source",
    [
        "f = lambda a: a + {}",
        "def f(a, k={}): return a + k",
        "def f(a, *, k={}): return a + k",
        "k = {}\ndef f(a): return [x + k for x in a]",
        "def g(a): return a + {}\ndef f(a): return g(a) and f(a)",
        "f = (lambda k: lambda a: a + k)({})",
        "import numpy as np\nk = np.arange(9.)\nk[5] = {}\ndef f(a): return a @ k",
        "import numpy as np\ng = [0, np.mean, np.median][{}]\ndef f(a): return g(a)",
        "import pandas as pd\nk = pd.DataFrame(dict(x=['a'], y=[{}]))\ndef f(a): return k",
        "import functools, scipy.stats as s\nf = functools.partial(s.ttest_ind, trim={})",
        "import functools\n@functools.cache\ndef f(a): return {}",
        "import numba\n@numba.njit\ndef f(a): return {}",
        "import numpy as np\nf = np.errstate(all='ignore')(lambda a: {})",
        "import numpy as np\nf = np.vectorize(lambda a: {})",
        "import numpy as np\nr = np.random.default_rng({})\ndef f(a): return r.random()",
        "class F:\n def __call__(self, a): return a + {}\nf = F()",
        "class F:\n k = {}\n @staticmethod\n def g(a): return F.k\nf = F.g",
        "class F:\n def g(self, a): return self.k\no = F()\no.k = {}\nf = o.g",
        "import dataclasses as d\n@d.dataclass\nclass F:\n k: int\nf = F({})",
    ],
)
def test_a_function_is_known_by_all_that_it_computes_with(source):
    first, again, other = (
        fingerprint(defined(text))
        for text in (source.format(1), "# moved\n" + source.format(1), source.format(2))
    )
    assert first == again != other


def test_a_function_is_known_by_the_users_modules_that_it_calls(monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    uses = ["import own\nf = lambda: own.g()", "def f():\n from own import g\n return g()"]
    prints = []
    for value in (1, 1, 2):
        Path("own.py").write_text(f"K = {value}\ndef g(): return K\n")
        for use in uses:
            prints.append(fingerprint(defined(use)))
            del sys.modules["own"]
    assert prints[:2] == prints[2:4]
    assert len(set(prints)) == 4


def test_fingerprints_are_the_same_in_another_process():
    value = "[stats.ttest_ind, stats.norm(1).sf, np.median, lambda a: a in {'he', 'she', 'it'}]"
    code = (
        "import numpy as np; from scipy import stats; "
        f"from gpuburst.engine.fingerprints import Fingerprints; print(Fingerprints().of({value}))"
    )
    elsewhere = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert elsewhere.strip() == fingerprint(eval(value, {"np": np, "stats": stats}))


def test_a_lazy_array_is_known_by_its_values():
    stored = zarr.create_array("values.zarr", data=np.arange(9.0))
    before = fingerprint(stored), fingerprint(da.from_zarr("values.zarr"))
    stored[3] = 0
    assert fingerprint(stored) != before[0]
    assert fingerprint(da.from_zarr("values.zarr")) != before[1]


def test_a_function_that_cannot_be_known_is_explained():
    test = functools.partial(lambda a, b, axis, lock: a, lock=threading.Lock())
    with pytest.raises(gb.GpuburstError, match=re.escape("cannot tell this work from other work")):
        run_job("adaptive", test=test, checkpoint="kept")
