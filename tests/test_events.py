import re

import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpuburst as gb
from gpuburst.store import arrays, base, matches, words

ANY = "[ACGT]"
MOTIFS = [
    ("CpG", False, ["CG"]),
    ("cg", True, ["CG"]),
    ("GpC", False, ["GC"]),
    ("AA", False, ["AA"]),
    ("AAA", True, ["AAA", "TTT"]),
    ("A", True, ["A", "T"]),
    ("RNY", False, [f"[AG]{ANY}[CT]"]),
    ("AWC", True, ["A[AT]C", "G[AT]T"]),
    ("AA+AAAC+G+T", False, ["AA", "AAAC", "G", "T"]),
    ("A" + "N" * 70 + "A", False, ["A" + ANY * 70 + "A"]),
]


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(arrays, "CHUNK_BYTES", 64)
    monkeypatch.setattr(base, "CHUNK_POSITIONS", 192)
    monkeypatch.setattr(words, "WORDS_AT_ONCE", 1)
    return lambda size: monkeypatch.setattr(matches, "BLOCK_WORDS", size)


@given(
    seed=st.integers(0, 999),
    motif=st.sampled_from(MOTIFS),
    block=st.integers(1, 5),
    overlapping=st.booleans(),
    memory=st.sampled_from([0, 1 << 20]),
)
def test_motifs_match_regular_expressions(
    genome_of, small_blocks, seed, motif, block, overlapping, memory
):
    small_blocks(block)
    event, both_strands, expressions = motif
    random = np.random.default_rng(seed)
    shares = [0.6, 0.15, 0.15, 0.095, 0.005]
    records = {
        f"s{i}": "".join(random.choice(list("AcGTN"), random.integers(0, size), p=shares))
        for i, size in enumerate([400, 3, 70, 400])
    } | {"run": "A" * (200 + seed % 7)}
    expected = np.concatenate(
        [naive.matches(s, expressions, overlapping) for s in records.values()]
    )
    options = {"overlapping": overlapping, "both_strands": both_strands, "memory": memory}
    genome = genome_of(records)
    np.testing.assert_array_equal(genome.indicator(event, **options).compute(), expected)
    assert genome.find(event, **options).count == expected.sum()


def test_a_dinucleotide_is_not_a_set_and_stays_in_its_record(genome_of):
    genome = genome_of({"a": "GGCC", "b": "GCNG"})
    assert [genome.find(event).count for event in ("G+C", "CpG", "GpC")] == [7, 0, 2]


@given(
    texts=st.lists(st.text("AAB C", min_size=1, max_size=300), min_size=1, max_size=4),
    event=st.sampled_from(["a", "a+b", "a a", "A,  b", "a b a+c+a b"]),
    overlapping=st.booleans(),
    memory=st.sampled_from([0, 1 << 20]),
)
def test_words_match_regular_expressions(write, small_blocks, texts, event, overlapping, memory):
    small_blocks(2)
    texts = [text.replace(" ", "") for text in texts] + ["CBA" + "A" * 300]
    corpus = gb.open(write({f"{i}.txt": " ".join(text) for i, text in enumerate(texts)}))
    expressions = re.sub("[ ,]", "", event.upper()).split("+")
    expected = np.concatenate([naive.matches(text, expressions, overlapping) for text in texts])
    found = corpus.indicator(event, overlapping=overlapping, memory=memory)
    np.testing.assert_array_equal(found.compute(), expected)


def test_a_word_that_exists_as_typed_is_not_split(write):
    corpus = gb.open(write({"a.txt": "c++ c a+b a b c++ 1.5"}), token_pattern=r"\S+")
    assert [corpus.find(event).count for event in ("C++", "a+b", "b+a", "1.5")] == [2, 1, 2, 1]


@pytest.mark.parametrize(
    ("event", "message"),
    [("he+shee", "'shee' does not occur"), ("he+", "lacks a word"), ("!", "lacks a word")],
)
def test_words_that_cannot_be_found(write, event, message):
    with pytest.raises(gb.GpuburstError, match=message):
        gb.open(write({"a.txt": "he and she"})).find(event)


@pytest.mark.parametrize(
    ("event", "message"),
    [
        ("gc", r"G\+C .* GpC"),
        ("AT", r"A\+T .* ApT"),
        ("Cp", "IUPAC"),
        ("A C", "IUPAC"),
        ("", "IUPAC"),
    ],
)
def test_motifs_that_cannot_be_read(genome_of, event, message):
    with pytest.raises(gb.GpuburstError, match=message):
        genome_of({"a": "ACGT"}).find(event)
