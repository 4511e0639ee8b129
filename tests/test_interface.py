"""What all verbs have in common, from Python and from the command line."""

import inspect
import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
import typer

import gpuburst as gb
from gpuburst.cli.main import app

pytestmark = pytest.mark.usefixtures("inputs")

COMMANDS = typer.main.get_command(app).commands
CALLS = {
    "compare": "texts --by group --resamples 9",
    "show": "texts --word w1",
    "burstiness": "texts",
    "calibrate": "texts --splits 2 --test llr",
    "scan": "dna.fa --event G+C --window 50",
    "windows": "dna.fa --event G+C --max-window 9 -k 2",
}


def test_the_overview_starts_with_the_demo_and_has_whole_summaries(status_of, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    assert status_of(["--help"]) == 0
    listed = dict(re.findall(r"^  ([a-z]+)  +(.*)", capsys.readouterr().out, re.MULTILINE))
    assert next(iter(listed)) == "demo"
    assert listed == {name: each.help.splitlines()[0] for name, each in COMMANDS.items()}


@pytest.mark.parametrize("verb", COMMANDS)
def test_help_has_every_option_and_examples_that_parse(verb, status_of, capsys):
    assert status_of([verb, "--help"]) == 0
    text, command = capsys.readouterr().out, COMMANDS[verb]
    examples = re.findall(rf"^  gpuburst {verb}(.*)", text, re.MULTILINE)
    assert examples
    for example in examples:
        command.make_context(verb, shlex.split(example))
    flags = {flag for each in command.params for flag in each.opts if flag.startswith("--")}
    assert set(re.findall(r"^  (?:-\w, )?(--[\w-]+)", text, re.MULTILINE)) == flags
    assert not re.search(r"<\w+(\[\w+\])?>", text)


def test_python_has_every_verb_and_the_reference_every_name():
    assert all(callable(getattr(gb, verb)) for verb in COMMANDS)
    reference = (Path(__file__).parents[1] / "docs/reference.md").read_text()
    assert set(re.findall(r"`gb\.(\w+)", reference)) == set(gb.__all__)


@pytest.mark.parametrize("verb", sorted(CALLS.keys() - {"show"}))
def test_the_verbs_that_compute_take_the_same_options(verb):
    options = {"device", "workers", "scheduler", "checkpoint", "seed"}
    assert options <= inspect.signature(getattr(gb, verb)).parameters.keys()
    assert options <= {each.name for each in COMMANDS[verb].params}
    with pytest.raises(gb.GpuburstError, match="--seed is -1"):
        getattr(gb, verb)("dna.fa", seed=-1, **{"max_window": 9} if verb == "windows" else {})


@pytest.mark.parametrize("verb", CALLS)
def test_a_missing_input_and_a_damaged_store_exit_with_2(verb, status_of, capsys):
    source, *options = CALLS[verb].split()
    gb.ingest(source, "s.zarr", metadata="table.csv" if source == "texts" else None)
    assert status_of([verb, "s.zarr", *options]) == 0
    for chunk in Path("s.zarr").glob("**/c/0"):
        chunk.write_bytes(chunk.read_bytes()[::-1])
    for name, cause in {"nowhere": "no file", "s.zarr": "damaged"}.items():
        capsys.readouterr()
        assert status_of([verb, name, *options]) == 2
        out, err = capsys.readouterr()
        assert (out, err.count("\n"), name in err, cause in err) == ("", 1, True, True)


def test_ingest_asks_for_the_name_of_its_store(status_of, capsys):
    assert status_of(["ingest", "texts"]) == 2
    assert "with -o" in capsys.readouterr().err


def test_info_is_the_same_in_python(status_of, capsys):
    found = gb.info("texts", metadata="table.csv", where="group=a", verify=True)
    assert (found["kind"], found["sequences"], found["verified"]) == ("corpus", 12, True)
    line = "info texts --metadata table.csv --where group=a --verify --json"
    assert status_of(line.split()) == 0
    assert json.loads(capsys.readouterr().out) == found
    assert [each["kind"] for each in gb.info([gb.open("texts"), "dna.fa"])] == ["corpus", "genome"]


def test_scan_and_windows_name_their_inputs_alike():
    paths = [Path(folder, "dna.fa") for folder in ("human", "dog")]
    for path in paths:
        path.parent.mkdir()
        path.write_bytes(Path("dna.fa").read_bytes())
    results = gb.scan(paths, event="G+C", window=50), gb.windows(paths, event="G+C", max_window=9)
    for result in results:
        assert result.table["input"].unique().tolist() == ["human/dna", "dog/dna"]


def test_a_number_is_no_path():
    with pytest.raises(gb.GpuburstError, match="not by 1"):
        gb.scan("dna.fa", event="G", window=9, track=1)
    with pytest.raises(gb.GpuburstError, match="not by 1"):
        gb.open("dna.fa", tmp_dir=1)


@pytest.mark.parametrize("keeps", [0, 1, np.False_, np.True_])
def test_pvalues_takes_any_truth_value(keeps):
    result = gb.calibrate("texts", test="llr", splits=2, pvalues=keeps)
    assert (result.pvalues is not None) == keeps


def test_inputs_keep_the_order_in_which_they_were_given(write):
    folder = write({f"{name}.fa": ">s\n" + "ACGT" * 50 for name in "abc"})
    store = gb.ingest(folder / "b.fa", folder / "b.zarr").path
    result = gb.scan([folder / "c.fa", store, folder / "a.fa"], event="A", window=9)
    assert [each["input"] for each in result.settings["scans"]] == ["c", "b", "a"]
