"""Each study runs its small config, and its tables are checked against a direct answer."""

import ast
import json
import runpy
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from loopback import wait_until
from scipy import stats

import gpuburst as gb

ROOT = Path(__file__).parents[1]
SCRIPTS = ROOT / "pipelines"
STUDIES = [
    "error_rates",
    "resampling",
    "uniformity",
    "multi_genome",
    "scan_bounds",
    "window_stability",
]


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    folder = tmp_path_factory.mktemp("studies") / "sample"
    runpy.run_path(SCRIPTS / "sample_data.py")["make"](folder)
    return folder


@pytest.fixture
def run(sample, tmp_path, monkeypatch):
    """Run a script as its command would, and return a reader of the tables."""
    import matplotlib

    monkeypatch.syspath_prepend(SCRIPTS)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *args: None)

    def run_study(name, *options, config=None):
        path = ROOT / f"configs/small/{name}.toml" if config is None else config
        if isinstance(config, str):
            (path := tmp_path / "own.toml").write_text(config)
        monkeypatch.setattr(sys, "argv", [name, str(path), "--data", str(sample), *options])
        with matplotlib.rc_context():
            runpy.run_path(str(SCRIPTS / f"{name}.py"), run_name="__main__")
        results = tmp_path / "results" / path.stem
        return lambda table: pd.read_csv(results / table, sep="\t", keep_default_na=False)

    return run_study


def test_resampling(run, sample):
    read = run("resampling")
    words, totals = read("party/words.tsv").set_index("word"), read("party/tests.tsv")
    options = {"where": "year>=1970", "groups": ["Democratic", "Republican"], "min_count": 50}
    options |= {"metadata": sample / "sotu/metadata.csv", "test": ["permutation-plain", "llr"]}
    direct = gb.compare(
        sample / "sotu/speeches", by="party", unit="none", correction="bh", **options
    )
    table = direct.table.set_index("word")
    assert np.allclose(words["p_llr"], table["p_llr"][words.index], rtol=1e-9, atol=0)
    assert np.allclose(words["p_permutation-plain"], table["p"][words.index])

    held, claimed = table["significant"], table["p_adjusted_llr"] <= 0.05
    llr = totals.set_index("test").loc["llr"]
    assert (llr["significant"], llr["also_by_reference"]) == (claimed.sum(), (claimed & held).sum())
    count = table["count_a"] + table["count_b"]
    assert set(read("party/frequent.tsv")["word"]) == set(table.index[held & (count >= 200)])
    disputed = set(read("party/disputed.tsv")["word"])
    assert disputed >= set(table.index[claimed & ~held & (count >= 200)]) != set()
    assert not disputed & set(table.index[held])

    row = read("party/overlap.tsv").set_index(["per_100_000", "level", "test"]).loc[50, 0.01, "llr"]
    common = table[count >= 0.0005 * sum(direct.settings["tokens"])]
    below = common[common["p_llr"] <= 0.01]
    assert row.tolist() == [len(common), len(below), (below["p"] <= 0.01).sum()]


def test_error_rates(run):
    read = run("error_rates")
    placebos = ["addresses", "rising_lengths", "stretch_and_rest"]
    rates = pd.concat([read(f"{name}/rates.tsv") for name in placebos])
    assert rates["words_05"].between(0.1, 6).all()
    assert (rates["words_002"] <= 0.3).all()
    assert (rates.filter(regex="any|overall").mean() <= 13).all()
    assert 4 < read("small_and_varied/rates.tsv")["words_05"].item() <= 11
    parties = read("parties/rates.tsv").set_index("unit")["any_found"]
    assert parties["president_id"] <= 0.1 < 0.8 < parties["none"]
    assert read("centuries/found.tsv")["significant"].item() > 1000
    assert read("centuries/expected.tsv")["significant"].tolist() == [True, True]


def test_uniformity(run):
    read = run("uniformity")
    rates = read("addresses/rates.tsv").set_index(["null", "test", "min_count"])
    wide = read("addresses/rejections.tsv").set_index(["verdict", "test"])
    for (null, test, count), row in rates.iterrows():
        for verdict in ("rejected", "anticonservative"):
            percent = wide.loc[(verdict, test), f"{null}_{count}"]
            assert percent == pytest.approx(100 * row[verdict], abs=0.051)
    llr, welch = (wide.loc["anticonservative", test] for test in ("llr", "welch"))
    assert llr["texts_200"] > 50 > 5 > max(llr["words_200"], welch["texts_200"])
    ks = read("war/tests.tsv").set_index("test")["ks_p"]
    assert ks["llr"] < 1e-10 < 0.001 < ks["permutation-plain"]


def test_multi_genome(run):
    read = run("multi_genome")
    regions = read("islands/regions.tsv")
    assert regions["input"].nunique() == len(regions) == 4
    assert regions["start"].between(118_000, 120_000).all()
    assert regions["end"].between(126_000, 128_000).all()
    assert read("islands/genomes.tsv")[["high", "low"]].values.tolist() == [[1, 0]] * 4
    pairs = read("scales/distances.tsv")
    is_same_species = pairs["input_a"].str[:4] == pairs["input_b"].str[:4]
    assert is_same_species.equals(pairs["cluster_a"] == pairs["cluster_b"])
    spread = read("few_starts/spread.tsv")
    assert len(spread) == 6
    assert (spread["low"] < spread["high"]).any()
    assert spread["median"].between(spread["exact"] / 3, spread["exact"] * 3).all()


def test_overlapping_regions_are_counted_in_each_sequence(run, tmp_path):
    even, rich, poor = "ACGT" * 500, "GC" * 40, "AT" * 40
    records = {"a": even + rich + poor + even, "b": poor + even + rich + even, "c": rich + even}
    (tmp_path / "dna.fa").write_text("".join(f">{n}\n{s}\n" for n, s in records.items()))
    config = f"[scan.own]\nsource = '{tmp_path}/dna.fa'\nevent = 'G+C'\nwindow = 100"
    genomes = run("multi_genome", config=config)("own/genomes.tsv")
    assert genomes[["high", "low", "overlaps"]].values.tolist() == [[3, 2, 1]]


def test_scan_bounds(run, sample):
    read = run("scan_bounds")
    table = read("tightness/pvalues.tsv")
    k, m, p = table["peak_count"], table["window"], table["rate"]
    bound = stats.binom.sf(k - 1, m, p) + 999 * p * (1 - p) * stats.binom.pmf(k - 1, m - 1, p)
    assert np.allclose(table["first-order"], np.where(bound > 0.999, 1, bound))
    assert (table["glaz-naus"] <= table["first-order"]).all()
    false = read("tightness/shares.tsv").set_index(["window", "method"])
    assert false.loc[(50, "glaz-naus"), "share_10"] == np.mean(table["glaz-naus"][m == 50] <= 0.1)
    assert false["share_05"].max() < 0.15
    power = read("power/shares.tsv").set_index("method")["share_05"]
    assert power["glaz-naus"] >= power["first-order"] > power["hochberg"] > 0.15

    words, regions = read("truman/words.tsv").set_index("word"), read("truman/regions.tsv")
    fitted = gb.burstiness(sample / "sotu/speeches/1946-Truman-1.txt", min_count=40).table
    ranking = fitted[fitted["count"] <= 200].sort_values("beta")["word"].tolist()
    assert words.index.tolist() == ranking[:3] + ranking[-3:]
    assert (words["high"][:3] > 0).all()
    assert words["high"].sum() == (regions["direction"] == "high").sum()


def test_window_stability(run):
    read = run("window_stability")
    loss = read("experiment_1/spread.tsv").query("k == 2").groupby("solver")["loss"].first()
    assert loss["dp"] <= loss["clara++ 20 × 10"] < loss["clara++ 1 × 10"]
    assert read("experiment_2/runs.tsv")["loss"].nunique() == 2 * 10
    longest = read("experiment_3/spread.tsv").query("k == 3 and rank == 3").set_index("starts")
    assert float(longest["sd"]["4096"]) < float(longest["sd"]["2"])
    assert longest["median"]["4096"] == pytest.approx(longest["median"]["all"], rel=0.2)

    lengths = read("truman/lengths.tsv").query("rank == 2")
    bursty, even = (own for _, own in lengths.groupby("group"))
    assert bursty["beta"].max() < even["beta"].min()
    assert bursty["window"].median() > even["window"].median()
    p = read("truman/tests.tsv").set_index("rank")["p"][2]
    assert p == pytest.approx(stats.mannwhitneyu(bursty["window"], even["window"]).pvalue)
    parties = read("parties/lengths.tsv").groupby("input")["group"].first()
    assert parties[["1962-Kennedy-1", "1976-Ford-1"]].tolist() == ["D", "R"]
    assert set(read("sensor/windows.tsv")["window"]) <= {
        round(10 * 2 ** (i / 2)) for i in range(17)
    }


def test_the_varying_process_follows_its_rate(monkeypatch):
    monkeypatch.syspath_prepend(SCRIPTS)
    process = runpy.run_path(str(SCRIPTS / "window_stability.py"))["Process"]
    halves = process(length=400_000, rate=0.1, cycles=1).draw().reshape(2, -1).mean(axis=1)
    assert halves == pytest.approx([0.1 * (0.75 + 1 / np.pi), 0.1 * (1.25 - 1 / np.pi)], abs=0.002)
    assert process(length=400_000, rate=0.1).draw()[:200_000].mean() == pytest.approx(
        0.1, abs=0.002
    )


def test_the_command_writes_tables_figures_and_settings(sample, tmp_path):
    command = [
        sys.executable,
        SCRIPTS / "multi_genome.py",
        ROOT / "configs/small/multi_genome.toml",
    ]
    command += ["--data", sample, "--only", "islands", "-o", "out", "--workers", "1"]
    printed = subprocess.run(
        command, cwd=tmp_path, check=True, capture_output=True, text=True
    ).stdout
    (folder,) = (tmp_path / "out").iterdir()
    assert {*map(Path, printed.splitlines()), folder / "settings.json"} == set(folder.iterdir())
    assert (folder / "genomes.png").read_bytes().startswith(b"\x89PNG")
    settings = json.loads((folder / "settings.json").read_text())
    assert settings["config"]["min_ratio"] == settings["calls"][0]["min_ratio"] == 1.4
    assert settings["calls"][0]["device"] == "cpu (1 thread)"


def test_each_call_has_its_own_checkpoint(run, tmp_path):
    options = "multi_genome", "--only", "few_starts", "--checkpoint", "kept"
    first = run(*options)("few_starts/spread.tsv")
    assert len(list((tmp_path / "kept/few_starts").iterdir())) == 1 + 5
    assert run(*options)("few_starts/spread.tsv").equals(first)


def test_a_run_that_fails_at_once_leaves_the_last_results_whole(run, tmp_path):
    config = "[word.w]\nsource = 'sotu/speeches/*199*'\nword = 'the'\ntest = 'llr'\nsplits = 5"
    run("uniformity", config=config)
    with pytest.raises(SystemExit, match="2"):
        run("uniformity", config=config.replace("sotu", "gone"))
    folder = tmp_path / "results/own/w"
    listed = json.loads((folder / "settings.json").read_text())["files"]
    assert {*listed, "settings.json"} == {file.name for file in folder.iterdir()}


def test_temporary_stores_go_to_tmp_dir_and_are_removed_on_sigterm(sample, tmp_path):
    config = "[sampling.s]\nsource = 'genomes/fine_1.fa'\nevent = 'G+C'\nseeds = 100_000"
    config += "\nmax_window = 100"
    (tmp_path / "long.toml").write_text(config)
    (shared := tmp_path / "shared").mkdir()
    line = [sys.executable, SCRIPTS / "multi_genome.py", "long.toml", "--tmp-dir", "shared"]
    with subprocess.Popen([*line, "--data", sample], cwd=tmp_path) as script:
        try:
            wait_until(lambda: any(shared.glob("*/store/zarr.json")) or script.poll() is not None)
        finally:
            script.terminate()
    assert script.returncode == 128 + signal.SIGTERM
    assert not list(shared.iterdir())


def test_a_genre_belongs_to_one_group(run, capsys):
    reading = "source = 'sotu/speeches/*199*'\nreading = { metadata = 'sotu/metadata.csv' }"
    groups = "groups = { a = ['Democratic'], b = ['Democratic', 'Republican'] }"
    with pytest.raises(SystemExit, match="2"):
        run("window_stability", config=f"[genres.g]\n{reading}\nby = 'party'\n{groups}")
    assert "share a party" in capsys.readouterr().err


@pytest.mark.parametrize("name", STUDIES)
def test_full_configs_pass_the_check(run, name, capsys):
    with pytest.raises(SystemExit):
        run(name, "--only", "none", config=ROOT / f"configs/{name}.toml")
    assert "The sections are" in capsys.readouterr().err


GOOD = "[simulate.a]\nwindows = [5]\nrates = [0.5]\nsequences = 1\n"


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("", "is empty"),
        ("[simulate.a", "not TOML"),
        ("[compare.a]", "no use for 'compare'"),
        ("[simulate]\nwindows = [5]", "has no name"),
        ("[simulate.'../a']", "names a folder"),
        (GOOD + "[words.A]", "names a folder"),
        (GOOD + "[simulate.b]\nwindows = [5]", "[simulate.b], rates: Missing"),
        (GOOD + "sequenses = 5", "sequenses: Unexpected"),
        (GOOD.replace("0.5", "5"), "rates.0: Input should be less than 1"),
        ("[words.a]\nsource = 'gone.txt'\ncounts = [[1, 2]]", "gone.txt"),
        (Path("gone.toml"), "gone.toml"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(run, tmp_path, capsys, config, message):
    with pytest.raises(SystemExit, match="2"):
        run("scan_bounds", config=config)
    assert message in capsys.readouterr().err
    assert not list(tmp_path.glob("results/*/*/*"))


def test_scripts_use_only_the_public_interface():
    for path in SCRIPTS.glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert "gpuburst." not in ast.unparse(node), path
            elif isinstance(node, ast.Attribute) and ast.unparse(node.value) == "gb":
                assert node.attr in [*gb.__all__, "__version__"], path
