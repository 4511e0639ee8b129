import dataclasses
import os
import shutil

import lxml.html
import numpy as np
import pandas as pd
import pytest
from selenium import webdriver

import gpuburst as gb
from gpuburst.output.report import page

MARKUP = ["</script><b>x</b>", "<!--<script>", "<img src=x>", "&amp;", "{{7*7}}", "nan", "007"]
SWITCHES = (
    *("headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync"),
    *("disable-background-networking", "disable-component-update"),
)


@pytest.fixture(scope="module")
def browser():
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        (pytest.fail if "CI" in os.environ else pytest.skip)("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    for switch in SWITCHES + ("no-sandbox",) * (os.geteuid() == 0):
        options.add_argument(f"--{switch}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chromium:
        yield chromium


@pytest.fixture(scope="module")
def result():
    words = [*MARKUP, *(f"w{n}" for n in range(243))]
    counts = np.random.default_rng(0).poisson(4, (17, len(words)))
    counts[:8, :3] += 20
    by = ["<i>A"] * 8 + ["B"] * 8 + [""]
    return gb.compare(counts, vocabulary=words, by=by, resamples=9999)


class Report:
    def __init__(self, browser, result, folder, **options):
        result.save(folder / "report.html", **options)
        browser.get((folder / "report.html").as_uri())
        self.browser = browser

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def each(self, selector, value="textContent"):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e[arguments[1]])"
        return self.browser.execute_script(script, selector, value)

    def heading(self, name):
        return self.find(f"#rows th:nth-child({self.each('#rows th').index(name) + 1})")

    def filter(self, name, query):
        box = self.find(f"input[aria-label='Filter {name}']")
        box.clear()
        box.send_keys(query)

    def words(self):
        return self.each("#rows tbody td:first-child")


@pytest.fixture
def report(browser, result, tmp_path):
    return Report(browser, result, tmp_path)


def test_the_page_is_whole_and_users_text_stays_text(report, result):
    words = report.words()
    while report.find("#next").is_enabled():
        report.find("#next").click()
        words += report.words()
    assert words == result.table["word"].tolist()
    assert sorted(report.each("#rows th")) == sorted(result.table)
    assert sorted(report.each("#findings li, #remarks li")) == sorted(result.summary)
    assert "Left out" in report.find("#remarks ul").text
    assert "Significant by" in report.find("#findings").text
    assert "<i>A, B" in report.find("#settings").text
    assert f"numpy {np.__version__}" in report.find("#versions").text
    assert report.each("b, i, [href], [src]:not([src^='data:'])") == []
    assert [width > 500 for width in report.each("img", "naturalWidth")] == [True, True]
    assert report.browser.get_log("browser") == []


@pytest.mark.parametrize("name", ["count_a", "log_ratio", "log_ratio_low"])
def test_the_table_sorts(report, result, name):
    table = result.table
    orders = [table.sort_values(name, ascending=up, kind="stable") for up in (True, False)]
    for expected in [*orders, table]:
        report.heading(name).click()
        assert report.words() == expected["word"].head(100).tolist()


def test_the_table_filters(report, result):
    cases = [
        ("word", "W12", "word.str.contains('w12')"),
        ("word", "=w12", "word == 'w12'"),
        ("word", "w", "word.str.contains('w')"),
        ("p", "<0,2", "word.str.contains('w') and p < 0.2"),
        ("log_ratio", "-1..-0.5", "word.str.contains('w') and p < 0.2 and -1 <= log_ratio <= -0.5"),
    ]
    for name, query, condition in cases:
        report.filter(name, query)
        expected = result.table.query(condition)["word"]
        assert report.words() == expected.head(100).tolist() != []
        assert f"of {len(expected)}, filtered from 250" in report.find("#status").text
    report.filter("count_a", "many")
    assert report.each("[aria-invalid=true]", "value") == ["many"]


def test_odd_numbers_are_shown_and_a_cut_is_named(browser, result, tmp_path, monkeypatch):
    monkeypatch.setattr(page, "MOST_CELLS", 10)
    numbers = [1.234e-300, -np.inf, np.nan, 12345.67, 0.5, 1]
    table = pd.DataFrame({"x": numbers, "n": pd.array([3_000_000_001, None] * 3)})
    odd = dataclasses.replace(result, table=table)
    odd.gallery = dict
    report = Report(browser, odd, tmp_path)
    assert report.words() == ["1.23e-300", "-∞", "", "12,345.7", "0.500"]
    assert report.each("#rows tbody td:last-child")[:2] == ["3,000,000,001", ""]
    assert "the first 5 of 6 rows" in report.find("#table").text


DNA = {"a": "AT" * 500 + "G" * 60 + "ACGT" * 50}
TEXTS = [list(text) for text in np.random.default_rng(0).choice(list("abc"), (20, 200))]
VERBS = {
    "show": lambda genome: gb.show(TEXTS[:1], word="a", context=2),
    "burstiness": lambda genome: gb.burstiness(TEXTS),
    "scan": lambda genome: gb.scan(genome, event="G", window=50),
    "scan that finds nothing": lambda genome: gb.scan(genome, event="C", window=3),
    "windows": lambda genome: gb.windows(genome, event="G", max_window=20, k=2),
    "calibrate": lambda genome: gb.calibrate(TEXTS, test="welch", splits=20),
}


@pytest.mark.parametrize("verb", VERBS)
def test_every_analysis_has_a_report(browser, genome_of, tmp_path, verb):
    result = VERBS[verb](genome_of(DNA))
    report = Report(browser, result, tmp_path)
    assert report.words() == result.table.iloc[:100, 0].tolist()
    assert report.each("figcaption") == list(result.gallery())
    assert all(report.each("img", "naturalWidth"))
    assert browser.get_log("browser") == []


def test_a_notebook_shows_the_findings_and_the_first_rows(result):
    shown = lxml.html.fromstring(result._repr_html_())
    assert shown.xpath("table/tbody/tr/td[1]//text()") == result.table["word"].head(10).tolist()
    assert sorted(shown.xpath(".//li/text()")) == sorted(result.summary)
    assert not shown.xpath(".//script | .//b | .//i | .//img")
