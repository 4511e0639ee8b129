import importlib.util
import os
import shutil
import signal
import sys
from pathlib import Path

import hypothesis
import matplotlib
import pytest
from jobs import write_inputs

import gpuburst as gb
from gpuburst.cli.main import main
from gpuburst.engine import devices

matplotlib.use("agg")
hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, database=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)  # fmt: skip
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The real corpora and genomes that docs/architecture.md lists."""
    if "GPUBURST_DATA" not in os.environ:
        pytest.skip("GPUBURST_DATA is not set")
    return Path(os.environ["GPUBURST_DATA"])


@pytest.fixture(scope="session")
def eltec(data):
    return gb.open(data / "eltec/novels", metadata=data / "eltec/metadata.tsv")


@pytest.fixture(scope="session")
def brown(data):
    return gb.open(data / "brown", metadata=data / "brown/cats.txt", metadata_columns="file,genre")


@pytest.fixture
def emulated(monkeypatch):
    """Two emulated GPUs."""
    if not (importlib.util.find_spec("cupy") and shutil.which("g++")) and "CI" not in os.environ:
        pytest.skip("the emulator needs CuPy and g++")
    import emulator

    emulator.install(monkeypatch)
    devices.find_gpus.cache_clear()
    yield emulator
    devices.find_gpus.cache_clear()


@pytest.fixture(params=["emulated", pytest.param("real", marks=pytest.mark.gpu)])
def gpu(request):
    if request.param == "emulated":
        request.getfixturevalue("emulated")
    elif not devices.find_gpus()[0]:
        pytest.skip("there is no GPU")
    return devices.Gpu(0)


@pytest.fixture
def write(tmp_path):
    """Write {name: text or bytes} into a new folder, and return that."""

    def write_files(files):
        folder = tmp_path / f"input{len(list(tmp_path.iterdir()))}"
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder

    return write_files


@pytest.fixture
def inputs(tmp_path, monkeypatch):
    """Work in a folder with the files that `jobs.py` names."""
    monkeypatch.chdir(write_inputs(tmp_path / "inputs"))


@pytest.fixture
def status_of(monkeypatch):
    """Run the command with these arguments in this process, and return its exit status."""
    monkeypatch.setattr(signal, "signal", lambda *args: None)

    def run(arguments):
        monkeypatch.setattr(sys, "argv", ["gpuburst", *arguments])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code

    return run


@pytest.fixture
def corpus_of(write):
    """A corpus in which word w{i} occurs counts[i, t] times in text t, padded to its length."""

    def build(counts, lengths, labels):
        files = {}
        for text, length in enumerate(lengths):
            words = [f"w{word} " * count for word, count in enumerate(counts[:, text])]
            files[f"t{text:04}.txt"] = "".join(words) + "pad " * (length - counts[:, text].sum())
        rows = [f"{name},{label}\n" for name, label in zip(files, labels, strict=True)]
        folder = write(files | {"table.csv": "file,group\n" + "".join(rows)})
        return gb.open(folder, metadata=folder / "table.csv")

    return build


@pytest.fixture
def genome_of(write):
    def build(records):
        return gb.open(write({"dna.fa": "".join(f">{n}\n{s}\n" for n, s in records.items())}))

    return build
