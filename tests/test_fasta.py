import bz2
import gzip
import lzma
import re
import struct

import naive
import numpy as np
import py2bit
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpuburst as gb
from gpuburst.readers import fasta, twobit

CLEAN = b">one first\nACGTNN\nacgu\n>two\nGG\n"


def records_of(genome):
    letters = np.full(genome.length, "N")
    for base in "ACGT":
        letters[genome.indicator(base).compute()] = base
    masked = np.unpackbits(genome.array("masked").read().view(np.uint8), bitorder="little")
    letters = np.where(masked[: genome.length], np.char.lower(letters), letters)
    pieces = np.split(letters, genome.offsets[1:-1])
    return dict(zip(genome.names.to_pylist(), map("".join, pieces), strict=True))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.fa", CLEAN),
        ("a", CLEAN),
        ("a.txt", CLEAN.replace(b"\n", b"\r\n")),
        ("a.fa", CLEAN.replace(b"\n", b"\r")),
        ("a.fa", b"\n" + CLEAN.replace(b"\n", b" \n\n ").replace(b"CG", b"C G").rstrip()),
        ("a.fa", b";comment\n" + CLEAN.replace(b"first", b"caf\xe9 > tea")),
        ("a.fa", CLEAN.decode().encode("utf-8-sig")),
        ("a.fa", CLEAN.decode().encode("utf-16")),
        ("a.fa", CLEAN.replace(b"NN", b"R-")),
        ("a.fa.gz", gzip.compress(CLEAN[:14]) + gzip.compress(CLEAN[14:])),
        ("a.fa", gzip.compress(CLEAN)),
        ("A.FASTA.xz", lzma.compress(CLEAN)),
        ("a.fna.bz2", bz2.compress(CLEAN)),
    ],
)
def test_files_as_people_save_them(write, name, content):
    assert records_of(gb.open(write({name: content}))) == {"one": "ACGTNNacgt", "two": "GG"}


@given(
    sequences=st.lists(st.text("ACGTacgtNn", max_size=200), min_size=1, max_size=9),
    block=st.integers(1, 300),
    width=st.integers(1, 80),
)
def test_any_layout_in_any_blocks(write, monkeypatch, sequences, block, width):
    monkeypatch.setattr(fasta, "BLOCK_BYTES", block)
    monkeypatch.setattr(fasta, "HEADERS_AT_ONCE", 2)
    records = {f"r{i}": sequence for i, sequence in enumerate(sequences)}
    lines = [
        [f">{n} x", *(s[i : i + width] for i in range(0, len(s), width))]
        for n, s in records.items()
    ]
    genome = gb.open(write({"a.fa": "\n".join(map("\n".join, lines))}))
    assert records_of(genome) == records
    expected = [
        [o + a, o + b]
        for o, s in zip(genome.offsets, sequences, strict=False)
        for a, b in naive.stretches(s)
    ]
    assert genome.stretches.tolist() == expected
    assert genome.base_counts == {base: "".join(sequences).upper().count(base) for base in "ACGT"}


@pytest.mark.parametrize(
    ("event", "bases"),
    [
        ("G+C", "GC"),
        ("a + t", "AT"),
        ("K", "GT"),
        ("R", "AG"),
        ("B", "CGT"),
        ("A+C+G+T", "ACGT"),
        ("U", "T"),
    ],
)
def test_base_sets(genome_of, event, bases):
    genome = genome_of({"a": "TANNCGgat"})
    assert genome.indicator(event).compute().tolist() == [b in bases for b in "TANNCGGAT"]
    assert genome.find(event).count == sum(b in bases for b in "TANNCGGAT")


def test_gaps_do_not_count_towards_the_rate(genome_of):
    assert gb.scan(genome_of({"a": "TANNCG"}), event="G+C", window=2).settings["rate"] == 0.5


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.fa", b">a\nAC>b\nGG", "line 2: '>' stands inside a line"),
        ("a.fa", b">a\nAC\n>a x\nGG", "named 'a'"),
        ("a.fa", b">a\nMKVLE\n", "line 2.*protein"),
        ("a.fa", b"@read\nACGT\n+\nIIII\n", "FASTQ"),
        ("a.fastq", b"@read\nACGT\n+\nIIII\n", "FASTQ"),
        ("a.fa", b">a\nAC\n61 GG", "line 3: '6' is not a base"),
        ("a.fa", b">a\nAC\n>\nGG", "line 3: the record has no name"),
        ("a.fa", b"ACGT\n", "no header"),
        ("a.fa", b"", "no FASTA record"),
        ("a.fa.gz", gzip.compress(CLEAN * 99)[:-9], "truncated"),
        ("a.fa.gz", gzip.compress(CLEAN)[:-8] + bytes(8), "damaged"),
        ("a.fa.gz", gzip.compress(CLEAN)[:10] + b"\xff" * 30, "damaged"),
        ("a.fa.gz", CLEAN, "damaged"),
        ("a.fa.xz", lzma.compress(CLEAN)[:-9], "truncated"),
    ],
)
def test_what_is_not_dna_is_refused(write, name, content, message):
    with pytest.raises(gb.GpuburstError, match=message):
        gb.open(write({name: content}) / name)


def test_files_are_genomes_of_their_own_until_ingest_joins_them(write, tmp_path):
    folder = write({"a.fa": ">a\nAC", "b.fa": ">b\nGT", "a.fa.fai": "a\t2"})
    with pytest.raises(gb.GpuburstError, match="2 inputs"):
        gb.open(folder)
    assert records_of(gb.ingest(folder, tmp_path / "both.zarr")) == {"a": "AC", "b": "GT"}


@pytest.mark.parametrize("name", ["hg38_chr16_210k_softmasked.fa", "draft_contigs.fasta.gz"])
def test_real_genomes(data, name):
    assert records_of(gb.open(data / "genomes" / name)) == naive.fasta(data / "genomes" / name)


def two_bit(records, order="<", version=0):
    def numbers(*values):
        return struct.pack(f"{order}{len(values)}I", *values)

    index, bodies, offset = b"", b"", struct.Struct(order + "IQ"[version])
    start = 16 + sum(1 + len(name) + offset.size for name in records)
    for name, bases in records.items():
        index += bytes([len(name)]) + name.encode() + offset.pack(start + len(bodies))
        bodies += numbers(len(bases))
        for kind in ("[Nn]+", "[a-z]+"):
            runs = list(re.finditer(kind, bases))
            bodies += numbers(len(runs), *(r.start() for r in runs), *(len(r[0]) for r in runs))
        digits = bases.upper().translate(str.maketrans("TCAGN", "01230")) + "000"
        bodies += numbers(0) + bytes(int(digits[i : i + 4], 4) for i in range(0, len(bases), 4))
    return numbers(0x1A412743, version, len(records), 0) + index + bodies


@given(
    sequences=st.lists(st.text("ACGTacgtNn", max_size=200), min_size=1, max_size=5),
    block=st.integers(1, 30),
    order=st.sampled_from("<>"),
    version=st.integers(0, 1),
)
def test_2bit_in_any_blocks(write, monkeypatch, sequences, block, order, version):
    monkeypatch.setattr(twobit, "BLOCK_BASES", 4 * block)
    records = {f"r{i}": sequence for i, sequence in enumerate(sequences)}
    assert records_of(gb.open(write({"dna": two_bit(records, order, version)}))) == records


@pytest.mark.parametrize("name", ["canFam3.2bit", "human_g1k_v37.chr17_1Mb.2bit"])
def test_real_2bit_files(data, name):
    peer = py2bit.open(str(data / "genomes" / name), True)
    expected = {name: peer.sequence(name) for name in peer.chroms()}
    assert records_of(gb.open(data / "genomes" / name)) == expected


def test_a_2bit_file_that_is_cut_anywhere_is_refused(write):
    whole = two_bit({"a": "ACgtNNAC", "b": "GGa"})
    for size in range(len(whole)):
        with pytest.raises(gb.GpuburstError, match=r"truncated|not a 2bit"):
            gb.open(write({"a.2bit": whole[:size]}))


def test_2bit_and_fasta_can_be_joined(write, tmp_path):
    folder = write({"a.fa": ">a\nAC", "b.2bit": two_bit({"b": "GT"})})
    assert records_of(gb.ingest(folder, tmp_path / "both.zarr")) == {"a": "AC", "b": "GT"}
