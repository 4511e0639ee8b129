import importlib.util
import shutil
import subprocess

import matplotlib.pyplot as plt
import mpmath
import naive
import numpy as np
import pandas as pd
import pyBigWig
import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_scan import bursty_dna

import gpuburst as gb
from gpuburst.engine.devices import Cpu

RANDOM = np.random.default_rng(0)
RECORDS = {"chr2": bursty_dna(RANDOM, 2000, 3), "tiny": "AC", "chr1": bursty_dna(RANDOM, 1500)}


def read_bedgraph(path):
    return pd.read_csv(path, sep="\t", names=["sequence", "start", "end", "value"])


@pytest.mark.parametrize("step", [1, 7, 90])
def test_bigwig_answers_for_any_place_as_bedgraph_does(genome_of, tmp_path, step):
    random = np.random.default_rng(1)
    sizes = [5, 30_000, 9, *random.integers(20, 300, 40)]
    records = {f"s{i}": bursty_dna(random, size, size // 9000) for i, size in enumerate(sizes)}
    result = gb.scan(genome_of(records), event="G+C", window=50)
    bedgraph, bigwig = (result.save_track(tmp_path / n, step=step)[0] for n in ("a.bg", "a.bw"))
    rows = read_bedgraph(bedgraph)
    with pyBigWig.open(str(bigwig)) as file:
        assert file.chroms() == {name: len(bases) for name, bases in records.items()}
        for name, start, end, value in rows.itertuples(index=False):
            if start % 11 == 0 or step > 1:
                assert file.intervals(name, end - 1, end) == ((start, end, np.float32(value)),)


def test_bigwig_refuses_too_many_sequences(genome_of, tmp_path, monkeypatch):
    result = gb.scan(genome_of(RECORDS), event="G+C", window=50)
    monkeypatch.setattr("gpuburst.output.tracks.MOST_IN_BIGWIG", 2)
    result.save_track(tmp_path / "fits.bw")
    monkeypatch.setattr("gpuburst.output.tracks.MOST_IN_BIGWIG", 1)
    with pytest.raises(gb.GpuburstError, match="values in 2 sequences"):
        result.save_track(tmp_path / "a.bw")
    assert not (tmp_path / "a.bw").exists()


def test_six_windows_and_none_short(genome_of, tmp_path):
    genome = genome_of({"a": "G" * 30 + "A" * 70})
    gb.scan(genome, event="G", window=50, step=10, track=tmp_path / "a.bg")
    assert read_bedgraph(tmp_path / "a.bg").values.tolist() == [
        ["a", start, start + 10, value]
        for start, value in zip(range(20, 80, 10), [0.6, 0.4, 0.2, 0, 0, 0], strict=True)
    ]


@given(window=st.integers(1, 400), step=st.integers(1, 300), budget=st.sampled_from([900, 1 << 20]))
def test_tracks_hold_every_window_without_overlap(
    genome_of, monkeypatch, tmp_path, window, step, budget
):
    monkeypatch.setattr(Cpu, "budget", budget)
    result = gb.scan(genome_of(RECORDS), event="G+C", window=window)
    expected = []
    for name, bases in RECORDS.items():
        for first, end in naive.stretches(bases):
            counts = naive.window_counts(naive.matches(bases[first:end], ["[GC]"]), window, step)
            for index, count in enumerate(counts):
                start = first + index * step + (window - step) // 2
                expected.append((name, max(start, first), min(start + step, end), count / window))
    result.save_track(tmp_path / "a.bedGraph", step=step)
    result.save_track(tmp_path / "a.bw", step=step)
    with pyBigWig.open(str(tmp_path / "a.bw")) as file:
        assert file.chroms() == {name: len(bases) for name, bases in RECORDS.items()}
        assert file.header()["nLevels"] > 0
        rows = [(name, *row) for name in RECORDS for row in file.intervals(name) or ()]
    for found in (rows, read_bedgraph(tmp_path / "a.bedGraph").values.tolist()):
        assert [tuple(row[:3]) for row in found] == [row[:3] for row in expected]
        assert [row[3] for row in found] == pytest.approx([row[3] for row in expected])


def test_p_values_and_ratios(genome_of, tmp_path):
    bases = RECORDS["chr1"]
    result = gb.scan(genome_of({"a": bases}), event="G+C", window=100)
    flags = naive.matches(bases, ["[GC]"])
    counts, rate = naive.window_counts(flags, 100, 10), flags.mean()
    tails = [(k, rate) if k > 100 * rate else (100 - k, 1 - rate) for k in counts.tolist()]
    surprise = [-mpmath.log10(min(2 * naive.scan_p(k, 100, [1500], p), 1)) for k, p in tails]
    for value, expected in (("obs-exp", counts / (100 * rate)), ("log10-p", surprise)):
        (path,) = result.save_track(tmp_path / "a.bg", value)
        np.testing.assert_allclose(read_bedgraph(path)["value"], np.float64(expected), atol=1e-5)


@pytest.mark.skipif(not shutil.which("bedtools"), reason="needs bedtools")
def test_bedtools_reads_a_track_and_agrees(write):
    folder = write({"a.fa": "".join(f">{name}\n{bases}\n" for name, bases in RECORDS.items())})
    gb.scan(folder / "a.fa", event="G+C", window=50, step=50, track=folder / "a.bedgraph")
    command = "bedtools nuc -fi a.fa -bed a.bedgraph | tail -n +2 | cut -f4,6"
    pairs = np.loadtxt(subprocess.check_output(command, shell=True, cwd=folder).splitlines())
    assert len(pairs) > 60
    np.testing.assert_allclose(*pairs.T, atol=1e-6)


def test_each_track_needs_a_name_of_its_own(write, tmp_path):
    corpus = gb.open(write({"my text.txt": "a/b c d " * 30}), token_pattern=r"\S+")
    result = gb.scan(corpus, event=["a/b", "c d"], window=[9, 12])
    with pytest.raises(gb.GpuburstError, match=r"Put \{input\}"):
        result.save_track(tmp_path / "{event}.bg")
    paths = result.save_track(tmp_path / "{input}-{event}-{window}.bg")
    assert [path.stem for path in paths] == [
        f"my_text-{event}-{window}" for event in ("a_b", "c_d") for window in (9, 12)
    ]
    assert set(read_bedgraph(paths[0])["sequence"]) == {"my_text"}


def test_bed_and_tracks_name_a_text_alike(write, tmp_path):
    folder = write({'my "text".txt': "a b " * 200 + "c d " * 20})
    gb.scan(folder, event="c d", window=40, track=tmp_path / "a.bg").save(tmp_path / "a.bed")
    (row,) = (line.split("\t") for line in (tmp_path / "a.bed").read_text().splitlines())
    assert (row[0], row[3], row[5], row[8]) == ("my__text_", "c_d_40_high", ".", "213,94,0")
    assert set(read_bedgraph(tmp_path / "a.bg")["sequence"]) == {"my__text_"}


def test_bed_cannot_hold_two_sequences_of_one_name(genome_of, tmp_path):
    result = gb.scan([genome_of(RECORDS), genome_of(RECORDS)], event="G+C", window=100)
    with pytest.raises(gb.GpuburstError, match="BED cannot tell apart"):
        result.save(tmp_path / "a.bed")


def test_a_bed_file_that_was_read_is_not_overwritten(genome_of, write):
    path = write({"a.bed": "chr1\t0\t900\n"}) / "a.bed"
    with pytest.raises(gb.GpuburstError, match="is an input"):
        gb.scan(genome_of(RECORDS), event="G", window=50, region=path).save(path)


def test_no_regions_make_an_empty_bed_file_and_a_plot(genome_of, tmp_path):
    result = gb.scan(genome_of({"a": "ACGT" * 50}), event="G", window=200)
    result.save(tmp_path / "a.bed")
    result.save(tmp_path / "a.png")
    assert (tmp_path / "a.bed").read_text() == ""


def test_bigwig_without_its_library(genome_of, monkeypatch, tmp_path):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(gb.GpuburstError, match="bigwig extra"):
        gb.scan(genome_of(RECORDS), event="G", window=50, track=tmp_path / "a.bw")


def test_the_plot_shows_frequency_thresholds_and_regions(genome_of):
    result = gb.scan(genome_of(RECORDS), event="G+C", window=[100, 300], region="chr1:101-1500")
    ax = result.plot()
    assert (len(ax.figure.axes), ax.get_xlabel()) == (2, "position in chr1")
    lines, facts = {line.get_label(): line for line in ax.lines}, result.settings["scans"][0]
    counts = naive.window_counts(naive.matches(RECORDS["chr1"][100:], ["[GC]"]), 100)
    np.testing.assert_allclose(lines["mean"].get_xydata().T, [np.arange(150, 1451), counts / 100])
    np.testing.assert_allclose(lines["high threshold"].get_ydata(), facts["at_least"] / 100)
    np.testing.assert_allclose(lines["low threshold"].get_ydata(), facts["at_most"] / 100)
    (bars,) = (each for each in ax.collections if each.get_label().startswith("high regions"))
    high = result.table.query("window == 100 and direction == 'high'")
    drawn = [path.get_extents().intervalx for path in bars.get_paths()]
    np.testing.assert_allclose(drawn, high[["start", "end"]], atol=1)
    plt.close("all")
