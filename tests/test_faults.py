"""Each fault ends in a whole result or a clear error."""

import os
import resource
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import gpuburst as gb
from gpuburst.core.atomic import built_aside

COMMAND = [sys.executable, "-m", "gpuburst"]


@contextmanager
def disk_with_room_for(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    words = np.random.default_rng(0).choice(["cat", "dog", "owl"], 20_000)
    (folder / "a.txt").write_text(" ".join(words))
    return gb.ingest(folder / "a.txt", folder / "a.zarr").path


@pytest.fixture(scope="module")
def lines(store):
    return gb.show(store, word="cat", context=5)


@pytest.mark.parametrize("ending", ["tsv", "parquet", "xlsx", "png", "pdf", "svg", "html"])
def test_a_full_disk_leaves_the_old_file(lines, write, tmp_path, ending):
    lines.save(whole := tmp_path / f"whole.{ending}")
    folder = write({f"out.{ending}": "old"})
    for room in (100, whole.stat().st_size - 1):
        with pytest.raises(gb.GpuburstError, match="Free some space"), disk_with_room_for(room):
            lines.save(folder / f"out.{ending}")
        assert [path.read_text() for path in folder.iterdir()] == ["old"]


@pytest.mark.parametrize("content", [">a\n" + "ACGT" * 9000, "a b c " * 9000], ids=["dna", "text"])
def test_a_full_disk_leaves_the_old_store(write, content):
    folder = write({"input": content})
    length = gb.ingest(folder / "input", folder / "a.zarr").length
    with pytest.raises(gb.GpuburstError, match="Free some space"), disk_with_room_for(500):
        gb.ingest(folder / "input", folder / "a.zarr", force=True)
    with pytest.raises(gb.GpuburstError, match="--tmp-dir"), disk_with_room_for(500):
        gb.open(folder / "input")
    assert sorted(os.listdir(folder)) == ["a.zarr", "input"]
    gb.open(folder / "a.zarr").verify()
    assert gb.open(folder / "a.zarr").length == length


def test_of_two_writers_to_one_file_the_last_wins_whole(tmp_path):
    with built_aside(tmp_path / "x") as slow, slow.open("w") as file:
        file.write("sl")
        with built_aside(tmp_path / "x") as quick:
            quick.write_text("quick")
        assert (tmp_path / "x").read_text() == "quick"
        file.write("ow")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["slow"]


@pytest.mark.parametrize("force", [False, True])
def test_of_two_writers_to_one_store_only_force_replaces_the_first(write, tmp_path, force):
    slow, quick, path = write({"a.txt": "slow"}), write({"a.txt": "quick run"}), tmp_path / "s"

    def overtaken(text):
        if not path.exists():
            gb.ingest(quick, path)
        return text.split()

    if force:
        gb.ingest(slow, path, tokenizer=overtaken, force=True)
    else:
        with pytest.raises(gb.GpuburstError, match="Another run wrote"):
            gb.ingest(slow, path, tokenizer=overtaken)
    gb.open(path).verify()
    assert gb.open(path).length == (1 if force else 2)
    assert not list(tmp_path.glob(".*"))


def test_a_kill_during_a_write_leaves_the_old_file(write):
    folder = write({"out.tsv": "old"})
    script = """
import os, pathlib, signal
from gpuburst.core.atomic import built_aside
with built_aside(pathlib.Path("out.tsv")) as draft:
    draft.write_text("ne")
    os.kill(os.getpid(), signal.SIGKILL)
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=folder).returncode == -9
    assert (folder / "out.tsv").read_text() == "old"


def test_a_replaced_file_keeps_its_mode_and_its_links(lines, tmp_path):
    (tmp_path / "private.tsv").touch(0o400)
    (tmp_path / "link.tsv").symlink_to("private.tsv")
    with pytest.raises(gb.GpuburstError, match="write-protected"):
        lines.save(tmp_path / "link.tsv")
    lines.save(tmp_path / "link.tsv", force=True)
    assert (tmp_path / "private.tsv").read_text().startswith("text\tgroup")
    assert (tmp_path / "private.tsv").stat().st_mode & 0o777 == 0o400


@pytest.mark.parametrize("verb", ["show --word cat --context 5", "info --json"])
def test_a_closed_pipe_ends_quietly(store, verb):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, *verb.split(), store], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert done.returncode == 1
    assert b"Error" not in done.stderr
    assert b"occurrences" in done.stderr or verb.startswith("info")


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_full_disk_behind_standard_output_is_an_error(store, tmp_path, unbuffered):
    with (tmp_path / "out.tsv").open("w") as out, disk_with_room_for(1000):
        done = subprocess.run(
            [*COMMAND, "show", store, "--word", "cat", "--context", "1", "--top", "99", "-q"],
            stdout=out,
            stderr=subprocess.PIPE,
            env=os.environ | {"PYTHONUNBUFFERED": unbuffered, "PYTHONDONTWRITEBYTECODE": "1"},
        )
    assert (done.returncode, done.stderr.count(b"\n")) == (2, 1)
    assert b"Free some space" in done.stderr


def test_an_install_and_caches_that_cannot_be_written(tmp_path):
    # A file in each folder's place stops root too, which a mode would not.
    copy = tmp_path / "gpuburst"
    shutil.copytree(Path(gb.__file__).parent, copy, ignore=shutil.ignore_patterns("__pycache__"))
    for package in copy.rglob("__init__.py"):
        (package.parent / "__pycache__").touch()
    (tmp_path / "a.fa").write_text(">a\nACGT\n")
    places = ("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR")
    blocked = dict.fromkeys(places, str(tmp_path / "a.fa/home")) | {"PYTHONPATH": str(tmp_path)}
    command = [*COMMAND, "info", "a.fa"]
    out = subprocess.check_output(command, cwd=tmp_path, env=os.environ | blocked, text=True)
    assert "4 positions" in out
