import unicodedata

import pandas as pd
import pytest

import gpuburst as gb

TEXTS = {f"{name}.txt": "the cat " * (3 + i) for i, name in enumerate(["007", "7", "c", "d", "é"])}
ROWS = [["file", "sex", "year"], ["007", "F", "1601"], ["7", "M", "1639"], ["c", "F", "1640"]]
ROWS += [["d", "M", "1681"], ["é", "M", "1700"]]


def table(delimiter=",", rows=ROWS):
    return "".join(delimiter.join(row) + "\n" for row in rows)


@pytest.fixture
def opened(write):
    def open_with(content, texts=TEXTS, **options):
        folder = write(texts | {"table.txt": content})
        return gb.open(folder, metadata=folder / "table.txt", **options)

    return open_with


@pytest.mark.parametrize(
    "content",
    [
        table("\t"),
        table("  "),
        table(" ; ").encode("utf-8-sig"),
        table().encode("utf-16"),
        table().encode("cp1252"),
        table().replace("\n", "\r\n,,\r\n"),
        table().replace("\n", "\r"),
        "My corpus\nmade by me, today\n\n" + table(),
        "sep=;\n" + table(";").replace("sex", "SEX"),
        unicodedata.normalize("NFD", table()),
        table(rows=[[f'"{cell}"' for cell in row[::-1]] for row in ROWS]),
        table(rows=[ROWS[0], ["gone", "F", "1"], *ROWS[:0:-1]]),
        table(rows=[ROWS[0]] + [[f"C:\\texts\\{row[0]}.txt", *row[1:]] for row in ROWS[1:]]),
    ],
)
def test_a_table_as_people_save_it(opened, content):
    result = gb.compare(opened(content), by="sex")
    assert result.settings["groups"] == ["F", "M"]
    assert result.settings["tokens"] == [16, 34]


@pytest.mark.parametrize(
    "content",
    [
        '"","file","sex"\n1,3,M\n2,4,M\n3,1,F\n4,2,F\n',
        "no,file,sex\n1,3.txt,M\n2,4.txt,M\n3,1.txt,F\n4,9.txt,F\n5,2.txt,F",
        "id,filename,sex\n1,3,M\n2,4,M\n3,1,F\n4,2,F\n",
        "file,sex,\nzz,F,lost\n1,F,\n2,F,\n3,M,\n4,M,",
    ],
)
def test_row_numbers_are_never_taken_for_file_names(opened, content):
    texts = {f"{number}.txt": "a" for number in range(1, 5)}
    assert "".join(opened(content, texts).metadata["sex"]) == "FFMM"
    with pytest.raises(gb.GpuburstError, match="in different ways"):
        opened(",essay,sex\n1,3,M\n2,4,M\n3,1,F\n4,2,F\n", texts)
    frame = pd.DataFrame({"id": [1, 2, 3, 4], "sex": list("FFMM")}).set_index("id")
    assert "".join(gb.open(opened(content, texts), metadata=frame).metadata["sex"]) == "FFMM"


def test_a_row_for_another_folder_is_not_taken(opened):
    corpus = opened(
        "file,sex\nx/2020/b.txt,F\n2019/a.txt,M",
        {"2020/a.txt": "a", "2020/b.txt": "a", "2021/c.txt": "a"},
    )
    assert corpus.metadata["sex"].tolist() == ["", "F", ""]


def test_a_decomposed_file_name_matches(opened):
    texts = {unicodedata.normalize("NFD", name): text for name, text in TEXTS.items()}
    assert opened(table(), texts).metadata["year"].tolist()[-1] == "1700"


def test_a_table_with_no_header(opened):
    with pytest.raises(gb.GpuburstError, match="--metadata-columns"):
        opened(table(" ", ROWS[1:]))
    corpus = opened(table(" ", ROWS[1:]), metadata_columns="file,sex,year")
    assert "".join(corpus.metadata["sex"]) == "FMFMM"


def test_a_data_frame_replaces_the_stored_table(opened):
    corpus = opened(table())
    frame = pd.DataFrame({"age": [1, 1, 2, 2, None]}, index=list(TEXTS))
    assert gb.compare(corpus, metadata=frame, by="age").settings["groups"] == ["1", "2"]
    assert "sex" in corpus.metadata


def test_folders_are_a_column(write):
    folder = write({f"{side}/{n}.txt": "a b c" for side in ("new", "old") for n in range(3)})
    assert gb.compare(folder, by="folder").settings["groups"] == ["new", "old"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (table() + "c.txt,M,1\n", "two rows for 'c.txt'"),
        (table().replace("c,F", "c,Smith, J,F"), "more cells"),
        ("id,sex\nx,F\ny,M\n", "No column"),
        ("", "No column"),
        ("one,two\n7,c\nc,7\n", "in different ways"),
        (table(" ").replace("c F", "c"), "fewer cells"),
        (table("\t").replace("007\tF", '007\t"F').replace("c\tF", 'c\t"F"'), "quote that runs on"),
    ],
)
def test_an_ambiguous_table_is_refused(opened, content, message):
    with pytest.raises(gb.GpuburstError, match=message):
        opened(content)


def test_what_is_left_out_or_merged_is_named(opened):
    texts = TEXTS | {"norow.txt": "a", "blank.txt": "a", "void.txt": ""}
    content = table().replace("c,F", "c,f ") + "nofile,F,1\nblank,,1\nvoid,F,1\n"
    result = gb.compare(opened(content, texts), by="sex")
    assert result.settings["tokens"] == [16, 34]
    assert {
        "Metadata rows with no file (1): nofile.",
        "Files with no metadata row (1): norow.txt.",
        "Left out with no sex (2): blank, norow.",
        "Left out as empty (1): void.",
        "Spellings of sex that were merged (1): 'F' = 'f'.",
    } <= set(result.summary)


@pytest.mark.parametrize(
    ("groups", "tokens"),
    [
        (["1600..1639", "1640..1681"], [14, 22]),
        (["1601,1700", [1639, 1640]], [20, 18]),
        ("1681..", [26, 24]),
    ],
)
def test_lists_ranges_and_the_rest(opened, groups, tokens):
    assert gb.compare(opened(table()), by="year", groups=groups).settings["tokens"] == tokens


def test_a_value_as_typed_wins_over_a_list(opened):
    rows = [[name, value] for name, value in zip(TEXTS, ["a,b", "a,b", "a", "b", "b"], strict=True)]
    corpus = opened(table("\t", [["file", "kind"], *rows]))
    assert gb.compare(corpus, by="kind", groups="a,b").settings["tokens"] == [14, 36]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "year"}, "1601, 1639, 1640, 1681, 1700. Choose with --groups"),
        ({"by": "age"}, "no metadata column 'age'. The columns are file, sex, year"),
        ({"by": "sex", "groups": ["F", "X"]}, "No text has sex 'X'"),
        ({"by": "year", "groups": ["..1640", "1640.."]}, "Both groups hold year 1640"),
        ({"by": "year", "groups": "1700"}, "1700 has 1 text"),
        ({}, "--by"),
    ],
)
def test_groups_that_cannot_be_compared(opened, options, message):
    with pytest.raises(gb.GpuburstError, match=message):
        gb.compare(opened(table()), **options)
