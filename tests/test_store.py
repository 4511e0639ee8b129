import gc
import json
import shutil
from pathlib import Path

import dask.array as da
import numpy as np
import pytest
import zarr

import gpuburst as gb
from gpuburst.store import arrays, base


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(arrays, "CHUNK_BYTES", 256)
    monkeypatch.setattr(base, "CHUNK_POSITIONS", 2048)


@pytest.fixture
def fasta(write):
    bases = "".join(np.random.default_rng(0).choice(list("ACGT"), 30_000))
    return write({"a.fa": f">a\n{'A' * 5000}{bases}\n"}) / "a.fa"


@pytest.fixture
def genome(small_chunks, fasta, tmp_path):
    return gb.ingest(fasta, tmp_path / "a.zarr")


@pytest.fixture
def corpus(small_chunks, write, tmp_path):
    return gb.ingest(write({"a.txt": "the cat " * 3000, "b.txt": "A cat"}), tmp_path / "b.zarr")


def test_zarr_reads_what_we_read(genome, corpus):
    for store in (genome, corpus):
        group = zarr.open_group(store.path, mode="r")
        assert set(group) == set(store.attributes["arrays"])
        for name in group:
            np.testing.assert_array_equal(group[name][:], store.array(name).read())


def test_indicators_are_dask_arrays(genome, fasta, corpus):
    indicator = genome.indicator("G+C")
    assert isinstance(indicator, da.Array)
    assert indicator.npartitions > 9
    assert indicator.compute().tolist() == [base in "GC" for base in fasta.read_text().split()[1]]
    assert corpus.indicator("Cat").compute().tolist() == [False, True] * 3001
    with pytest.raises(gb.GpuburstError, match="'dog' does not occur"):
        corpus.indicator("dog")


def test_info(genome, corpus):
    expected = {"kind": "corpus", "sequences": 2, "length": 6002, "vocabulary": 3}
    assert expected.items() <= corpus.info().items()
    assert {"kind": "genome", "sequences": 1, "length": 35_000}.items() <= genome.info().items()


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.unlink(),
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes()[:-1]),
        lambda path: path.write_bytes(b"?" + path.read_bytes()[1:]),
    ],
    ids=["missing", "empty", "short", "altered"],
)
def test_damage_to_any_file_is_an_error(genome, damage):
    for path in [path for path in genome.path.rglob("*") if path.is_file()]:
        content = path.read_bytes()
        damage(path)
        with pytest.raises(gb.GpuburstError, match="damaged"):
            gb.open(genome.path).verify()
        path.write_bytes(content)


def test_a_sound_chunk_in_the_wrong_place_is_an_error(genome):
    shutil.copy(genome.path / "strong/c/0", genome.path / "strong/c/5")
    with pytest.raises(gb.GpuburstError, match=r"strong/c/5 is altered \(it belongs elsewhere"):
        gb.scan(genome.path, event="G+C", window=100)


@pytest.mark.parametrize(
    ("part", "old", "new"),
    [("zarr.json", "35000", "34000"), ("offsets/zarr.json", "int64", "float64")],
)
def test_an_edited_description_is_an_error_but_its_layout_is_free(genome, part, old, new):
    compact = json.dumps(json.loads((genome.path / part).read_text()), sort_keys=True)
    (genome.path / part).write_text(compact)
    assert gb.open(genome.path).offsets.tolist() == [0, 35_000]
    (genome.path / part).write_text(compact.replace(old, new))
    with pytest.raises(gb.GpuburstError, match=f"{part} is altered"):
        gb.open(genome.path).verify()


@pytest.mark.parametrize("was_read", [False, True])
def test_a_store_that_is_replaced_while_open_is_not_mixed_with_the_new_one(genome, write, was_read):
    if was_read:
        genome.verify()
    gb.ingest(write({"a.fa": ">a\n" + "GA" * 17_500}), genome.path, force=True)
    with pytest.raises(gb.GpuburstError, match="replaced while in use"):
        gb.scan(genome, event="G+C", window=100)


def test_a_scan_never_reads_a_missing_chunk_as_zeros(genome):
    (genome.path / "strong/c/0").unlink()
    with pytest.raises(gb.GpuburstError, match="strong/c/0 is missing"):
        gb.scan(genome.path, event="G+C", window=100)


def test_a_later_format_and_foreign_zarr_are_refused(genome, tmp_path):
    group = json.loads((genome.path / "zarr.json").read_text())
    group["attributes"]["gpuburst"]["format_version"] = 2
    (genome.path / "zarr.json").write_text(json.dumps(group))
    with pytest.raises(gb.GpuburstError, match=r"version 2.*Upgrade"):
        gb.open(genome.path)
    zarr.create_group(tmp_path / "other.zarr")
    with pytest.raises(gb.GpuburstError, match="not a store"):
        gb.open(tmp_path / "other.zarr")


def test_a_store_is_replaced_only_by_force_and_only_by_a_whole_one(genome, fasta, write, tmp_path):
    bad, small = write({"a.fa": ">a\nAC?"}), write({"a.fa": ">a\nAC"})
    before = set(tmp_path.iterdir())
    with pytest.raises(gb.GpuburstError, match="--force"):
        gb.ingest(small, genome.path)
    for target in (genome.path, tmp_path / "new.zarr"):
        with pytest.raises(gb.GpuburstError, match="not a base"):
            gb.ingest(bad, target, force=True)
    assert gb.open(genome.path).length == 35_000
    assert gb.ingest(small, genome.path, force=True).length == 2
    assert set(tmp_path.iterdir()) == before


def test_force_replaces_nothing_but_a_store(genome, fasta):
    shutil.copy(fasta, genome.path)
    for target in (fasta, fasta.parent, genome.path):
        with pytest.raises(gb.GpuburstError, match="not a store"):
            gb.ingest(fasta, target, force=True)


def test_a_temporary_store_lasts_as_long_as_its_users(fasta, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    indicator = gb.open(fasta, tmp_dir=scratch).indicator("A")
    gc.collect()
    assert indicator[:5000].all().compute()
    del indicator
    gc.collect()
    assert not list(scratch.iterdir())


def test_stores_of_format_version_1_open_whole(tmp_path):
    """Users hold stores like these, so the archive is never written again."""
    shutil.unpack_archive(Path(__file__).with_name("stores-v1.tar.xz"), tmp_path, filter="data")
    corpus, genome, series = (
        gb.open(tmp_path / f"{x}.zarr") for x in ("corpus", "genome", "series")
    )
    for store in (corpus, genome, series):
        store.verify()
    assert gb.show(corpus, word="cat", by="kind", context=2).table.values.tolist() == [
        ["a", "x", 1, "The", "cat", "sat"],
        ["b", "y", 3, "café; the", "CAT", ", the end"],
    ]
    assert gb.burstiness(corpus, word="the").table.loc[0, ["count", "texts"]].tolist() == [3, 2]
    assert genome.names.to_pylist() == ["one", "two"]  # ACgtNNCG and TTCGA
    assert np.flatnonzero(genome.indicator("CpG").compute()).tolist() == [1, 6, 10]
    assert np.flatnonzero(genome.indicator("T").compute()).tolist() == [3, 8, 9]
    unmasked = gb.open(genome.path, masked="skip")
    assert unmasked.stretches.tolist() == [[0, 2], [6, 8], [8, 13]]
    np.testing.assert_array_equal(series.read(0, 4), [1.5, np.nan, -2, 4])
