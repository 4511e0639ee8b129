"""Tables of texts, count matrices and word lists."""

import csv
import datetime
import gzip
import io
import json

import naive
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reading import counts_of, texts_of

import gpuburst as gb
from gpuburst.readers import files

ROWS = [
    ["id", "sex", "text"],
    ["007", "F", 'She said, "no"; twice.\nThen\tleft'],
    ["7", "NA", "nan null café"],
    ["8", "M", ""],
]
TOKENS = [["she", "said", "no", "twice", "then", "left"], ["nan", "null", "café"], []]


def delimited(rows, delimiter=",", **options):
    csv.writer(stream := io.StringIO(), delimiter=delimiter, **options).writerows(rows)
    return stream.getvalue()


def xlsx(*sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


RECORDS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]
FORMS = {
    "a.csv": delimited(ROWS),
    "semicolons.csv": delimited(ROWS, ";").encode("cp1252"),
    "titled.csv": "\ufeffMy texts,,\n,,\n" + delimited(ROWS) + ",,\n\n",
    "quoted.csv": "sep=,\n" + delimited(ROWS, quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "a.tsv": delimited(ROWS, "\t").encode("utf-16"),
    "tabs.txt": delimited(ROWS, "\t"),
    "a.csv.gz": gzip.compress(delimited(ROWS).encode()),
    "a.jsonl": "\n\n".join(map(json.dumps, RECORDS)),
    "lines.txt": "\n".join(map(json.dumps, RECORDS)),
    "a.json": json.dumps(RECORDS, indent=2),
    "a.parquet": pd.DataFrame(RECORDS).to_parquet(),
    "a.xlsx": xlsx([["My texts"], [], *ROWS], [["notes"]]),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_of_a_table_gives_the_same_texts(write, name):
    corpus = gb.open(write({name: FORMS[name]}))
    assert texts_of(corpus) == {f"{name}#{x[0]}": y for x, y in zip(ROWS[1:], TOKENS, strict=True)}
    assert corpus.metadata.to_dict("list") == {"id": ["007", "7", "8"], "sex": ["F", "NA", "M"]}


@given(
    st.lists(st.text('ab ,;|"\n\t', max_size=12).map("x{}".format), min_size=1, max_size=8),
    st.sampled_from(",;\t"),
    st.sampled_from([40, 1 << 20]),
)
def test_whatever_a_csv_writer_writes_is_read(write, monkeypatch, texts, delimiter, piece_bytes):
    monkeypatch.setattr(files, "PIECE_BYTES", piece_bytes)
    rows = [["id", "text", "year"], *([f"t{i}", text, 1900] for i, text in enumerate(texts))]
    corpus = gb.open(write({"a.csv": delimited(rows, delimiter)}))
    assert list(texts_of(corpus).values()) == list(map(naive.tokens, texts))


def test_a_lone_quote_swallows_no_row(write, monkeypatch):
    content = 'text\tsex\n"Open it\tF\nplain\tM\nshut it"\tF\n"Yes," she said\tM\n'
    expected = [["open", "it"], ["plain"], ["shut", "it"], ["yes", "she", "said"]]
    assert list(texts_of(gb.open(write({"a.tsv": content}))).values()) == expected
    with pytest.raises(gb.GpuburstError, match=r"line 3.*quote"):
        gb.open(write({"a.csv": 'sex,text\nF,"Open it\nM,plain\n'}))
    monkeypatch.setattr(files, "PIECE_BYTES", 20)
    with pytest.raises(gb.GpuburstError, match=r"line 11.*quote"):
        gb.open(write({"a.csv": "sex,text\n" + "F,so it is\n" * 9 + 'M,"Open" it\n'}))
    with pytest.raises(gb.GpuburstError, match=r"row 2 .*more cells"):
        gb.open(write({"a.csv": "sex,text\nF,one two\nM,yes, but\nF,three four\nF,five six"}))


def test_the_column_of_texts(write):
    folder = write({"a.csv": "title,year,story\nA tale,1,It was late\nThe end,2,So it goes\n"})
    with pytest.raises(gb.GpuburstError, match="--column one of title, story"):
        gb.open(folder)
    assert texts_of(gb.open(folder, column="Story"))["a.csv#2"] == ["so", "it", "goes"]
    assert gb.open(folder, column="year").kind == "series"
    with pytest.raises(gb.GpuburstError, match="no column 'x'"):
        gb.open(folder, column="x")
    bare = gb.open(write({"a.tsv": "ham\tSee you\nspam\tWin now\nham\tOn my way\n"}))
    assert bare.metadata["1"].tolist() == ["ham", "spam", "ham"]
    assert gb.open(write({"a.csv": "text\nyes, sir\nno, sir\n"})).length == 4


def test_json_as_services_write_it(write):
    lines = [
        '{"id": 12345678901234567890, "text": "cut \\ud83d", "user": {"age": 1.50, "ok": true}}',
        '{"id": 2, "text": ["a", "list"], "user": null, "tags": ["x", "y"]}',
        '{"id": 3}',
    ]
    corpus = gb.open(write({"a.jsonl": "\n".join(lines)}))
    assert list(texts_of(corpus).values()) == [["cut"], ["a", "list"], []]
    assert corpus.metadata.iloc[0].tolist() == ["12345678901234567890", "1.50", "true", ""]
    with pytest.raises(gb.GpuburstError, match="line 4: this is not JSON"):
        gb.open(write({"a.jsonl": "\n".join([*lines, '{"id": 4, "te'])}))


def test_tables_of_a_folder_are_one_corpus_and_take_more_metadata(write):
    folder = write(
        {"a.csv": "id,text\nx,one two\ny,three four", "b.jsonl": '{"id":"z","text":"five six"}'}
    )
    table = pd.DataFrame({"name": ["z", "x", "y"], "sex": ["M", "F", "F"]})
    corpus = gb.open(gb.open(folder), metadata=table)
    assert corpus.metadata[["sex", "file"]].values.tolist() == [["F", "a"], ["F", "a"], ["M", "b"]]


@pytest.mark.parametrize("name", ["m.xlsx", "m.parquet", "m.jsonl"])
def test_metadata_in_other_formats(write, name):
    rows = [["file", "year", "day"], [7, 1891, datetime.date(2001, 2, 3)], ["007", 1900, None]]
    frame = pd.DataFrame({"file": ["7", "007"], "year": [1891, 1900], "day": ["2001-02-03", None]})
    content = {
        "m.xlsx": xlsx([["About"]], [["Title"], [], *rows]),
        "m.parquet": frame.to_parquet(),
        "m.jsonl": frame.to_json(orient="records", lines=True),
    }
    folder = write({"007.txt": "a", "7.txt": "b", name: content[name]})
    found = gb.open(folder, metadata=folder / name).metadata.values.tolist()
    assert found == [["007", "1900", ""], ["7", "1891", "2001-02-03"]]


def test_a_merged_cell_stands_in_each_of_its_rows(write):
    book = openpyxl.load_workbook(
        io.BytesIO(xlsx([[], [None, "file", "sex"], [None, "a", "F"], [None, "b"]]))
    )
    book.active.merge_cells("C3:C4")
    book.save((folder := write({"a.txt": "x", "b.txt": "y"})) / "m.xlsx")
    assert gb.open(folder, metadata=folder / "m.xlsx").metadata["sex"].tolist() == ["F", "F"]


COUNTS = {"t1": {"the": 1200, "nan": 1}, "t2": {"the": 3, "007": 2}}


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("text,the,nan,007\nt1,1200,1,0\nt2,3,0,2", {}),
        ('doc_id;sex;The;the;nan;007\nt1;F;"1,000";200;1.0;\nt2;M;0;3;;2', {}),
        ("file,the,nan,007,Total\nt1,1200,1,0,1201\nt2,3,0,2,5\nTotal,1203,1,2,1206", {}),
        (",the,nan,007\nt1,1.2e+03,1,0\nt2,3,0,2", {"format": "matrix"}),
        ('"the"\t"nan"\t"007"\n"t1"\t1200\t1\t0\n"t2"\t3\t0\t2', {"format": "matrix"}),
        ("the,nan,007,text,\n1200,1,0,t1,\n3,0,2,t2,\n```", {}),
        ("text,the,nan,007\nt1,1200,1,NA\nt2,3,NA,2", {}),
        ('"text","Year","the","nan","007"\n"t1",1811,1200,1,0\n\n,,\n"t2",2001,3,0,2,,', {}),
        ("document,term,n\nt1,the,1200\nt1,nan,1\nt2,the,3\nt2,007,2\nTotal,,1206", {}),
        ("word,t1,t2\nthe,1200,3\nnan,1,0\n007,0,2", {}),
        (",t1,t2\nthe,1200,3\nnan,1,0\n007,0,2", {"format": "wordlist"}),
        ("document,term,n\nt1,the,1200\nt1,nan,1\nt2,the,3\nt2,007,2", {}),
    ],
)
def test_every_layout_of_counts(write, content, options):
    corpus = gb.open(write({"a.csv": content}), **options)
    assert counts_of(corpus) == {f"a.csv#{name}": counts for name, counts in COUNTS.items()}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,the,cat\nt1,0.25,1\nt2,1,1", "'the' holds '0.25', but counts are needed"),
        ("text,the,cat\nt1,1.000,1\nt2,1,1", "counts are needed"),
        ("word,t1,t2\nthe,-1,1\ncat,1,1", "counts are needed"),
        ("text,the,cat\nt1,1,1\nt1,1,1\nt2,1,1", "two rows for the text 't1'"),
        (",the,cat\nt1,1,1\nt2,1,1", "--format matrix if each row is a text"),
    ],
)
def test_what_is_no_table_of_counts(write, content, message):
    with pytest.raises(gb.GpuburstError, match=message):
        gb.open(write({"a.csv": content}))


@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
def test_a_rare_word_and_the_word_year_are_no_metadata(write, name):
    content = "text,year,rare\nt1,2,NA\nt2,1,NA\nt3,1900,4\n"
    frame = pd.read_csv(io.StringIO(content))
    corpus = gb.open(write({name: content if name == "a.csv" else frame.to_parquet()}))
    assert list(counts_of(corpus).values()) == [{"year": 2}, {"year": 1}, {"year": 1900, "rare": 4}]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("   60 the\n   30 cat\n   10 dog\n", "put a tab"),
        ("the 60\ncat 30\ndog 10\n", "put a tab"),
        (r"{\rtf1\ansi Some words}", "save it as plain text"),
        ("één café\nnaïve, ".encode() + b"caf\xe9", "UTF-8, but for a character on line 2"),
        ("één café, né".encode()[:-1], "line 1 that is cut"),
    ],
)
def test_what_is_no_plain_text(write, content, message):
    with pytest.raises(gb.GpuburstError, match=message):
        gb.open(write({"a.txt": content}))


def test_a_count_with_no_word_is_named(write):
    corpus = gb.open(write({"a.csv": "word,count\nthe,10\n,5\ncat,1\n"}))
    assert corpus.length == 16
    assert "Counts with no word, kept under an empty one, in (1): a.csv." in corpus.notes


def test_fields_above_a_text_make_no_table(write):
    assert gb.open(write({"a.txt": "name\tAnn\nsex\tF\n\nIt was late.\nShe left.\n"})).length == 9


def test_one_column_with_decimal_commas_is_not_two(write):
    series = gb.open(write({"a.csv": "level\n1,5\n2,25\n-3\n4,5\n"}), column="level")
    assert series.read(0, series.length).tolist() == [1.5, 2.25, -3, 4.5]


def test_a_matrix_gives_the_results_of_its_texts_but_has_no_positions(write):
    rows = [[f"t{i}", "FM"[i % 2], 9 + 5 * (i % 2) + i, 20 - i] for i in range(8)]
    matrix = gb.open(write({"a.csv": delimited([["text", "sex", "she", "ran"], *rows])}))
    tokens = [["she"] * row[2] + ["ran"] * row[3] for row in rows]
    expected = gb.compare(tokens, by=[row[1] for row in rows], test="welch").table
    pd.testing.assert_frame_equal(gb.compare(matrix, by="sex", test="welch").table, expected)
    for request in (
        lambda: gb.compare(matrix, by="sex", test="iat"),
        lambda: gb.scan(matrix, event="she", window=5),
        lambda: gb.windows(matrix, statistic="ttr", max_window=5, k=1),
        lambda: gb.open(matrix, segment=5),
    ):
        with pytest.raises(gb.GpuburstError, match="holds none"):
            request()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "Word,Freq\nthe,60\ncat,30\ndog,10"),
        ("a.txt", "the\t60\ncat\t30\ndog\t10"),
        ("a.txt", "Type\tPOS\tRank\tFreq\nthe\t\t1\t60\ncat\t\t2\t30\ndog\t\t3\t10"),
        ("a.txt", "60\tthe\n30\tcat\n10\tdog"),
        (
            "a.tsv",
            "Type\tRank\tFreq\tRange\tNormFreq\nthe\t1\t60\t3\t0.6\ncat\t2\t30\t1\t0.3\ndog\t3\t10\t1\t0.1",
        ),
    ],
)
def test_word_lists_serve_token_tests_only(write, name, content):
    a, b = gb.open(write({name: content})), write({"b.csv": "word,count\nthe,50\ncat,50"})
    assert counts_of(a) == {"a": {"the": 60, "cat": 30, "dog": 10}}
    table = gb.compare(a, b, test="llr").table.set_index("word")
    assert table.loc["cat", ["count_a", "count_b"]].tolist() == [30, 50]
    with pytest.raises(gb.GpuburstError, match=r"1 text|totals"):
        gb.compare(a, b)


@pytest.mark.parametrize(
    "content",
    [
        "time,value\n2020-01-01 10:00,1\n2020-01-01 10:05,2",
        "site,value\nNorth bridge,1\nNorth bridge,2\nNorth bridge,4",
        "type,value\nx,1\nx,2\nx,3",
        ",value\n0,1\n1,2",
        "1\n2\n3",
    ],
)
def test_a_series_is_not_taken_for_words(write, content):
    column = "value" if content[0] == "," else None
    assert gb.open(write({"a.csv": content}), column=column).kind == "series"


def test_a_value_that_could_be_a_heading_is_none(write):
    content = "kind,story\nnews,It was late\nreview,So it goes\npost,The very end\n"
    assert gb.open(write({"a.csv": content})).metadata["kind"].tolist() == [
        "news",
        "review",
        "post",
    ]
