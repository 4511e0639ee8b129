"""Numeric series, from files as people save them."""

import gzip

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import zarr

import gpuburst as gb
from gpuburst.readers import files, series

VALUES = [1.5, -2.25, np.nan, 4000.0, 5.0]
ROWS = "a,1.5\nb,-2.25\nc,\nd,4e3\ne,5\n"
DATED = "".join(f"2020-01-0{i + 1}{row[1:]}\n" for i, row in enumerate(ROWS.split()))
TABLES = {
    "clean": f"day,value\n{ROWS}",
    "no header": DATED,
    "one column": "value\n1.5\n-2.25\n\n4000\n5\n\n\n",
    "words for a gap": "value\n1.5\n−2.25\n#N/A\n+4000\n5",
    "Windows": f"day,value\n{ROWS}".replace("\n", "\r\n").encode("utf-16"),
    "tabs and a BOM": "\ufeff" + f"day,value\n{ROWS}".replace(",", "\t"),
    "decimal commas": f"day,value\n{ROWS}".replace(",", ";").replace(".", ","),
    "one column of decimal commas": "value\n1,5\n-2,25\n\n4000\n5\n",
    "title": f"Readings of 2020,\n\nday,value\n{ROWS}",
    "total": f"day,value\n{ROWS}\nTotal,4004.25\n,\n",
    "summary rows": f"day,value\n{ROWS}Mean,1001\nMaximum,4000\n\nSum:,4004.25\n",
    "units": f"day,value\n,°C\n{ROWS}",
    "units as long as the header": f"day,value\n[d],[1/s]\n{ROWS}",
    "no unit for the values": f"day,value\nUTC,-\n{DATED}",
    "a dash for the unit": f"day,value\n,-\n{DATED}",
    "a long way down": "\n" * 3000 + "1.5\n-2.25\nNA\n4000\n5",
    "a logger's four rows": f"TOA5,Station 7,CR1000\nday,value\nTS,mV\n,Avg\n{DATED}",
    "a year as heading": f"day,2020\n{DATED}",
    "a separator after the data": "day,value\n" + ROWS.replace("\n", ",\n"),
    "blank lines": f"day,value\n{ROWS}".replace("b,", "  \n\nb,"),
    "quotes": 'day,value\n"a,\nz"," 1.5 "\n' + ROWS[6:],
}


def values_of(source, **options):
    store = gb.open(source, **options)
    return store.read(0, store.length)


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_tables_read_alike(write, table):
    np.testing.assert_array_equal(values_of(write({"t.csv": table}) / "t.csv"), VALUES)


@pytest.mark.parametrize(
    ("table", "column", "values", "remark"),
    [
        ("day,x\nUTC,°C\n2020-01-01,1\n2020-01-02,2\n", "x", [1, 2], "header (1): UTC °C"),
        ("day,x\nUTC,°C\n2020-01-01,1\n2020-01-02,2\n", None, [1, 2], "numbers (1): x"),
        ("t,x\ns,\n0,1\n1,2\n", "x", [1, 2], "header (1): s"),
        (",x\n2020-01-01,\n2020-01-02,2\n", None, [np.nan, 2], "numbers (1): x"),
        ("x,y\nNA,NA\n1,2\n", "y", [np.nan, 2], ""),
        ("day,x\nMon,NA\nTue,2\n", None, [np.nan, 2], ""),
        ("day,x\nstart,1\n2020-01-02,2\n2020-01-03,3\n", None, [1, 2, 3], ""),
        ("2020-01-01,NA\n2020-01-02,2\n", None, [np.nan, 2], "no header"),
        ("0\n101\n102\n", None, [0, 101, 102], "no header (1): t.csv, from 0"),
        (pd.Series([5, 6]).to_csv(), 2, [5, 6], ""),
        ('"x"\t"y"\n"1"\t5\t7\n"2"\t6\t8\n', "y", [7, 8], ""),
        ("t,2020,2021\n1,5,7\n2,6,8\n", 2, [5, 6], ""),
        ("town,2020,2021\nOulu,5,7\nPori,6,8\n", 2021, [7, 8], ""),
        ("kind,x\nmin,1\nmax,2\nmin,3\nmax,4\n", None, [1, 2, 3, 4], ""),
        pytest.param(
            "d;x\n" + "a;0\n" * 50_000 + "b;1,5", "x", [0] * 50_000 + [1.5], "comma", id="late"
        ),
    ],
)
def test_headings_and_units_are_told_from_data(write, table, column, values, remark):
    store = gb.open(write({"t.csv": table}) / "t.csv", column=column)
    np.testing.assert_array_equal(store.read(0, store.length), values)
    assert remark in " ".join(store.summary)


@pytest.mark.parametrize("column", ["y", " Y", 3, "3"])
def test_a_column_by_name_or_number(write, column):
    folder = write({"t.tsv.gz": gzip.compress(b"day\tx\ty\na\t1\t2\nb\t3\t4\n")})
    assert values_of(folder, column=column).tolist() == [2, 4]


def test_a_long_table_is_read_in_pieces(tmp_path, monkeypatch):
    values = np.random.default_rng(0).normal(1e9, 1, 20_000)
    text = pd.DataFrame({"note": 'two\n"lines"', "x": values}).to_csv(index=False) + "Sum,3\n"
    pieces = [text[start:][:50_001] for start in range(0, len(text), 50_001)]
    monkeypatch.setattr(files, "read_text", lambda *_: iter(pieces))
    (tmp_path / "t.csv").write_text(text)
    np.testing.assert_array_equal(values_of(tmp_path / "t.csv"), values)


@pytest.mark.parametrize(
    ("table", "column", "message"),
    [
        ("x,y\n1,2\n3,4\n", None, "several columns of numbers: x, y"),
        ("x,y\n1,2\n3,4\n", "z", "no column 'z'"),
        ("x,y\n1,2\n3,4\n5\n", "x", "same columns"),
        ("x,y\n1,\n2,\n", "y", "no numbers"),
        ("x\n1\n2\n3 kg\n", None, "value 3 is '3 kg'"),
        ("x\nabout 1\n2\n3\n", None, "value 1 is 'about 1'"),
        ("#DIV/0!\n2\n3\n", None, "value 1 is '#DIV/0!'"),
        ("d,x\na,inf\nb,2\nc,3\nd,4\n", None, "value 1 is 'inf'"),
        ("d\tx\na\t1,234\nb\t2,000\n", None, "thousands separator"),
    ],
)
def test_ambiguous_tables_are_explained(write, table, column, message):
    with pytest.raises(gb.GpuburstError, match=message):
        gb.open(write({"t.csv": table}) / "t.csv", column=column, format="series")


def test_arrays_on_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(series, "BLOCK_VALUES", 2)
    values = np.array(VALUES)
    np.save(tmp_path / "one.npy", values.astype(">f4"))
    np.save(tmp_path / "two.npy", np.column_stack([0 * values, values]))
    np.save(tmp_path / "named.npy", np.rec.fromarrays([list("abcde"), values], names="day,x"))
    np.savez(tmp_path / "one.npz", values)
    np.savez_compressed(tmp_path / "two.npz", t=np.arange(5), x=values)
    for version in (2, 3):
        zarr.create_array(tmp_path / f"v{version}.zarr", data=values, zarr_format=version)
    for path in tmp_path.iterdir():
        column = {"two.npy": 2, "two.npz": "x"}.get(path.name)
        np.testing.assert_array_equal(values_of(path, column=column), values)
        assert gb.open(path, column=column).stretches.tolist() == [[0, 2], [3, 5]]


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.zeros((2, 2, 2)), "one or two axes"),
        (np.zeros((9, 2)), "--column"),
        (np.array([1j]), "real numbers"),
        (np.array([{}]), "Save it again"),
        (np.array([1, np.inf]), "infinite"),
        (np.array([]), "no numbers"),
    ],
)
def test_other_arrays_are_explained(tmp_path, array, message):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(gb.GpuburstError, match=message):
        gb.open(tmp_path / "a.npy")


def test_files_are_inputs_of_their_own_until_ingest_joins_them(write, tmp_path):
    folder = write({"a.csv": "1\n5\n2\n", "b.csv": "7\n3\n9\n4\n"})
    assert gb.windows(folder, max_window=2, k=1).table["input"].tolist() == ["a", "b"]
    joined = gb.ingest(folder, tmp_path / "joined.zarr")
    assert joined.stretches.tolist() == [[0, 3], [3, 7]]
    assert (joined.info()["kind"], joined.info()["sequences"]) == ("series", 2)


def test_arrays_in_memory_choose_alike():
    values = np.random.default_rng(0).integers(99, size=300).astype(float)
    values[100] = np.nan
    others = [
        values.tolist(),
        pd.Series(values, index=np.arange(300)[::-1]),
        pd.Series(values).convert_dtypes(),
        np.ma.masked_invalid(values),
        da.from_array(values, 70),
    ]
    expected = gb.windows(values, max_window=30).table
    for other in others:
        pd.testing.assert_frame_equal(gb.windows(other, max_window=30).table, expected)


def test_a_range_is_a_series():
    assert gb.wt_matrix(range(3), 2).tolist() == [[0, 1], [0.5, 1.5]]


def test_pandas_columns_keep_their_names():
    frame = pd.DataFrame({"rain": [1.0, 5, 2], "wind": [7.0, 3, 9]})
    result = gb.windows([frame["rain"], frame["wind"]], max_window=2, k=1)
    assert result.table["input"].tolist() == ["rain", "wind"]
