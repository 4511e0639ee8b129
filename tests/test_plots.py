import itertools
import os
import warnings

import matplotlib.pyplot as plt
import numpy as np
import pytest
from lxml import etree
from scipy.sparse import csr_array

import gpuburst as gb
from gpuburst.output.plots import fonts
from gpuburst.output.plots.labels import label_points
from gpuburst.output.plots.style import new_axes
from gpuburst.output.saving import save_figure


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def comparison(*words):
    texts = [[*words, "and"] * (5 + n) for n in range(8)] + [["he", "and"] * 9] * 8
    return gb.compare(texts, by=["$a$"] * 8 + ["_b"] * 8, resamples=999)


def labels(ax):
    return {text.get_text(): text for text in ax.texts if text.get_text()}


def test_the_volcano_shows_each_word_where_the_table_has_it():
    result = comparison("she", "her")
    ax, table = result.plot(), result.table
    points = np.column_stack([table["log_ratio"], table["z"].abs()])
    drawn = np.concatenate([dots.get_offsets() for dots in ax.collections])
    assert sorted(drawn.tolist()) == sorted(points.tolist())
    named = {word: list(text.xy) for word, text in labels(ax).items()}
    assert named == dict(zip(table["word"], points.tolist(), strict=True))


def test_the_effects_show_each_interval_and_its_open_ends():
    result = comparison("she", "her")
    ax, table = result.plot(kind="effects"), result.table.set_index("word")
    words = [label.get_text() for label in ax.get_yticklabels()]
    assert sorted(words) == sorted(table.index[table["significant"]])
    assert table["log_ratio"][words].is_monotonic_increasing
    lines = [x for each in ax.collections for x in getattr(each, "get_segments", list)()]
    assert len(lines) == len(words)
    for (low, row), (high, _) in lines:
        ends = table.loc[words[int(row)], ["log_ratio_low", "log_ratio_high"]].to_numpy(float)
        np.testing.assert_allclose([low, high], ends.clip(*np.multiply(ax.get_xlim(), 0.98)))
    with pytest.raises(gb.GpuburstError, match="No word has an interval"):
        gb.compare([["a"] * 9] * 4, by=list("xxyy")).plot(kind="effects")


def test_labels_of_a_crowd_stay_inside_and_apart():
    ax, (x, y) = new_axes(None), np.random.default_rng(0).normal(size=(2, 500))
    ax.scatter(x, y)
    label_points(ax, x, y, np.arange(40), [f"word{n}" for n in range(40)])
    ax.figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in labels(ax).values()]
    assert len(boxes) > 30
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
    assert all(ax.bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_positions_are_marked_where_the_word_is():
    texts = [["x"] * 100, ["x"] * 50]
    texts[0][7] = texts[0][90] = texts[1][0] = texts[1][49] = "cat"
    image = gb.show(texts, word="cat").plot().figure.axes[1].images[0].get_array()
    assert np.argwhere(image[..., 3]).tolist() == [[0, 0], [0, 49], [1, 7], [1, 90]]


def test_frequencies_are_drawn_by_group():
    ax = gb.show([["a", "b"], ["a"], ["b"]], by=["y", "x", "y"], word="a").plot(kind="frequency")
    assert [label.get_text() for label in ax.get_yticklabels()] == ["x (1)", "y (2)"]
    *dots, means = ax.collections
    assert [each.get_offsets()[:, 0].tolist() for each in dots] == [[1e6], [5e5, 0]]
    assert [line[0, 0] for line in means.get_segments()] == [1e6, 2.5e5]


@pytest.mark.parametrize(
    ("make", "label"),
    [
        (lambda: gb.burstiness([list("aababbbaab" * 3)]), "a"),
        (lambda: gb.burstiness([list("abbaabbb")], word="a"), "a"),
        (lambda: gb.burstiness(csr_array([[9, 1], [1, 9]]), vocabulary=["a", "b"]), "b"),
        (lambda: gb.burstiness([["a"]], min_count=1), "No word has a β or a DPnorm"),
        (lambda: gb.show([["a"] * 3, []], word="a"), "all (1)"),
        (lambda: gb.show([["a"]] * 200, by=list(range(200)), word="a"), "the 30 largest of 200"),
        (lambda: gb.compare([["a"] * 9] * 4, by=list("xxyy")), "not significant (1)"),
        (lambda: comparison("$\\x$", "a\x01<b>"), "$\\x$|a\\x01<b>|more in $a$ (2)|more in _b"),
        (lambda: comparison("long" * 99), "longlonglonglo…glonglonglong"),
    ],
)
def test_odd_results_are_drawn_with_their_text_as_text(make, label, tmp_path):
    make().save(tmp_path / "a.svg")
    texts = [each.text for each in etree.parse(tmp_path / "a.svg").iter("{*}text")]
    assert all(any(text.startswith(part) for text in texts) for part in label.split("|"))
    assert not plt.get_fignums()


@pytest.mark.parametrize(("ending", "mark"), [("png", b"PNG"), ("svg", b"<svg"), ("pdf", b"Type2")])
def test_a_plot_is_the_same_each_time(tmp_path, ending, mark):
    result, paths = comparison("она"), [tmp_path / f"{n}.{ending}" for n in "ab"]
    for path in paths:
        result.save(path)
    assert paths[0].read_bytes() == paths[1].read_bytes()
    assert mark in paths[0].read_bytes()  # CIDFontType2 is TrueType


def test_other_scripts_get_a_font_in_any_result(genome_of):
    words = ["пугачев", "玉", "한국", "नमस्ते", "سلام", "ไทย"]
    if fonts._fallbacks(frozenset("".join(words)))[1] and "CI" not in os.environ:
        pytest.skip("the Noto fonts are not installed")
    scan = gb.scan(genome_of({"玉": "AT" * 500 + "G" * 50}), event="G", window=40)
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)  # as matplotlib's for a missing glyph
        scan.plot().figure.canvas.draw()
        (ax := comparison(*words).plot()).figure.canvas.draw()
    assert set(words) <= set(labels(ax))


def test_any_figure_can_be_saved_and_stays_open(tmp_path):
    figure = new_axes(None).set_title("она").figure
    save_figure(figure, tmp_path / "a.svg")
    assert ">она<" in (tmp_path / "a.svg").read_text("utf-8")
    assert plt.get_fignums() == [figure.number]


def test_a_script_with_no_font_gets_one_warning(tmp_path):
    with pytest.warns(UserWarning, match="Noto") as caught:
        comparison("\U00030000").save(tmp_path / "a.png")
    assert [each.filename for each in caught] == [__file__]
