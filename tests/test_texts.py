"""Choosing, reshaping and supplying texts."""

from collections import Counter
from itertools import chain

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reading import counts_of, texts_of
from scipy import sparse

import gpuburst as gb

WORDS = ["cat", "dog", "nan", "the"]
TEXTS = [[WORDS[n % 4] for n in np.random.default_rng(i).zipf(1.5, 30 + i)] for i in range(8)]
TABLE = pd.DataFrame(
    {
        "sex": list("FFFFMMMM"),
        "author": ["A", "A", "B", None, "C", "D", "D", ""],
        "year": range(1840, 1848),
    }
)
MATRIX = np.array([[text.count(word) for word in WORDS] for text in TEXTS])


def table_of(*sources, **options):
    return gb.compare(*sources, resamples=200, min_count=1, **options).table.sort_values(
        "word", ignore_index=True
    )


@pytest.fixture
def folder(write):
    return write({f"{'FM'[i // 4]}/t{i}.txt": " ".join(text) for i, text in enumerate(TEXTS)})


def test_every_way_to_give_the_texts_gives_one_table(folder, tmp_path):
    expected, labels = table_of(folder, by="folder"), TABLE["sex"]
    stored = gb.ingest(folder / "M", tmp_path / "M.zarr")
    for found in [
        table_of(folder / "F", stored),
        table_of(TEXTS, by=labels),
        table_of(dict(enumerate(TEXTS)), by="sex", metadata=TABLE),
        table_of(pd.Series(TEXTS), by=list(labels)),
        table_of(MATRIX, by=labels, vocabulary=WORDS),
        table_of(MATRIX.tolist(), by=labels, vocabulary=WORDS),
        table_of(pd.DataFrame(MATRIX.astype(float), columns=WORDS), by=labels),
        table_of(
            sparse.csr_matrix(MATRIX[:, ::-1]),
            by=labels,
            vocabulary=dict(zip(WORDS, [3, 2, 1, 0], strict=True)),
        ),
    ]:
        pd.testing.assert_frame_equal(found, expected)


def test_the_first_input_is_group_a(folder):
    result = gb.compare(folder / "M", folder / "F", test="iat")
    assert result.settings["groups"] == ["M", "F"]
    assert result.table["count_a"].sum() == MATRIX[4:].sum()


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("year=1842..1846", [2, 3, 4, 5, 6]),
        (["author!=a", "year < 1847"], [2, 3, 4, 5, 6]),
        ("author=A,D", [0, 1, 5, 6]),
        ("year>=1841", range(1, 8)),
    ],
)
@pytest.mark.parametrize("test", ["permutation", "iat"])
def test_where(where, kept, test):
    expected = table_of([TEXTS[i] for i in kept], by=TABLE["sex"][kept], test=test)
    pd.testing.assert_frame_equal(
        table_of(TEXTS, metadata=TABLE, by="sex", where=where, test=test), expected
    )


def test_a_unit_takes_the_place_of_its_texts():
    units = [TEXTS[0] + TEXTS[1], TEXTS[2], TEXTS[4], TEXTS[5] + TEXTS[6], TEXTS[3], TEXTS[7]]
    options = {"test": ["permutation", "wilcoxon"]}
    found = table_of(TEXTS, metadata=TABLE, by="sex", unit="author", **options)
    pd.testing.assert_frame_equal(found, table_of(units, by=list("FFMMFM"), **options))
    summary = gb.compare(TEXTS, metadata=TABLE, by="sex", unit="author").summary
    assert "Units of their own, with no author (2): 3, 7." in summary


@given(
    st.lists(st.lists(st.sampled_from("abc"), max_size=9), min_size=1, max_size=5),
    st.integers(2, 4),
)
def test_ngrams_never_cross_the_end_of_a_text(texts, n):
    texts = [list("abcab"), *texts]
    expected = Counter(
        " ".join(text[i : i + n]) for text in texts for i in range(len(text) - n + 1)
    )
    table = gb.burstiness(texts, ngram=n, min_count=1).table
    assert dict(zip(table["word"], table["count"], strict=True)) == expected


def test_segments_lose_no_token():
    table = gb.show([list("x" * 24), list("x" * 25), list("xxx")], word="x", segment=10).table
    assert table.set_index("text")["length"].to_dict() == {
        "0:1": 10,
        "0:2": 14,
        "1:1": 10,
        "1:2": 10,
        "1:3": 5,
        "2:1": 3,
    }


def test_named_words_are_tested_whatever_their_count(folder):
    table = gb.compare(
        folder, by="folder", word=["The  CAT", "dog dog"], ngram=2, min_count=999
    ).table
    assert set(table["word"]) == {"the cat", "dog dog"}


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (MATRIX, {"test": "iat"}, "iat test needs the words' positions"),
        (MATRIX, {"ngram": 2}, "--ngram needs"),
        (MATRIX / 7, {}, "not tf-idf"),
        (-MATRIX, {}, "at least 0"),
        (MATRIX.T, {"vocabulary": WORDS}, "Texts are rows"),
        (MATRIX, {"vocabulary": list("abca")}, "'a' twice"),
        (MATRIX, {"lengths": [1] * 8}, "none below a count"),
        (TEXTS, {"by": list("FM")}, "one value for each of the 8"),
        (TEXTS, {"by": list("FMMMMMMM")}, "F has 1 text.*--segment"),
        (TEXTS, {"word": "cow"}, "do not hold 'cow'"),
        (TEXTS, {"word": "the cat"}, "--ngram"),
        (TEXTS, {"where": "year"}, "not a condition"),
        (TEXTS, {"where": "year>1900"}, "No text meets"),
        (TEXTS, {"test": "t"}, "Choose from permutation"),
        (TEXTS, {"test": "welch", "correction": "max-t"}, "use holm"),
        (TEXTS, {"keep_case": True}, "does not apply"),
        ([*TEXTS[:7], "a cat"], {}, "list of tokens"),
    ],
)
def test_what_cannot_be_answered(source, options, message):
    with pytest.raises(gb.GpuburstError, match=message):
        gb.compare(
            source, **{"metadata": TABLE if len(source) == 8 else None, "by": "sex"} | options
        )


def test_a_file_in_both_inputs_is_named(folder, tmp_path):
    for other in (folder / "F/t2.txt", gb.ingest(folder / "F/t2.txt", tmp_path / "s.zarr")):
        with pytest.raises(gb.GpuburstError, match=r"Both inputs hold t2\."):
            gb.compare(folder, other)


def test_a_store_of_chosen_texts_is_that_of_their_files(folder, tmp_path):
    part, expected = gb.ingest(folder, tmp_path / "m.zarr", where="folder=M"), gb.open(folder / "M")
    assert list(texts_of(part).values()) == list(texts_of(expected).values()) == TEXTS[4:]
    assert list(counts_of(part).values()) == list(counts_of(expected).values())
    contexts = [gb.show(x, word=WORDS[1], context=2).table["left"] for x in (part, expected)]
    assert contexts[0].tolist() == contexts[1].tolist()
    options = {"event": WORDS[1], "max_window": 9, "k": 2}
    found = gb.windows(folder, where="folder=M", **options).table["loss"]
    assert found.tolist() == gb.windows(expected, **options).table["loss"].tolist()


def test_a_store_of_segments_gives_the_results_of_cutting_later(folder):
    part = gb.open(folder, segment=10, where="folder=F,M")
    assert [token for text in texts_of(part).values() for token in text] == list(chain(*TEXTS))
    expected = gb.compare(folder, by="folder", segment=10, test="welch").table
    pd.testing.assert_frame_equal(gb.compare(part, by="folder", test="welch").table, expected)
    table = pd.DataFrame({"file": [f"t{i}" for i in range(8)], "n": range(8)})
    assert gb.open(part, metadata=table).metadata.loc["F/t1:3", "n"] == "1"


def test_labels_follow_the_names_of_texts_that_have_any():
    frame = pd.DataFrame(MATRIX, list("abcdefgh"), WORDS).astype("Int64")
    table, order = TABLE.set_axis(frame.index), [7, 0, 5, 1, 4, 2, 3, 6]
    expected = table_of(TEXTS, by=TABLE["sex"])
    for found in (
        table_of(frame, by=table["sex"].iloc[order]),
        table_of(frame, by="sex", metadata=table.iloc[order]),
    ):
        pd.testing.assert_frame_equal(found, expected)
    shuffled = table_of(MATRIX[order], vocabulary=WORDS, by=TABLE["sex"].iloc[order])
    assert shuffled["count_a"].tolist() == expected["count_a"].tolist()
    with pytest.raises(gb.GpuburstError, match="unlike sex"):
        gb.compare(frame.assign(sex=table["sex"]), by="sex")
    with pytest.raises(gb.GpuburstError, match="list of tokens"):
        gb.compare(["It was late. " * 99, "So it goes"], by=["a", "b"])


def test_a_verb_with_no_groups_refuses_by(write):
    with pytest.raises(gb.GpuburstError, match="no option 'by'"):
        gb.burstiness(write({"a.txt": "a b a"}), by="folder")
