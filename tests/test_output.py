import dataclasses

import numpy as np
import pandas as pd
import pytest

import gpuburst as gb

WORDS = ["nan", "null", "007", "true", "a,b", 'say"so"', "$x$"]


@pytest.fixture
def result(write):
    texts = {
        f"{side}/{n}.txt": " ".join(WORDS * 5 + ["=1+1"] * n) for side in "ab" for n in range(4)
    }
    return gb.compare(write(texts), by="folder", token_pattern=r"\S+")


@pytest.mark.parametrize(("ending", "delimiter"), [(".csv", ","), (".tsv", "\t")])
def test_delimited_tables_keep_words_and_disarm_formulas(result, tmp_path, ending, delimiter):
    result.save(path := tmp_path / f"out{ending}")
    table = pd.read_csv(
        path, sep=delimiter, keep_default_na=False, na_values="", dtype={"word": str}
    )
    assert set(table["word"]) == {*WORDS, "'=1+1"}
    numbers = result.table.select_dtypes(["number", bool])
    np.testing.assert_allclose(table[numbers.columns].astype(float), numbers.astype(float))


def test_parquet_is_exact(result, tmp_path):
    result.save(tmp_path / "out.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet"), result.table)


def test_plots_show_the_table(result, genome_of, tmp_path):
    ax = result.plot()
    assert sum(len(points.get_offsets()) for points in ax.collections) == len(result.table)
    result.save(tmp_path / "out.png")
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")
    scan = gb.scan(genome_of({"chrZ": "AT" * 500 + "G" * 50}), event="G", window=40)
    assert "chrZ" in scan.plot().get_xlabel()


def test_an_input_is_never_overwritten(write):
    folder = write(
        {f"{n}.txt": "a b " * 9 for n in "wxyz"} | {"m.csv": "file,g\nw,1\nx,1\ny,2\nz,2"}
    )
    with pytest.raises(gb.GpuburstError, match="is an input"):
        gb.compare(folder, metadata=folder / "m.csv", by="g").save(folder / "m.csv")


def test_a_failed_write_leaves_the_old_file(result, write):
    folder = write({"out.parquet": "old"})
    broken = dataclasses.replace(result, table=result.table.assign(word=object()))
    with pytest.raises(ValueError, match="word"):
        broken.save(folder / "out.parquet")
    assert [path.read_text() for path in folder.iterdir()] == ["old"]
