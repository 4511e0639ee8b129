import gzip

import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpuburst as gb

RECORDS = {"one": "ACGTACGTAC", "HLA:01": "GGccGGNNGG"}
PLACES = st.lists(st.tuples(st.integers(0, 2), st.integers(0, 150), st.integers(0, 90)), max_size=6)


@given(
    seed=st.integers(0, 999), region=PLACES, skip=PLACES, masked=st.sampled_from(["keep", "skip"])
)
def test_what_is_left_out_acts_as_gaps(genome_of, write, seed, region, skip, masked):
    random, region = np.random.default_rng(seed), [*region, (3, 0, 2)]
    letters = [random.choice(list("AAAACGGacN"), random.integers(0, 200)) for _ in range(3)]
    letters.append(np.array(["A", "A"]))
    genome = genome_of({f"s{i}": "".join(bases) for i, bases in enumerate(letters)})
    kept = [np.zeros(len(bases), bool) for bases in letters]
    files = {}
    for name, places in (("region", region), ("skip", skip)):
        files[name] = "".join(f"s{i}\t{start}\t{start + size}\n" for i, start, size in places)
        for i, start, size in places:
            kept[i][start : start + size] = name == "region"
    left = [
        "".join(np.where(keep & (np.char.isupper(bases) | (masked == "keep")), bases, "N"))
        for keep, bases in zip(kept, letters, strict=True)
    ]
    folder = write(files)
    part = gb.open(genome, region=folder / "region", skip=folder / "skip", masked=masked)
    assert part.stretches.tolist() == [
        [origin + start, origin + end]
        for origin, bases in zip(genome.offsets, left, strict=False)
        for start, end in naive.stretches(bases)
    ]
    for event, expression in (("G+C", "[GC]"), ("AA", "AA")):
        expected = np.concatenate([naive.matches(bases, [expression]) for bases in left])
        np.testing.assert_array_equal(part.indicator(event).compute(), expected)
        assert part.find(event).count == expected.sum()


@pytest.mark.parametrize(
    ("region", "stretches"),
    [
        ("one", [[0, 10]]),
        ("one:3-5", [[2, 5]]),
        ("one:3", [[2, 10]]),
        ("one:3-1,000", [[2, 10]]),
        ("HLA:01", [[10, 16], [18, 20]]),
        ("HLA:01:2-2", [[11, 12]]),
        (["one:4-10", "one:1-3", "HLA:01:1-1"], [[0, 10], [10, 11]]),
    ],
)
def test_regions_as_in_samtools(genome_of, region, stretches):
    assert gb.open(genome_of(RECORDS), region=region).stretches.tolist() == stretches


@pytest.mark.parametrize(
    "content",
    [
        b"track name=x\nbrowser position one\n#chrom\tstart\tend\n\none\t2\t5\tname\t0\t+",
        b"chrom\tchromStart\tchromEnd\r\none 2  5\r\n",
        "one\t2\t5\n".encode("utf-16"),
        gzip.compress(b"one\t2\t5\n"),
    ],
)
def test_bed_files_as_people_save_them(genome_of, write, content):
    part = gb.open(genome_of(RECORDS), region=write({"a.bed": content}) / "a.bed")
    assert part.stretches.tolist() == [[2, 5]]


def test_the_summary_says_what_was_left_out(genome_of, write):
    path = write({"a.bed": "one\t7\t99\nchrM\t0\t5\n"}) / "a.bed"
    assert gb.open(genome_of(RECORDS), skip=path, masked="skip").notes == [
        "Left out: 3 bases in --skip, 2 bases in lower case. 13 bases left.",
        "Named in a.bed, but not in this genome (1): chrM.",
        "Sequences that end before a row of a.bed does (1): one.",
    ]


def test_a_store_keeps_its_selection(write, tmp_path):
    gb.ingest(write({"a.fa": ">a\nGGccGGGG"}), tmp_path / "a.zarr", masked="skip", region="a:2-7")
    genome = gb.open(tmp_path / "a.zarr")
    assert (genome.stretches.tolist(), genome.find("G+C").count) == ([[1, 2], [4, 7]], 4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"region": "chr1:1-5"}, "sequences are one, HLA:01"),
        ({"region": "one:0-5"}, "from 1 to 10"),
        ({"region": "one:11-20"}, "from 1 to 10"),
        ({"region": "one:5-2"}, "no smaller"),
        ({"region": "one:1k-2k"}, "NAME:START-END"),
        ({"region": "HLA:01:7-8"}, "No base .* is left"),
        ({"region": ("one", 1, 5)}, "as text"),
        ({"skip": "missing.bed"}, "no BED file"),
        ({"skip": "other.bed"}, "names chr1, but"),
        ({"skip": "bad.bed"}, "line 3"),
        ({"skip": "backwards.bed"}, "line 1"),
        ({"masked": "drop"}, "keep, skip"),
    ],
)
def test_places_that_make_no_sense(genome_of, write, monkeypatch, options, message):
    files = {"other": "chr1\t0\t5", "bad": "#\none\t0\t5\none\t1.5\t3", "backwards": "one\t5\t1"}
    monkeypatch.chdir(write({f"{name}.bed": text for name, text in files.items()}))
    with pytest.raises(gb.GpuburstError, match=message):
        gb.open(genome_of(RECORDS), **options)


def test_a_text_has_no_regions(write):
    with pytest.raises(gb.GpuburstError, match="not DNA"):
        gb.open(write({"a.txt": "one two"}), region="a")
