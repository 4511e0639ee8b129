import re
import shutil
import subprocess

import dask.array as da
import mpmath
import naive
import numpy as np
import pandas as pd
import pytest
import zarr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import gpuburst as gb
from gpuburst.engine.devices import Cpu
from gpuburst.kernels import bits, regions
from gpuburst.store import arrays, flags, matches

PLACE = ["start", "end", "direction", "peak_start", "peak_count"]


def bursty_dna(random, length, gaps=0):
    rates = np.repeat(random.beta(1.5, 1.5, length // 150 + 1), 150)[:length]
    bases = np.where(
        random.random(length) < rates, *random.choice([["G", "A"], ["c", "T"]], length).T
    )
    bases[random.integers(0, length, gaps)] = "N"
    return "".join(bases)


def first_significant(window, rate, p_of, alpha):
    low, high = int(window * rate), window + 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if p_of(middle, rate) <= alpha else (middle, high)
    return high


def check_against_naive(
    table, records, window, motif="[GC]", tests=2, rate=None, ratio=1, others=(), **testing
):
    """`others` are the lengths of stretches elsewhere that share the rate."""
    spans = [(name, *span) for name, bases in records.items() for span in naive.stretches(bases)]
    found = {name: naive.matches(bases, [motif]) for name, bases in records.items()}
    lengths = [end - start for _, start, end in spans]
    count, span = sum(map(np.sum, found.values())), len(re.sub(r"\[.*?]", "N", motif))
    open_rate = rate or count / sum(max(length - span + 1, 0) for length in lengths)
    rate = rate or count / sum(lengths)
    rates = {"high": open_rate * ratio, "low": 1 - rate / ratio}

    def p_of(score, rate):
        return tests * naive.scan_p(score, window, [*lengths, *others], rate, **testing)

    high, low = (first_significant(window, p, p_of, 0.05) for p in rates.values())
    rows = [
        (name, start + first, start + last, direction, start + peak, count)
        for name, start, end in spans
        for first, last, direction, peak, count in naive.regions(
            found[name][start:end], window, high, window - low, testing.get("step", 1)
        )
    ]
    assert sorted(table[["sequence", *PLACE]].itertuples(index=False, name=None)) == sorted(rows)
    for row in table.iloc[:: len(table) // 5 + 1].itertuples():
        score = row.peak_count if row.direction == "high" else window - row.peak_count
        expected = mpmath.log10(p_of(score, rates[row.direction]))
        assert row.log10_p == pytest.approx(float(expected), abs=1e-6)
        assert row.expected == pytest.approx(window * rate)


@pytest.mark.parametrize(("event", "motif"), [("G+C", "[GC]"), ("SS", "[GC][GC]")])
@given(
    seed=st.integers(0, 999),
    window=st.integers(8, 70) | st.integers(70, 900),
    step=st.sampled_from([1, 1, 1, 2, 7, 16, 64, 70, 1000]),
    method=st.sampled_from(["glaz-naus", "first-order", "binomial"]),
    budget=st.sampled_from([100, 900, 1 << 20]),
    chunk=st.sampled_from([8, 40, 4096]),
    workers=st.integers(1, 3),
)
def test_regions_match_a_naive_scan(
    genome_of, monkeypatch, event, motif, seed, window, step, method, budget, chunk, workers
):
    random = np.random.default_rng(seed)
    records = {f"s{i}": bursty_dna(random, random.integers(1, 3000), i) for i in range(3)}
    records["last"] = "N" * seed + bursty_dna(random, 1000 + seed)
    monkeypatch.setattr(Cpu, "budget", budget)
    monkeypatch.setattr(arrays, "CHUNK_BYTES", chunk)
    monkeypatch.setattr(matches, "BLOCK_WORDS", chunk // 8)
    testing = {"step": step, "method": method}
    table = gb.scan(
        genome_of(records), event=event, window=window, workers=workers, **testing
    ).table
    check_against_naive(table, records, window, motif, 1 if method == "binomial" else 2, **testing)


@settings(max_examples=300)
@given(
    seed=st.integers(0, 999),
    window=st.integers(1, 200) | st.integers(200, 9000),
    step=st.sampled_from([1, 1, 1, 2, 3, 32, 63, 64, 65]),
    share=st.floats(0, 1),
)
def test_long_runs_at_any_threshold(seed, window, step, share):
    """Most windows are passed over by their bounds. Rare events give many ties for the peak."""
    random, start = np.random.default_rng(seed), seed % 130
    rates = np.repeat(random.random(20) ** (1 + seed % 9), random.integers(500, 3000, 20))
    values = random.random(len(rates)) < rates
    sums = np.r_[0, np.cumsum(values[start:])]
    counts = (sums[window:] - sums[:-window])[::step]
    limit = int(np.quantile(counts, share))
    packed, segment = bits.pack(np, values), (np.array([start]), np.array([len(counts)]))
    limits = np.array([[limit], [window - limit]])
    tails = regions.find_runs(
        Cpu(), packed, bits.cumulative_sums(Cpu(), packed), *segment, window, step, limits
    )
    for runs, scores, (least,) in zip(tails, (counts, window - counts), limits, strict=True):
        found = np.flatnonzero(scores >= least)
        expected = [
            [run[0], run[-1], run[scores[run].argmax()]]
            for run in np.split(found, np.flatnonzero(np.diff(found) * step > window) + 1)
        ]
        np.testing.assert_array_equal(runs[:, [0, 1, 3]], start + step * np.array(expected))


@given(seed=st.integers(0, 999), window=st.integers(5, 150), step=st.sampled_from([1, 3, 200]))
def test_hochberg_steps_up_over_all_windows(genome_of, monkeypatch, seed, window, step):
    monkeypatch.setattr(Cpu, "budget", 20_000)
    bases = bursty_dna(np.random.default_rng(seed), 4000, 3)
    options = {"window": window, "step": step, "method": "hochberg"}
    table = gb.scan(genome_of({"a": bases}), event="G+C", **options).table
    found, spans = naive.matches(bases, ["[GC]"]), naive.stretches(bases)
    counts = np.concatenate([naive.window_counts(found[a:b], window, step) for a, b in spans])
    null = stats.binom(window, found.sum() / sum(b - a for a, b in spans))
    p = {
        "high": 2 * naive.hochberg(null.sf(counts - 1)),
        "low": 2 * naive.hochberg(null.cdf(counts)),
    }
    high, low = counts[p["high"] <= 0.05].min(initial=999), counts[p["low"] <= 0.05].max(initial=-1)
    assert list(table[PLACE].itertuples(index=False, name=None)) == [
        (a + first, a + last, direction, a + peak, count)
        for a, b in spans
        for first, last, direction, peak, count in naive.regions(
            found[a:b], window, high, low, step
        )
    ]
    for row in table.itertuples():
        assert 10**row.log10_p == pytest.approx(
            p[row.direction][counts == row.peak_count][0], rel=1e-9, abs=0
        )


@pytest.fixture
def pair():
    random = np.random.default_rng(0)
    return {"a": bursty_dna(random, 3000, 2), "b": bursty_dna(random, 2000) + "AT" * 500}


def test_one_error_rate_covers_inputs_events_and_windows(write, pair):
    folder = write({f"{name}.fa": f">{name}\n{bases}" for name, bases in pair.items()})
    table = gb.scan(folder, event=["G+C", "CpG", "G+C"], window=[50, 200]).table
    assert table[["input", "start"]].apply(tuple, axis=1).is_monotonic_increasing
    for name, bases in pair.items():
        for event, motif in (("G+C", "[GC]"), ("CpG", "CG")):
            for window in (50, 200):
                own = table.query(
                    f"input == '{name}' and event == '{event}' and window == {window}"
                )
                check_against_naive(own, {name: bases}, window, motif, tests=16)


def test_each_sequence_can_have_its_own_rate(genome_of, pair):
    genome = genome_of({"short": "AC", **pair, "plain": "A" * 99})
    result = gb.scan(genome, event="G+C", window=60, rate="per-sequence")
    for name, bases in pair.items():
        check_against_naive(result.table.query("sequence == @name"), {name: bases}, 60, tests=4)
    assert "Not tested, as G+C is absent or everywhere (1): plain." in result.summary


@pytest.mark.parametrize("method", ["glaz-naus", "first-order", "hochberg"])
@pytest.mark.parametrize("step", [1, 7])
def test_many_rates_give_what_each_gives_alone(genome_of, method, step):
    random = np.random.default_rng(3)
    records = {f"s{i}": bursty_dna(random, 300 + 90 * i, i % 3) for i in range(8)}
    genome = genome_of({"none": "A" * 99, "gap": "NN"} | records)
    options = {"event": "G+C", "window": 40, "step": step, "method": method}
    together = gb.scan(genome, rate="per-sequence", **options).table
    alone = pd.concat(
        [gb.scan(genome, region=name, alpha=0.05 / 8, **options).table for name in records]
    )
    assert together["sequence"].nunique() > 4
    assert (
        together[["sequence", *PLACE]].values.tolist()
        == alone[["sequence", *PLACE]].values.tolist()
    )
    np.testing.assert_allclose(together["log10_p"], alone["log10_p"] + np.log10(8))


def test_short_stretches_do_not_make_a_long_one_look_rich(genome_of):
    """No match starts at the last three bases of a stretch, which lowers the overall rate."""
    bases = np.random.default_rng(0).choice(np.frombuffer(b"ACGT", np.uint8), (20, 150_000))
    bases[:, 30_000::11] = ord("N")
    genome = genome_of({f"s{i}": row.tobytes().decode() for i, row in enumerate(bases)})
    assert gb.scan(genome, event="GATC", window=30_000).table.empty


def test_what_is_left_out_is_not_called_short(genome_of, pair):
    genome = genome_of({**pair, "short": "ACGT"})
    summary = gb.scan(genome, event="G+C", window=60, skip="a").summary
    assert "Not tested, as empty, all gaps or left out (1): a." in summary
    assert "Not tested, as no window fits (1): short." in summary


def test_events_and_flags_from_pandas(genome_of, pair):
    genome, events = genome_of(pair), ["G+C", "A"]
    expected = gb.scan(genome, event=events, window=60).table
    for column in (pd.Series(events, [5, 3]), np.array(events), pd.Index(events)):
        pd.testing.assert_frame_equal(gb.scan(genome, event=column, window=60).table, expected)
    values = np.r_[np.ones(30), np.nan, np.ones(40), np.zeros(500)]
    expected = gb.scan(values, window=20).table
    for dtype in ("boolean", "Int64"):
        table = gb.scan(pd.Series(values).astype(dtype), window=20).table
        pd.testing.assert_frame_equal(table, expected)
    with pytest.raises(gb.GpuburstError, match="Invert"):
        gb.scan(values, event=0, window=20)


def test_a_given_rate_joins_the_inputs(genome_of, pair):
    genomes = [genome_of({name: bases}) for name, bases in pair.items()]
    table = gb.scan(genomes, event="G+C", window=60, rate=0.4).table
    own = table[table["input"] == "input0/dna"]
    check_against_naive(own, {"a": pair["a"]}, 60, rate=0.4, others=[3000])


def test_min_ratio_moves_the_rates_apart(genome_of, pair):
    table = gb.scan(genome_of(pair), event="G+C", window=100, min_ratio=1.3).table
    assert set(table["direction"]) == {"high", "low"}
    check_against_naive(table, pair, 100, ratio=1.3)
    result = gb.scan(genome_of(pair), event="G+C", window=100, min_ratio=2.5)
    assert (set(result.table["direction"]), result.settings["tests"]) == ({"low"}, 1)
    assert any(line.startswith("The high tail was not tested") for line in result.summary)


def test_a_region_keeps_the_coordinates_of_its_chromosome(genome_of, pair):
    table = gb.scan(genome_of(pair), event="G+C", window=60, step=7, region="b:334-1800").table
    check_against_naive(table, {"b": "N" * 333 + pair["b"][333:1800]}, 60, step=7)


@pytest.mark.parametrize(
    "kind", [np.asarray, list, np.ma.masked_invalid, lambda x: da.from_array(x, 333), zarr.array]
)
def test_an_indicator_of_ones_own(monkeypatch, pair, kind):
    monkeypatch.setattr(flags, "BLOCK_POSITIONS", 128)
    values = np.where(np.array(list(pair["a"])) == "N", np.nan, naive.matches(pair["a"], ["[GC]"]))
    check_against_naive(gb.scan(kind(values), window=80).table, {"array": pair["a"]}, 80)


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int64, np.float32])
@pytest.mark.parametrize("length", [1021, 1024, 1025])
def test_an_indicator_of_any_type_and_length(monkeypatch, pair, dtype, length):
    monkeypatch.setattr(flags, "BLOCK_POSITIONS", 128)
    bases = pair["b"][:length]
    table = gb.scan(naive.matches(bases, ["[GC]"]).astype(dtype), window=80).table
    check_against_naive(table, {"array": bases}, 80)


def test_an_indicator_on_the_gpu(gpu, request, monkeypatch, pair):
    if "emulated" in request.fixturenames:
        arrays_there = request.getfixturevalue("emulated").DeviceArray
        monkeypatch.setattr(arrays_there, "get", lambda array: array.memory, raising=False)
    with gpu:
        result = gb.scan(gpu.put(naive.matches(pair["b"], ["[GC]"])), window=80, device="gpu")
    check_against_naive(result.table, {"array": pair["b"]}, 80)


def test_an_indicator_as_the_event_in_a_genome(genome_of, pair):
    genome = genome_of(pair)
    table = gb.scan(genome, event=~genome.indicator("A+T"), window=80).table
    check_against_naive(table, pair, 80)
    with pytest.raises(gb.GpuburstError, match="one for each of the 6,000"):
        gb.scan(genome, event=np.ones(5), window=80)


@pytest.mark.parametrize(
    "values",
    [
        [0, 1, 2],
        [0, -1],
        [0, 0.5],
        [1, np.inf],
        np.array([0, "1"], object),
        np.ones((2, 2)),
        np.ones(0),
    ],
)
def test_what_is_no_indicator(values):
    with pytest.raises(gb.GpuburstError, match="An indicator"):
        gb.scan(values, window=1)


def test_the_distance_from_the_null(genome_of, pair):
    result = gb.scan(genome_of({"b": pair["b"], "short": "GC"}), event="G+C", window=100)
    (facts,) = result.settings["scans"]
    found = naive.matches(pair["b"], ["[GC]"])
    rate, covered = (found.sum() + 2) / 3002, np.zeros(3000, bool)
    for row in result.table.itertuples():
        covered[row.start : row.end] = True
    squares = (naive.window_counts(found, 100, 100) - 100 * rate) ** 2
    assert facts["variance_ratio"] == pytest.approx(squares.mean() / (100 * rate * (1 - rate)))
    assert facts["share_covered"] == pytest.approx(covered.mean())
    assert f"covering {covered.mean():.1%}" in "".join(result.summary)


def test_an_input_that_lacks_the_event_or_the_room_is_named(write):
    texts = {"x": "he she " * 50, "y": "he it " * 50, "z": "he she"}
    corpora = [gb.open(write({f"{name}.txt": text})) for name, text in texts.items()]
    summary = gb.scan(corpora, event="she", window=10).summary
    assert "Not tested, as she is absent or everywhere (1): y." in summary
    assert "Not tested in z at window 10, as no window fits (1): z." in summary
    with pytest.raises(gb.GpuburstError, match="'they' does not occur"):
        gb.scan(corpora, event=["she", "they"], window=10)


def test_regions_that_touch_merge_but_never_across_sequences(genome_of):
    rich, plain = "G" * 30, "AT" * 400
    table = gb.scan(genome_of({"a": plain + rich, "b": rich + plain}), event="G", window=30).table
    assert table["sequence"].tolist() == ["a", "b"]
    assert table["peak_start"].tolist() == [800, 0]


def test_one_tail_halves_the_p_value(genome_of):
    genome = genome_of({"a": bursty_dna(np.random.default_rng(0), 5000)})
    both, low = (gb.scan(genome, event="G+C", window=200, tail=t).table for t in ("both", "low"))
    assert set(low["direction"]) == {"low"}
    assert both.query("direction == 'low'")["log10_p"].min() == pytest.approx(
        low["log10_p"].min() + np.log10(2)
    )


@pytest.mark.parametrize(
    ("contig", "options", "fewest"),
    [
        (20_000, {"event": "G+C"}, 15),
        (20_000, {"event": "AA"}, 0),
        (20_000, {"event": "TATA", "both_strands": True, "step": 5}, 1),
        (150, {"event": "G+C"}, 15),
        (150, {"event": "CpG"}, 0),
        (150, {"event": ["A", "AAA"], "window": [20, 100], "method": "first-order"}, 5),
        (5000, {"event": "G+C", "rate": "per-sequence", "method": "hochberg"}, 0),
    ],
)
def test_the_error_rate_on_random_dna(genome_of, contig, options, fewest):
    """Of 200 calls at an alpha of 0.2, up to 40 may find a region."""
    random = np.random.default_rng(0)
    bases = random.choice(np.frombuffer(b"ACGT", np.uint8), (200, 4, 5000))
    bases[random.random(bases.shape) < 1 / contig] = ord("N")
    names = [[f"s{call}_{i}" for i in range(4)] for call in range(200)]
    rows = (row.tobytes().decode() for row in bases.reshape(-1, 5000))
    genome = genome_of(dict(zip(np.ravel(names), rows, strict=True)))
    options = {"window": 100, "alpha": 0.2, "workers": 1} | options
    false = sum(len(gb.scan(genome, region=own, **options).table) > 0 for own in names)
    assert fewest <= false <= 40


def test_a_word_stays_within_its_texts(write):
    tokens = ["the", "cat"] * 400 + ["Dog"] * 25
    table = gb.scan(
        write({"a.txt": " ".join(tokens), "b.txt": " ".join(tokens[::-1])}), event="DOG", window=40
    ).table
    assert table[["sequence", "peak_start", "peak_count"]].values.tolist() == [
        ["a", 785, 25],
        ["b", 0, 25],
    ]


def test_what_was_not_tested_is_named(genome_of):
    result = gb.scan(
        genome_of({"a": "ACGT" * 50 + "NAC", "tiny": "ACG", "void": ""}), event="A", window=20
    )
    assert "Not tested, as no window fits (1): tiny." in result.summary
    assert "Not tested: 5 positions in stretches shorter than the window." in result.summary
    assert result.table.empty


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"event": "GC"}, re.escape("G+C for either base, or GpC")),
        ({"event": "G+"}, "not a base"),
        ({"event": "T"}, "occurs nowhere"),
        ({"event": "N"}, "at every position"),
        ({"window": 7}, "longest stretch .* is 6"),
        ({"window": 0}, "--window"),
        ({"window": [3, 7]}, "No window of 7"),
        ({"tail": "up"}, "--tail"),
        ({"event": None}, "needs --event"),
        ({"event": "GAC", "window": 2, "tail": "high", "min_ratio": 9}, "Nothing can be tested"),
        ({"step": 0}, "--step"),
        ({"method": "exact"}, "glaz-naus, first-order"),
        ({"rate": "per-text"}, "per-input, per-sequence"),
        ({"rate": 41}, "between 0 and 1"),
        ({"min_ratio": 0.5}, "--min-ratio"),
        ({"track_step": 5}, "Give --track"),
        ({"track": "a.wig"}, "bedgraph"),
    ],
)
def test_a_scan_that_cannot_be_done(genome_of, options, message):
    with pytest.raises(gb.GpuburstError, match=message):
        gb.scan(genome_of({"a": "ACGACGNACG"}), **{"event": "A", "window": 3} | options)


def test_chromosome_20(data, tmp_path):
    path = data / "genomes/GRCh37_chr20.fa.gz"
    result = gb.scan(path, event="G+C", window=10_000)
    check_against_naive(result.table, naive.fasta(path), 10_000)
    assert result.settings["scans"][0]["variance_ratio"] == pytest.approx(130, rel=0.03)
    result.save(tmp_path / "gc.bed")
    bed = pd.read_csv(tmp_path / "gc.bed", sep="\t", header=None)
    np.testing.assert_array_equal(bed[[1, 2, 6]], result.table[["start", "end", "peak_start"]])
    np.testing.assert_allclose(bed[9], -result.table["log10_p"], atol=1e-3)
    assert bed[4].between(0, 1000).all()


@pytest.mark.skipif(not shutil.which("bedtools"), reason="needs bedtools")
def test_bedtools_finds_the_same_counts_in_the_peaks(write):
    folder = write({"a.fa": f">x\n{bursty_dna(np.random.default_rng(0), 9000, 3)}\n"})
    result = gb.scan(folder / "a.fa", event="G+C", window=100)
    result.save(folder / "a.bed")
    command = "cut -f1,7,8 a.bed | bedtools nuc -fi a.fa -bed - | tail -n +2 | cut -f4,5"
    lines = subprocess.check_output(command, shell=True, cwd=folder, text=True).splitlines()
    assert [round(float(line.split()[1]) * 100) for line in lines] == result.table[
        "peak_count"
    ].tolist()


def test_pride_and_prejudice(data):
    novel = gb.open(data / "austen/pride_and_prejudice_1342.txt")
    assert novel.length == 121_893
    assert gb.scan(novel, event="an", window=5000).table.empty
    assert gb.scan(novel, event="Rosings", window=5000).table["direction"].tolist() == ["high"] * 2
    regions = {"an": [0, 0], "me": [2, 4], "elizabeth": [0, 2], "rosings": [2, 0]}
    for word, expected in regions.items():
        options = {"event": word, "window": 5000, "method": "first-order"}
        assert [len(gb.scan(novel, tail=t, **options).table) for t in ("high", "low")] == expected
