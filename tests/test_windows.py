"""`gb.windows`, its plots and its command."""

import matplotlib.pyplot as plt
import naive_windows as naive
import numpy as np
import pandas as pd
import pytest
from distributed import Client

import gpuburst as gb
from gpuburst.analyses.windows import choosing, plan
from gpuburst.cli.main import main
from gpuburst.stats.profiles import cluster


def dna(seed, size, patch=1):
    """G+C keeps its rate for `patch` bases at a time."""
    random = np.random.default_rng(seed)
    rates = np.repeat(random.choice([0.1, 0.9], size // patch + 1), patch)[:size]
    codes = 2 * (random.random(size) < rates) + random.integers(2, size=size)
    return "".join(np.array(list("ATGC"))[codes])


def starts_of(motifs, bases):
    """The indicator of each stretch."""
    parts = bases.split("N")
    return [np.array([part.startswith(motifs, i) for i in range(len(part))]) for part in parts]


def assert_best(table, traces):
    """One choice among the lengths from 1 is the best, with the right loss and ranges."""
    pairs, chosen = naive.distances(traces), table["window"].to_numpy() - 1
    assert table["loss"].to_numpy() == pytest.approx(naive.loss(pairs, chosen), rel=1e-5)
    assert table["loss"].to_numpy() == pytest.approx(naive.least_loss(pairs, len(table)), rel=1e-5)
    assert table["loss_k1"].to_numpy() == pytest.approx(naive.least_loss(pairs, 1), rel=1e-5)
    covered = [np.flatnonzero(pairs[chosen].argmin(axis=0) == i) + 1 for i in range(len(table))]
    ranges = table[["covers_from", "covers_to", "covers"]].to_numpy().tolist()
    assert ranges == [[own[0], own[-1], len(own)] for own in covered]


@pytest.fixture
def species(write):
    """Three genomes with fine patches, and three with coarse ones."""
    kinds = {"fine": 5, "coarse": 400}
    names = [(f"{kind}{i}", kind) for kind in kinds for i in range(3)]
    files = {f"{n}.fa": f">s\n{dna(i, 30_000, kinds[kind])}\n" for i, (n, kind) in enumerate(names)}
    return write(files | {"table.csv": "file,kind\n" + "".join(f"{n},{k}\n" for n, k in names)})


def test_events_count_every_match_and_keep_to_stretches(genome_of):
    records = {"a": dna(0, 300, 9) + "NNN" + dna(1, 40) + "N" + dna(2, 9), "b": dna(3, 200, 4)}
    events = {"G+C": ("G", "C"), "CpG": ("CG",), "AA": ("AA",)}
    table = gb.windows(genome_of(records), event=list(events), max_window=20, k=3).table
    for event, motifs in events.items():
        stretches = starts_of(motifs, "N".join(records.values()))
        assert_best(table[table["event"] == event], naive.mean_matrix(stretches, range(1, 21)))
    assert table["share_used"].to_numpy() == pytest.approx((281 + 21 + 181) / 549)


@pytest.mark.parametrize("options", [{"statistic": "hapax"}, {"statistic": "ttr"}, {"event": "w1"}])
def test_texts_from_files_and_from_memory(write, options):
    numbers = [np.random.default_rng(size).zipf(1.4, size) % 40 for size in (150, 5, 200)]
    texts = [[f"w{number}" for number in own] for own in numbers]
    folder = write({f"t{i}.txt": " ".join(text) for i, text in enumerate(texts)})
    plain = getattr(naive, options.get("statistic", ""), lambda window: np.mean(window == 1))
    for source in (folder, texts):
        table = gb.windows(source, max_window=20, k=3, **options).table
        assert_best(table, naive.matrix(numbers, range(1, 21), plain))


def test_a_callable_and_an_offset():
    values = np.random.default_rng(0).normal(size=400).cumsum()
    result = gb.windows(values, statistic=np.ptp, max_window=20, k=3)
    assert_best(result.table, naive.matrix([values], range(1, 21), np.ptp))
    assert set(result.table["event"]) == {"ptp"}
    for positions in (None, 100):
        tables = [
            gb.windows(values + x, max_window=99, positions=positions).table for x in (0, 1e9)
        ]
        pd.testing.assert_frame_equal(*tables, rtol=1e-4)


def test_a_sample_of_many_lengths_is_solved_as_well_without_all_pairs(monkeypatch):
    values = np.random.default_rng(0).normal(size=5000).cumsum()
    with_pairs = gb.windows(values, max_window=900, positions=200).table
    monkeypatch.setattr(plan, "FEW_LENGTHS", 0)
    pd.testing.assert_frame_equal(
        gb.windows(values, max_window=900, positions=200).table, with_pairs, rtol=1e-4
    )


@pytest.mark.parametrize("options", [{"statistic": "hapax"}, {"statistic": "ttr"}, {"event": "1"}])
@pytest.mark.parametrize("solver", ["dp", "pam++"])
def test_a_matrix_of_counts_gives_the_same_choice(monkeypatch, options, solver):
    texts = [list(map(str, np.random.default_rng(size).zipf(1.2, size))) for size in (900, 700)]
    options = options | {"max_window": 400, "positions": 300, "solver": solver, "by": "sequence"}
    monkeypatch.setattr(plan, "FEW_LENGTHS", 0)
    expected = gb.windows(texts, **options)
    monkeypatch.setattr(plan, "MANY_VALUES", 0)
    found = gb.windows(texts, **options)
    pd.testing.assert_frame_equal(found.table, expected.table, rtol=1e-9)
    pd.testing.assert_frame_equal(found.profiles, expected.profiles)
    with pytest.raises(gb.GpuburstError, match="same at every length"):
        gb.windows([["1"] * 900], **options | {"statistic": "frequency", "event": "1"})


def test_clara_improves_with_its_repetitions_and_its_sample():
    values = np.random.default_rng(0).normal(size=2000).cumsum()

    def loss(**options):
        return gb.windows(values, max_window=400, solver="clara++", **options).table["loss"][0]

    best = gb.windows(values, max_window=400).table["loss"][0]
    assert loss(repetitions=1) > loss() > loss(sample_size=400) >= best * (1 - 1e-6)


def test_no_structure_gives_the_baseline():
    flags = np.random.default_rng(0).random(3_000_000) < 0.4
    table = gb.windows(flags, max_window=300, k=3).table
    np.testing.assert_allclose(table["window"], table["baseline_window"], rtol=0.1)


def test_a_grid_is_log_spaced():
    values = np.random.default_rng(0).normal(size=3000)
    table = gb.windows(values, min_window=10, max_window=1000, grid=3, k=3).table
    assert table["window"].tolist() == [10, 100, 1000]
    assert (table["loss"] == 0).all()


def test_by_sequence_equals_each_alone_and_names_the_rest(genome_of):
    records = {"a": dna(0, 500, 9), "short": "ACGT", "flat": "G" * 99, "b": dna(1, 300), "no": ""}
    options = {"event": "G+C", "max_window": 30, "k": 3}
    result = gb.windows(genome_of(records), by="sequence", **options)
    assert result.table["input"].tolist() == list("aaabbb")
    for name, own in result.table.groupby("input"):
        assert_best(own, naive.mean_matrix(starts_of(("G", "C"), records[name]), range(1, 31)))
    assert "Left out, as no window of 30 fits (2): short, no." in result.summary
    assert any("G+C in flat" in line for line in result.summary)


def test_genomes_cluster_by_their_scales(species):
    result = gb.windows(species, event=["G+C", "CpG"], max_window=32, k=3)
    clusters = result.table.groupby("input")["cluster"].first()
    assert clusters.tolist() == [1, 1, 1, 2, 2, 2]
    logs = {}
    for path in species.glob("*.fa"):
        steps, bases = np.array([1, 2, 4, 8, 16, 32]), path.read_text().split()[1]
        for motifs in (("G", "C"), "CG"):
            pairs = naive.distances(naive.mean_matrix(starts_of(motifs, bases), steps))
            own = np.log2(pairs.diagonal(1) / naive.without_structure(steps).diagonal(1))
            logs[path.stem] = np.append(logs.get(path.stem, []), own - own.mean())
        np.testing.assert_allclose(result.profiles.loc[path.stem], logs[path.stem], atol=1e-5)
    assert len(result.distances) == 15
    for a, b, distance in result.distances.iloc[:, :3].to_numpy():
        assert distance == pytest.approx(np.sqrt(np.mean((logs[a] - logs[b]) ** 2)), abs=1e-5)
    assert gb.windows(species, event="G+C", max_window=200, clusters=1).table["cluster"].max() == 1


@pytest.mark.parametrize(
    ("points", "clusters", "expected"),
    [
        ([0, 90, 1, 20, 21, 91], None, [1, 2, 1, 3, 3, 2]),
        ([0, 90, 1, 20, 21, 91], 2, [1, 2, 1, 1, 1, 2]),
        ([0, 7, 15], 3, [1, 2, 3]),
        ([0, 7, 15], None, [1, 1, 2]),
        ([0, 7], None, [1, 2]),
        ([3, 3, 3], None, [1, 1, 1]),
    ],
)
def test_points_on_a_line_fall_into_their_clusters(points, clusters, expected):
    assert cluster(np.array(points, float)[:, None], clusters).tolist() == expected


def test_bacteria_cluster_by_species(data):
    table = gb.windows(data / "genomes/bacteria", event="G+C", max_window=10_000, grid=50).table
    species = table["input"].str.partition("_")[0]
    assert table["cluster"].tolist() == (species.factorize()[0] + 1).tolist()


def test_segments_and_a_single_length(write):
    folder = write({"a.txt": "x y y x z " * 20})
    options = {"statistic": "ttr", "k": 1, "by": "sequence", "segment": 50}
    assert gb.windows(folder, max_window=1, **options).table["window"].tolist() == [1, 1]


def test_by_a_column_pools_inputs_sequences_or_texts(species, write):
    options = {"by": "kind", "max_window": 25, "k": 2, "metadata": species / "table.csv"}
    bases = {path.stem: path.read_text().split()[1][:400] for path in species.glob("*.fa")}
    sources = [
        write({f"{name}.fa": f">s\n{own}" for name, own in bases.items()}),
        write({"all.fa": "".join(f">{name}\n{own}\n" for name, own in bases.items())}),
        write({f"{name}.txt": " ".join(own) for name, own in bases.items()}),
    ]
    for source in sources:
        table = gb.windows(source, event="G+C", where="file!=fine1", **options).table
        assert set(table["input"]) == {"fine", "coarse"}
        for kind, own in table.groupby("input"):
            pooled = "N".join(b for name, b in bases.items() if kind in name and name != "fine1")
            assert_best(own, naive.mean_matrix(starts_of(("G", "C"), pooled), range(1, 26)))


@pytest.mark.parametrize("side_by_side", [False, True])
def test_workers_a_cluster_and_a_checkpoint_change_nothing(
    species, tmp_path, monkeypatch, side_by_side
):
    monkeypatch.setattr(choosing, "TASK_WORK", 1 if side_by_side else 2**40)
    genomes = [gb.open(path) for path in sorted(species.glob("*0.fa"))]
    quiet = {"processes": False, "dashboard_address": None, "set_as_default": False}
    with Client(n_workers=1, threads_per_worker=2, **quiet) as client:
        for positions in (None, 300):
            options = {"event": "CpG", "max_window": 100, "positions": positions}
            expected = gb.windows(genomes, workers=1, **options).table
            kept = {"checkpoint": tmp_path / f"kept{positions}"}
            for way in ({"workers": 3}, {"scheduler": client}, kept, kept):
                pd.testing.assert_frame_equal(gb.windows(genomes, **options, **way).table, expected)
    with pytest.raises(gb.GpuburstError, match="checkpoint"):
        gb.windows(genomes, k=2, **options, **kept)


@pytest.mark.parametrize("positions", [None, 50])
@pytest.mark.parametrize("value", [0.1, 1e9 + 0.7])
def test_a_constant_gets_no_choice_from_rounding(value, positions):
    with pytest.raises(gb.GpuburstError, match="same at every length"):
        gb.windows(np.full(5000, value), max_window=100, positions=positions)


def test_a_small_share_is_a_warning():
    with pytest.warns(gb.GpuburstWarning, match="under half"):
        table = gb.windows(np.arange(100.0), max_window=61).table
    assert table["share_used"][0] == 0.4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_window": 101}, "longest stretch without a gap or a boundary is 100"),
        ({"max_window": None}, "Give --max-window"),
        ({"k": 21}, "only 20 lengths"),
        ({"grid": 3}, "raise --grid"),
        ({"min_window": 21}, "--min-window"),
        ({"event": None}, "Give --event"),
        ({"event": "GC"}, r"G\+C"),
        ({"event": "ACGTACGTACGT"}, "nothing to choose"),
        ({"statistic": "hapax"}, "takes no --event"),
        ({"solver": "pam"}, "clara"),
        ({"repetitions": 5}, "only to --solver clara"),
        ({"solver": "clara++", "sample_size": 4}, "--sample-size"),
        ({"by": "kind"}, "Give --metadata"),
        ({"clusters": 2}, "only 1"),
        ({"positions": 0}, "--positions"),
    ],
)
def test_mistakes_are_explained(genome_of, options, message):
    with pytest.raises(gb.GpuburstError, match=message):
        gb.windows(genome_of({"a": dna(0, 100)}), **{"event": "G+C", "max_window": 20} | options)


def test_work_beyond_memory_is_refused_with_the_option_that_fits(monkeypatch):
    monkeypatch.setattr(plan, "usable_memory", lambda: 2**27)
    values = np.random.default_rng(0).normal(size=100_000)
    with pytest.raises(gb.GpuburstError, match="--grid"):
        gb.windows(values, max_window=20_000)
    assert len(gb.windows(values, max_window=20_000, grid=200).table) == 5


def test_plots_show_the_choice(species):
    one = gb.windows(values := np.sin(np.arange(900) / 9), max_window=50, k=3)
    for line, length in zip(one.plot().lines, one.table["window"], strict=True):
        start = round(line.get_xdata()[7] - length / 2)
        assert line.get_ydata()[7] == pytest.approx(values[start : start + length].mean())
    assert one.plot(kind="loss").lines[0].get_ydata().tolist() == one.losses["loss"].tolist()
    many = gb.windows(species, event="G+C", max_window=50, k=3)
    ax = many.plot()
    points = np.concatenate([each.get_offsets()[:, 0] for each in ax.collections[:7]])
    assert points.tolist() == [*many.table["window"], *many.table["baseline_window"][:3]]
    assert ax.get_xscale() == "log"
    leaves = {label.get_text() for label in many.plot(kind="tree").get_yticklabels()}
    assert leaves == set(many.table["input"])
    alone = gb.windows(species / "fine1.fa", event="G+C", max_window=50, k=3).plot().lines[0]
    assert many.plot(input="fine1").lines[0].get_ydata().tolist() == alone.get_ydata().tolist()
    with pytest.raises(gb.GpuburstError, match="two inputs"):
        one.plot(kind="tree")
    plt.close("all")


def test_the_command_writes_what_python_gives(species, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    words = "--event G+C --max-window 50 -k 2 -o w.csv --distances d.csv --report r.html"
    monkeypatch.setattr("sys.argv", ["gpuburst", "windows", str(species), *words.split()])
    with pytest.raises(SystemExit, match="0"):
        main()
    result = gb.windows(species, event="G+C", max_window=50, k=2)
    pd.testing.assert_frame_equal(pd.read_csv("w.csv"), result.table, check_dtype=False)
    pd.testing.assert_frame_equal(pd.read_csv("d.csv"), result.distances, check_dtype=False)
    assert all(caption in (tmp_path / "r.html").read_text() for caption in result.gallery())


def test_chromosome_20_has_the_reference_value(data):
    table = gb.windows(data / "genomes/GRCh37_chr20.fa.gz", event="G+C", max_window=10_000).table
    np.testing.assert_allclose(table["window"], [82, 460, 1498, 3642, 7480], rtol=0.005)
    assert table["loss"][0] == pytest.approx(2.6634, abs=1e-4)
