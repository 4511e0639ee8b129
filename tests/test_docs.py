"""Runs the commands and the Python that the README and the manual show, page by page."""

import gzip
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gpuburst as gb

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "CHANGELOG.md"]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.DOTALL | re.MULTILINE)
NEEDS_HARDWARE = re.compile(r"--scheduler|--device gpu|Client|doctor")  # other tests run these
WORDS = np.array(["the", "her", "his", "he", "she", "rosings", *(f"w{n}" for n in range(60))])


def examples(page):
    for language, code in BLOCK.findall(page.read_text()):
        lines = re.findall(r"^gpuburst .*", code.replace("\\\n", ""), re.MULTILINE)
        for example in lines if language == "sh" else [code]:
            if not NEEDS_HARDWARE.search(example):
                yield language, example


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Small stand-ins for the files that the pages name."""
    folder, random = tmp_path_factory.mktemp("docs"), np.random.default_rng(0)
    (folder / "novels").mkdir()
    (folder / "genomes").mkdir()
    for n in range(24):
        shares = random.dirichlet(200 / np.arange(1, len(WORDS) + 1))
        text = " ".join(random.choice(WORDS, 7000, p=shares)) + " her" * 400 * (n % 2)
        (folder / f"novels/{n}.txt").write_text(text)
    for name in ("novel.txt", "pride_and_prejudice.txt"):
        (folder / name).write_text(text)
    metadata = pd.DataFrame({"file": range(24), "author-gender": ["M", "F"] * 12})
    metadata = metadata.assign(year=np.arange(1840, 1912, 3), pair=np.arange(24) // 2)
    metadata.to_csv(folder / "metadata.tsv", sep="\t", index=False)
    for name in ("chr20", "genomes/human", "genomes/dog", "genomes/mouse"):
        rates = np.repeat(random.beta(8, 10, 110), 10_000)
        bases = np.array(list("ATCG"))[
            2 * (random.random(len(rates)) < rates) + random.integers(0, 2, len(rates))
        ]
        (folder / f"{name}.fa.gz").write_bytes(gzip.compress(f">20\n{''.join(bases)}".encode(), 1))
    series = pd.DataFrame({"temperature": random.normal(size=9000).cumsum()})
    series.to_csv(folder / "sensor.csv", index=False)
    gb.ingest(folder / "novels", folder / "novels.zarr", metadata=folder / "metadata.tsv")
    (folder / "brown").mkdir()
    for n in range(12):
        words = random.choice(["would", "the", "her"], 40)
        (folder / f"brown/{n}.txt").write_text(" ".join(words))
    gb.ingest(folder / "brown", folder / "brown.zarr")
    gb.ingest(folder / "chr20.fa.gz", folder / "chr20.zarr")
    return folder


@pytest.mark.parametrize("page", [p for p in PAGES if any(examples(p))], ids=lambda p: p.name)
def test_the_examples_run(page, files, tmp_path, monkeypatch, status_of):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "files"))
    names = {"gb": gb, "np": np, "pd": pd}
    for language, example in examples(page):
        if language == "python":
            exec(example, names)
            continue
        words = shlex.split(example, comments=True)
        if words[1] == "ingest":
            shutil.rmtree(words[words.index("-o") + 1], ignore_errors=True)
        assert status_of(words[1:]) == 0, example


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", x).replace(" ", "-") for x in headings]
