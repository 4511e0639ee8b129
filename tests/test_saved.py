import naive
import numpy as np
import pytest
import zarr

import gpuburst as gb
from gpuburst.store import arrays, matches, saved

BASES = "".join(np.random.default_rng(0).choice(list("AAACGTN"), 3000))


@pytest.fixture
def genome(write, tmp_path, monkeypatch):
    monkeypatch.setattr(arrays, "CHUNK_BYTES", 64)
    monkeypatch.setattr(saved, "CHUNK_POSITIONS", 48)
    folder = write({"a.fa": f">a\n{BASES}"})
    return gb.ingest(folder, tmp_path / "a.zarr", event=["AA", "CpG", "AA"])


def test_a_saved_event_is_not_matched_again(genome, monkeypatch):
    monkeypatch.delattr(matches, "match_anew")
    expected = naive.matches(BASES, ["AA"])
    np.testing.assert_array_equal(genome.indicator("AA").compute(), expected)
    assert genome.find("AA").count == expected.sum()


def test_zarr_reads_a_saved_event(genome):
    group = zarr.open_group(genome.path, mode="r")
    words = group[group.attrs["gpuburst"]["events"]["CpG"]["array"]][:]
    found = np.unpackbits(words.view(np.uint8), count=len(BASES), bitorder="little")
    np.testing.assert_array_equal(found, naive.matches(BASES, ["CG"]))


def test_options_that_change_the_matches_pass_over_a_saved_event(genome):
    part = gb.open(genome, region="a:1001-3000")
    for found, expected in (
        (genome.indicator("AA", overlapping=True), naive.matches(BASES, ["AA"], True)),
        (genome.indicator("AA", both_strands=True), naive.matches(BASES, ["AA", "TT"])),
        (part.indicator("AA"), naive.matches("N" * 1000 + BASES[1000:], ["AA"])),
    ):
        np.testing.assert_array_equal(found.compute(), expected)


def test_an_array_is_not_mistaken_for_a_saved_word(write, tmp_path):
    folder = write({"a.txt": "an indicator of it " * 50})
    corpus = gb.ingest(folder, tmp_path / "a.zarr", event="indicator")
    scans = gb.scan(corpus, event=np.arange(200) < 20, window=10).settings["scans"]
    assert (scans[0]["rate"], corpus.find("indicator").count) == (0.1, 50)


def test_an_event_that_cannot_be_found_leaves_no_store(write, tmp_path):
    with pytest.raises(gb.GpuburstError, match="'she' does not occur in a"):
        gb.ingest(write({"a.txt": "he"}) / "a.txt", tmp_path / "new.zarr", event="she")
    assert not (tmp_path / "new.zarr").exists()
