import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpuburst as gb

FILES = {
    "old/a.txt": "“Her hat,” said İsmet—\n   and HER\u00adS, cafe\u0301… I’m her.",
    "old/b.txt": "nothing here",
    "new/c.txt": "her hat",
}


def test_counts_by_text(write):
    table = gb.show(write(FILES), word="Her", by="folder").table
    assert table.values.tolist() == [
        ["new/c", "new", 1, 2, 500_000],
        ["old/a", "old", 2, 9, pytest.approx(2e6 / 9)],
        ["old/b", "old", 0, 2, 0],
    ]


def test_contexts_keep_their_case_and_punctuation(write):
    table = gb.show(write(FILES), word="her", context=3, where="folder=old").table
    assert table[["position", "left", "word", "right"]].values.tolist() == [
        [0, "", "Her", "hat,” said İsmet"],
        [8, "HER\u00adS, café… I’m", "her", ""],
    ]


def test_a_phrase_stays_within_its_text(write):
    assert gb.show(write(FILES), word="her hat", context=0).table["word"].tolist() == [
        "her hat",
        "Her hat",
    ]
    with pytest.raises(gb.GpuburstError, match="do not hold"):
        gb.show(write(FILES), word="her nothing")


@given(st.text(" \n.,'-’aAbÉe\u0301İ\u00ad—", max_size=80))
def test_contexts_hold_the_neighbouring_tokens(write, text):
    text = f"{text} Word {text}"
    tokens = naive.tokens(text)
    row = gb.show(write({"a.txt": text}), word="word", context=2).table.iloc[0]
    assert row["word"] == "Word"
    assert naive.tokens(row["left"]) == tokens[max(row["position"] - 2, 0) : row["position"]]
    assert naive.tokens(row["right"]) == tokens[row["position"] + 1 :][:2]


def test_a_matrix_has_counts_but_no_contexts():
    options = {"word": "b", "vocabulary": ["a", "b"]}
    assert gb.show(np.array([[1, 1], [1, 3]]), **options).table["count"].tolist() == [3, 1]
    with pytest.raises(gb.GpuburstError, match="--context needs"):
        gb.show(np.array([[1, 1], [1, 3]]), context=2, **options)


@pytest.mark.parametrize("options", [{}, {"segment": 700}])
def test_contexts_in_a_long_text_are_as_written(write, options):
    text = "".join(f"Café—No.{i} " + "“Mr. Ké’s,”\n" * (i % 90 == 7) for i in range(1500))
    result = gb.show(write({"a.txt": text}), word="Mr. Ké’s", context=2, **options)
    expected = [[f"No.{i} “", "Mr. Ké’s", ",” Café—No"] for i in range(7, 1500, 90)]
    assert result.table[["left", "word", "right"]].values.tolist() == expected


def test_a_query_is_tokenised_as_the_texts_were(write):
    folder = write({"a.txt": "寶玉 said Mr. Wu, 玉"})
    assert gb.show(folder, word="寶玉").table["count"].tolist() == [1]
    assert "'Mr.' is read as 'mr'." in gb.show(folder, word="Mr.").summary
    assert gb.burstiness(folder, word="Mr. Wu", ngram=2).table["word"].tolist() == ["mr wu"]
