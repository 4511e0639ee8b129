import csv
import dataclasses
import io
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

import gpuburst as gb
from gpuburst.output import cells, xlsx
from gpuburst.output.glance import as_lines
from gpuburst.output.saving import save_table
from gpuburst.output.tables import write_delimited

WORDS = ["nan", "null", "007", "true", "a,b", 'say"so"', "$x$", "<b>&", "今天"]
AWKWARD = st.lists(
    st.sampled_from([*'=+-@",;\t\r\n \x01<&é玉😀', "_x0041_", "_x0042", "007"]), max_size=5
).map("".join)
ROWS = st.lists(st.tuples(AWKWARD, st.floats(), st.integers(-(2**53), 2**53), st.booleans()))


def frame_of(rows):
    kinds = {"=a,b": "str", "x": float, "n": "Int64", "flag": bool}
    return pd.DataFrame(rows, columns=list(kinds)).astype(kinds)


@pytest.fixture
def result(write):
    texts = {
        f"{side}/{n}.txt": " ".join(WORDS * 5 + ["=1+1"] * n) for side in "ab" for n in range(4)
    }
    return gb.compare(write(texts), by="folder", token_pattern=r"\S+")


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(cells, "BLOCK_CELLS", 8)
    monkeypatch.setattr(cells, "BLOCKS_IN_MEMORY", 2)


@pytest.mark.parametrize("delimiter", [",", "\t"])
@given(rows=ROWS)
def test_delimited_tables_read_back_with_formulas_disarmed(small_blocks, delimiter, rows):
    write_delimited(frame_of(rows), file := io.BytesIO(), delimiter)
    text = io.StringIO(file.getvalue().decode(), newline="")
    header, *found = csv.reader(text, delimiter=delimiter)
    assert header == ["'=a,b", "x", "n", "flag"]
    for (word, x, n, flag), row in zip(rows, found, strict=True):
        assert row[0] == "'" * word.startswith(tuple("=+-@\t\r")) + word
        assert float(row[1]) == x if x == x else row[1] == ""
        assert row[2:] == [str(n), str(flag).lower()]


@given(rows=ROWS)
def test_xlsx_reads_back_with_text_as_text(small_blocks, rows):
    xlsx.write_xlsx(frame_of(rows), file := io.BytesIO())
    header, *found = openpyxl.load_workbook(file).active.rows
    assert [(cell.value, cell.data_type) for cell in header[:2]] == [("=a,b", "s"), ("x", "s")]
    for (word, x, n, flag), row in zip(rows, found, strict=True):
        assert row[0].data_type == "s"
        assert openpyxl.utils.escape.unescape(row[0].value) == word
        number = None if x != x else str(x) if np.isinf(x) else x
        assert [cell.value for cell in row[2:]] == [n, flag]
        assert (float(row[1].value) if np.isfinite(x) else row[1].value) == number


def test_a_table_past_the_limits_of_xlsx_is_refused():
    with pytest.raises(gb.GpuburstError, match="1,048,576 rows"):
        xlsx.write_xlsx(pd.DataFrame({"n": range(2**20)}), io.BytesIO())
    with pytest.raises(gb.GpuburstError, match="32,768 characters"):
        xlsx.write_xlsx(pd.DataFrame({"left": ["x" * 2**15]}), io.BytesIO())


def test_categories_and_objects_are_disarmed_too():
    frame = pd.DataFrame({"a": pd.Categorical(["=x", None]), "b": np.array(["@y", None], object)})
    write_delimited(frame, file := io.BytesIO(), ",")
    assert file.getvalue() == b"a,b\n'=x,'@y\n,\n"


def test_a_result_reads_back_from_every_format(result, tmp_path):
    words = {"keep_default_na": False, "na_values": [""], "dtype": {"word": str, "favours": str}}
    readers = {
        "parquet": pd.read_parquet,
        "XLSX": lambda path: pd.read_excel(path, engine="openpyxl", **words),
        "csv": lambda path: pd.read_csv(path, **words).replace("'=1+1", "=1+1"),
    }
    for ending, read in readers.items():
        result.save(tmp_path / f"out.{ending}")
        table = read(tmp_path / f"out.{ending}").fillna({"favours": ""})
        pd.testing.assert_frame_equal(table, result.table, check_dtype=ending == "parquet")


def test_any_table_can_be_saved(tmp_path):
    table = pd.DataFrame([[1, -2, [3]]], pd.Index(["=x"], name="word"), [7, 7, "list"])
    save_table(table, tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text() == "word,7,7,list\n'=x,1,-2,[3]\n"


def test_an_input_is_never_overwritten(write):
    folder = write(
        {f"{n}.txt": "a b " * 9 for n in "wxyz"} | {"m.csv": "file,g\nw,1\nx,1\ny,2\nz,2"}
    )
    with pytest.raises(gb.GpuburstError, match="is an input"):
        gb.compare(folder, metadata=folder / "m.csv", by="g").save(folder / "m.csv", force=True)


def test_a_failed_write_leaves_the_old_file(result, write):
    folder = write({"out.parquet": "old"})
    broken = dataclasses.replace(result, table=result.table.assign(word=object()))
    with pytest.raises(ValueError, match="word"):
        broken.save(folder / "out.parquet")
    assert [path.read_text() for path in folder.iterdir()] == ["old"]


@given(words=st.lists(st.text("ab玉\x1b\n", max_size=90), min_size=1), room=st.integers(40, 120))
def test_a_terminal_table_fits_and_cuts_no_number(words, room):
    numbers = {f"threshold_number{n}": 1_234_567 for n in range(6)}
    lines, columns = as_lines(pd.DataFrame({"word": words} | numbers), room)
    assert max(map(cell_len, lines)) <= room
    assert not re.search("[\x1b\n]", "".join(lines))
    assert columns >= 3
    assert {line.count("1,234,567") for line in lines[-len(words) :]} == {columns - 1}


def test_a_concordance_is_cut_far_from_its_word():
    line = {"left": "far " * 20 + "near", "word": "X", "right": "near" + " far" * 20}
    assert re.fullmatch("….* near  X +near .*…", as_lines(pd.DataFrame([line]), 60)[0][1])
