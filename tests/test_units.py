"""The unit that the metadata gives by default."""

import re

import naive_design as exact
import numpy as np
import pandas as pd
import pytest

import gpuburst as gb
from gpuburst.analyses.design import clusters

WORDS = np.array([f"w{n}" for n in range(150)])


def by_authors(authors, length=3000, seed=0):
    """Texts by words. Each author has rates of their own, and nothing else differs."""
    random = np.random.default_rng(seed)
    rates = random.dirichlet(300 / np.arange(1, len(WORDS) + 1), authors.max() + 1)
    return random.multinomial(length, rates[authors])


def compare(counts, in_a, columns, **options):
    return gb.compare(
        counts, by=np.where(in_a, "a", "b"), metadata=pd.DataFrame(columns), **options
    )


def tokens_of(counts):
    random = np.random.default_rng(0)
    return [random.permutation(WORDS.repeat(row)).tolist() for row in counts]


def found(result):
    return result.table["significant"].sum()


AUTHORS = np.arange(120) // 5
COUNTS, IN_A = by_authors(AUTHORS), AUTHORS % 2 == 0
NOISE = np.random.default_rng(1).integers(0, 20, 120)


def test_the_unit_is_the_column_whose_texts_resemble_each_other():
    columns = {"shelf": NOISE, "id": np.arange(120), "author": AUTHORS}
    result = compare(COUNTS, IN_A, columns)
    assert result.settings["unit"] == "author"
    (line,) = (line for line in result.summary if line.startswith("The unit is author"))
    assert "--unit none" in line
    expected = exact.design_effect(COUNTS.T[COUNTS.any(axis=0)] / 3000, IN_A, AUTHORS)
    assert float(re.search(r"effect ([\d.]+)", line)[1]) == pytest.approx(expected, rel=0.03)
    named = compare(COUNTS, IN_A, columns, unit="author")
    pd.testing.assert_frame_equal(result.table, named.table)
    texts = compare(COUNTS, IN_A, columns, unit="none")
    assert texts.settings["unit"] is None
    assert found(result) == 0 < 10 < found(texts)


def test_columns_that_mean_nothing_are_not_taken():
    for seed in range(20):
        random = np.random.default_rng(seed)
        columns = {name: random.integers(0, name, 120) for name in (3, 10, 30, 60)}
        assert (
            compare(by_authors(np.arange(120), seed=seed), IN_A, columns).settings["unit"] is None
        )


def test_of_columns_with_nearly_one_effect_the_finest_is_taken():
    columns = {"surname": np.where(AUTHORS == 2, 0, AUTHORS), "author": AUTHORS}
    assert (
        compare(COUNTS, IN_A, columns | {"series": np.arange(120) // 5 * 2 + NOISE % 2}).settings[
            "unit"
        ]
        == "author"
    )


def test_the_choice_ignores_the_seed_and_the_words_that_are_tested():
    options = [{}, {"seed": 7}, {"word": "3"}, {"min_count": 5000}]
    summaries = [compare(COUNTS, IN_A, {"author": AUTHORS}, **own).summary for own in options]
    assert len({next(x for x in lines if x.startswith("The unit")) for lines in summaries}) == 1


def test_a_sample_of_the_words_serves_for_many_texts(monkeypatch):
    monkeypatch.setattr(clusters, "MOST_VALUES", 1)
    assert compare(COUNTS, IN_A, {"shelf": NOISE, "author": AUTHORS}).settings["unit"] == "author"


def test_too_few_levels_get_a_warning():
    with pytest.warns(gb.GpuburstWarning, match="one author.*7 units in a.*these few"):
        result = compare(COUNTS[:70], IN_A[:70], {"author": AUTHORS[:70]})
    assert result.settings["unit"] is None


def test_the_values_that_make_up_the_groups_get_no_warning():
    metadata = pd.DataFrame({"genre": AUTHORS[:70], "copy": AUTHORS[:70] + 1})
    result = gb.compare(COUNTS[:70], metadata=metadata, by="genre", groups="0..6")
    assert not any(line.startswith("Warning") for line in result.summary)


@pytest.mark.parametrize("blank", ["", "NA"])
def test_a_blank_cell_is_a_unit_of_its_own(blank):
    result = compare(COUNTS, IN_A, {"author": np.where(AUTHORS == 0, blank, AUTHORS)})
    assert any("a (60 texts in 16 units" in line for line in result.summary)


def test_tests_of_tokens_keep_their_texts_but_the_overall_test_does_not():
    alone, default = (compare(COUNTS, IN_A, {"author": AUTHORS}, test=x) for x in ("llr", None))
    assert alone.settings["unit"] is None
    assert alone.table["texts_a"].max() == 60
    assert alone.settings["overall_p"] == default.settings["overall_p"] > 0.05


def test_strata_are_not_taken_for_units():
    columns = {"author": AUTHORS, "name": AUTHORS + 100}
    result = compare(COUNTS, np.arange(120) % 5 < 2, columns, within="author")
    assert result.settings["unit"] is None


def test_strata_so_narrow_that_an_author_fills_a_side_do_not_hide_the_unit():
    result = compare(COUNTS, IN_A, {"author": AUTHORS, "decade": AUTHORS // 2}, within="decade")
    assert result.settings["unit"] == "author"
    assert result.settings["overall_p"] > 0.05


def test_segments_of_a_few_texts_get_a_warning_and_placebos_that_show_why():
    metadata = pd.DataFrame({"name": np.arange(24), "shelf": ["", *np.arange(23) // 2]})
    options = {"metadata": metadata, "by": "name", "groups": "0..2"}
    texts = tokens_of(by_authors(np.arange(24), 20_000))
    with pytest.warns(gb.GpuburstWarning, match="one source-text.*3 units"):
        table = gb.calibrate(texts, segment=1000, splits=10, **options).table
    assert table["any_found"].min() > 0.8


@pytest.fixture
def novels(write):
    texts = tokens_of(by_authors(np.arange(24), 4000))
    files = {f"{'ab'[n % 2]}/{n}.txt": " ".join(text) for n, text in enumerate(texts)}
    return write(files)


def test_segments_count_as_the_text_that_they_came_from(novels, tmp_path):
    stored = gb.ingest(novels, tmp_path / "pieces.zarr", segment=200)
    whole = gb.compare(novels, by="folder").table.set_index("word")["z"]
    for result in (
        gb.compare(novels, by="folder", segment=200),
        gb.compare(stored, by="folder"),
        gb.compare(stored, by="folder", segment=100),
        gb.compare(novels / "a", novels / "b", segment=200),
    ):
        assert result.settings["unit"] == "source-text"
        np.testing.assert_allclose(result.table.set_index("word")["z"][whole.index], whole)
    assert found(gb.compare(stored, by="folder", unit="none")) > 10


@pytest.mark.parametrize("unit", [None, "author"])
def test_the_segments_of_a_text_with_a_blank_cell_stay_together(unit):
    authors = np.arange(72) // 3
    columns = {"author": np.where(np.arange(72) == 0, "", authors)}
    texts = tokens_of(by_authors(authors, 1000))
    result = compare(texts, authors % 2 == 0, columns, segment=100, unit=unit)
    assert any("a (360 texts in 13 units" in line for line in result.summary)


def test_each_of_two_inputs_may_name_its_authors_in_its_own_way(write):
    def opened(name, rows):
        texts = {
            f"{n}.txt": " ".join(x) for n, x in zip(rows, tokens_of(COUNTS[rows]), strict=True)
        }
        return gb.open(write(texts), metadata=pd.DataFrame({name: AUTHORS[rows]}, list(texts)))

    result = gb.compare(opened("author", np.arange(60)), opened("speaker", np.arange(60, 120)))
    assert any(line.count("60 texts in 12 units") == 2 for line in result.summary)


def test_novels_keep_their_authors_beside_a_corpus_of_genres(eltec, brown):
    summary = gb.compare(eltec, brown, word="honour").summary
    assert any("99 texts in 79 units" in line for line in summary)


def test_eltec_takes_its_authors(eltec):
    result = gb.compare(eltec, by="author-gender")
    assert result.settings["unit"] == "author-name"
    assert result.settings["overall_p"] < 0.02
    pieces = gb.compare(eltec, by="author-gender", segment=1000)
    np.testing.assert_allclose(sorted(pieces.table["z"]), sorted(result.table["z"]), atol=1e-6)
    assert found(pieces) <= 5
