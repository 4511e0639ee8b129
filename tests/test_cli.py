import gzip
import io
import json
import os
import pty
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

import gpuburst as gb
from gpuburst.engine import devices

COMMAND = [sys.executable, "-m", "gpuburst"]


@pytest.fixture
def run(monkeypatch, capfd, write, status_of):
    texts = {f"texts/{n}.txt": "she " * 9 * (n < 6) + "the cat " * 20 for n in range(12)}
    table = "file,sex\n" + "".join(f"{n},{'FMX'[(n > 5) + (n > 9)]}\n" for n in range(12))
    dna = f">a\n{'AT' * 500}{'G' * 60}\n"
    monkeypatch.chdir(write(texts | {"table.csv": table, "a.fa": dna}))
    return lambda line: (status_of(line.split()), *capfd.readouterr())


@pytest.mark.parametrize(
    "line",
    [
        "compare texts --metadata table.csv --by sex --groups F M,X",
        "compare --groups F M,X texts --metadata table.csv --by sex",
        "compare --metadata table.csv --by sex --groups F texts",
    ],
)
def test_a_pipe_gets_the_table_that_python_gets(run, line):
    status, out, err = run(line)
    expected = gb.compare("texts", metadata="table.csv", by="sex", groups="F").table
    assert status == 0
    assert pd.read_csv(io.StringIO(out), sep="\t")["p"].tolist() == pytest.approx(
        expected["p"].tolist()
    )
    assert "Significant by permutation" in err


def test_a_keyword_study(run):
    options = "texts --metadata table.csv --by sex --where sex!=X"
    out = run(f"compare {options} --test welch --test iat --word she --word cat --correction holm")[
        1
    ]
    assert pd.read_csv(io.StringIO(out), sep="\t").columns[-2:].tolist() == [
        "p_iat",
        "p_adjusted_iat",
    ]
    assert (
        run(f"show {options} --word she --context 1 --top 1")[1].splitlines()[1]
        == "0\tF\t0\t\tshe\tshe"
    )
    assert "threshold_weibull" in run("burstiness texts --threshold-length 9")[1]
    assert "A is 0 (" in run("compare texts/0.txt texts/9.txt --segment 5")[2]


def test_ingest_info_and_scan(run):
    assert run("ingest a.fa -o a.zarr -q") == (0, "", "")
    assert json.loads(run("info a.zarr --json --verify")[1])["length"] == 1060
    assert "1,060 positions" in run("info a.fa")[1]
    assert run("scan a.zarr --event G --window 50 -o g.bed --plot g.svg --quiet") == (0, "", "")
    with open("g.bed") as bed:
        assert bed.read().split("\t")[2:8] == ["1060", "G_50_high", "591", ".", "1000", "1050"]
    assert os.path.exists("g.svg")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("info nowhere", "nowhere"),
        ("compare texts --metadata none.csv --by sex", "none.csv"),
        ("compare texts --metadata table.csv --by age", "'age'"),
        ("compare a.fa --by sex", "needs texts"),
        ("scan a.fa --event G", "--window"),
        ("scan a.fa --event G --window 9 -o out.doc", ".bed"),
        ("scan a.fa --event G --window 9 -o no/out.bed", "no folder no"),
        ("scan a.fa --event G --window 9 --tmp-dir no", "--tmp-dir"),
        ("scan a.fa --event G --window 9 --device gpu", "needs a GPU, but there is none"),
        ("scan a.fa --event G --window 9 --report r.txt", ".html"),
        ("scan a.fa --event G --window 9 -o texts", "texts"),
        (f"scan a.fa --event G --window 9 -o {'x' * 300}.bed", "too long"),
        ("ingest a.fa -o no/a.zarr", "Cannot write no/a.zarr"),
    ],
)
def test_a_mistake_exits_with_2_and_names_its_cause(run, monkeypatch, line, cause):
    monkeypatch.setattr(devices, "find_gpus", lambda: (0, "there is none"))
    status, out, err = run(line)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("compare texts --metadata table.csv --by sex -o ./table.csv", "is an input"),
        ("burstiness table.csv -o link.tsv", "is an input"),
        ("burstiness . --include *.csv -o table.csv", "is an input"),
        ("burstiness t*.csv -o table.csv", "is an input"),
        ("scan a.fa --skip b.bed --event G --window 9 -o b.bed", "is an input"),
        ("scan a.zarr --event G --window 9 -o a.zarr/strong/out.tsv", "inside the store"),
        ("scan a.zarr --event G --window 9 -o locked.tsv", "--force"),
        ("scan a.zarr --event G --window 9 -o pipe.tsv", "a pipe"),
        ("burstiness texts -o link.tsv --plot link.png", "Two outputs"),
    ],
)
def test_a_wrong_output_is_refused_before_the_run(run, monkeypatch, line, cause):
    gb.ingest("a.fa", "a.zarr")
    os.symlink("table.csv", "link.tsv")
    os.symlink("table.csv", "link.png")
    os.mkfifo("pipe.tsv")
    Path("b.bed").write_text("a\t0\t9\n")
    Path("locked.tsv").touch(0o444)
    monkeypatch.setattr(gb, line.split()[0], lambda **options: pytest.fail("it ran"))
    status, _, err = run(line)
    assert status == 2
    assert cause in err


def test_an_output_beside_the_inputs_can_be_written_again(run):
    for top in (1, 2):
        assert run(f"burstiness texts -o texts/out.xlsx --top {top}")[0] == 0
        assert len(pd.read_excel("texts/out.xlsx", engine="openpyxl")) == top


def test_one_input_has_no_distances_but_keeps_its_table(run):
    status, _, err = run("windows a.fa --event G --max-window 9 -k 2 -o w.csv --distances d.csv -q")
    assert (status, len(pd.read_csv("w.csv")), os.path.exists("d.csv")) == (0, 2, False)
    assert "d.csv was not written. A comparison needs two inputs" in err


def test_a_name_may_start_with_a_tilde(run):
    assert run("burstiness texts -o ~draft.tsv --report ~draft.html")[0] == 0
    assert pd.read_csv("./~draft.tsv", sep="\t")["word"].tolist() == ["the", "cat", "she"]
    assert "gpuburst burstiness texts -o" in Path("~draft.html").read_text()


def test_doctor(run):
    status, out, _ = run("doctor")
    assert status == 0
    assert "All checks passed" in out


def test_the_demo_shows_what_is_claimed_and_what_holds():
    demo = gb.demo()
    tokens, addresses = (demo.addresses.table[["p_adjusted_llr", "p_adjusted"]] <= 0.05).sum()
    assert tokens > 10 * addresses > 100
    assert f"{tokens:,}  differ if every token is independent" in repr(demo)
    assert demo.parties.settings["unit"] == demo.comparison.settings["unit"] == "president_id"
    assert not demo.parties.table["significant"].any()
    assert demo.parties.settings["overall_p"] > 0.2
    assert demo.comparison.table["significant"].sum() > 1000
    assert "--where keeps 237 of 249 texts." in demo.parties.summary


def test_a_terminal_gets_the_top_rows(run):
    leader, follower = pty.openpty()
    line = "compare texts --metadata table.csv --by sex --groups F --top 1"
    subprocess.run([*COMMAND, *line.split()], stdout=follower, stderr=follower, check=True)
    screen = os.read(leader, 9999).decode()
    assert "Shown: 1 of 3 rows" in screen
    assert "\t" not in screen


def test_help_needs_no_numpy():
    command = [sys.executable, "-X", "importtime", "-m", "gpuburst", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "compare" in done.stdout
    assert "numpy" not in done.stderr


@pytest.mark.parametrize(
    "interruption", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL]
)
def test_an_interrupted_ingest_leaves_no_store(write, interruption):
    folder = write({"a.fa.gz": gzip.compress(b">a\n") + gzip.compress(b"ACGT" * 10**6) * 2000})
    process = subprocess.Popen(
        [*COMMAND, "ingest", "a.fa.gz", "-o", "a.zarr"],
        cwd=folder,
        preexec_fn=lambda: [
            signal.signal(each, signal.SIG_DFL) for each in (signal.SIGINT, signal.SIGHUP)
        ],
    )
    while process.poll() is None and not list(folder.glob(".*/*/*/strong/c")):
        time.sleep(0.01)
    process.send_signal(interruption)
    assert process.wait() != 0
    left = {path.name for path in folder.iterdir()}
    assert "a.zarr" not in left
    assert left == {"a.fa.gz"} or interruption == signal.SIGKILL
