import re
import shutil
import subprocess

import mpmath
import naive
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpuburst as gb
from gpuburst.engine.devices import Cpu

PLACE = ["start", "end", "direction", "peak_start", "peak_count"]


def bursty_dna(random, length, gaps=0):
    rates = np.repeat(random.beta(1.5, 1.5, length // 150 + 1), 150)[:length]
    bases = np.where(
        random.random(length) < rates, *random.choice([["G", "A"], ["c", "T"]], length).T
    )
    bases[random.integers(0, length, gaps)] = "N"
    return "".join(bases)


def first_significant(window, lengths, rate, alpha):
    low, high = int(window * rate), window + 1
    while high - low > 1:
        middle = (low + high) // 2
        is_significant = naive.scan_p(middle, window, lengths, rate) <= alpha
        low, high = (low, middle) if is_significant else (middle, high)
    return high


def naive_scan(records, window):
    flags = {
        n: np.isin(np.frombuffer(s.encode(), np.uint8), list(b"GCgc")) for n, s in records.items()
    }
    spans = [(name, *span) for name, bases in records.items() for span in naive.stretches(bases)]
    lengths = [end - start for _, start, end in spans]
    rate = sum(map(np.sum, flags.values())) / sum(lengths)
    high, low = (first_significant(window, lengths, p, 0.025) for p in (rate, 1 - rate))
    rows = [
        (name, start + first, start + last, direction, start + peak, count)
        for name, start, end in spans
        for first, last, direction, peak, count in naive.regions(
            flags[name][start:end], window, high, window - low
        )
    ]
    return rows, lengths, rate


def check_against_naive(table, records, window):
    rows, lengths, rate = naive_scan(records, window)
    assert list(table[["sequence", *PLACE]].itertuples(index=False, name=None)) == rows
    for row in table.iloc[:: len(table) // 5 + 1].itertuples():
        is_high = row.direction == "high"
        count, p = (row.peak_count, rate) if is_high else (window - row.peak_count, 1 - rate)
        expected = mpmath.log10(2 * naive.scan_p(count, window, lengths, p))
        assert row.log10_p == pytest.approx(float(expected), abs=1e-6)
        assert row.expected == pytest.approx(window * rate)


@given(
    seed=st.integers(0, 999),
    window=st.integers(8, 70) | st.integers(70, 900),
    budget=st.sampled_from([100, 900, 1 << 20]),
    workers=st.integers(1, 3),
)
def test_regions_match_a_naive_scan(genome_of, monkeypatch, seed, window, budget, workers):
    random = np.random.default_rng(seed)
    records = {f"s{i}": bursty_dna(random, random.integers(1, 3000), i) for i in range(3)}
    records["last"] = bursty_dna(random, 1000 + seed)
    monkeypatch.setattr(Cpu, "budget", budget)
    table = gb.scan(genome_of(records), event="G+C", window=window, workers=workers).table
    check_against_naive(table, records, window)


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


def test_the_error_rate_on_random_dna(genome_of):
    random = np.random.default_rng(0)
    genomes = (
        genome_of({"a": "".join(random.choice(list("ACGTN"), 20_000, p=[0.24995] * 4 + [0.0002]))})
        for _ in range(100)
    )
    false = sum(len(gb.scan(g, event="G+C", window=200, alpha=0.2).table) > 0 for g in genomes)
    assert 5 <= false <= 28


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
    assert "Not tested, as no window fits (2): tiny, void." in result.summary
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
        ({"tail": "up"}, "--tail"),
    ],
)
def test_a_scan_that_cannot_be_done(genome_of, options, message):
    with pytest.raises(gb.GpuburstError, match=message):
        gb.scan(genome_of({"a": "ACGACGNACG"}), **{"event": "A", "window": 3} | options)


def test_chromosome_20(data, tmp_path):
    path = data / "genomes/GRCh37_chr20.fa.gz"
    result = gb.scan(path, event="G+C", window=10_000)
    check_against_naive(result.table, naive.fasta(path), 10_000)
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
