"""A small call of each verb, for the tests that run it in several ways."""

import numpy as np
import pandas as pd

import gpuburst as gb
from gpuburst.analyses.word_tests import TESTS

GROUPS = {"by": "group", "metadata": "table.csv"}
JOBS = {
    "compare": (gb.compare, "texts", GROUPS | {"test": list(TESTS), "resamples": 999}),
    "adaptive": (gb.compare, "texts", GROUPS | {"max_resamples": 49_999}),
    "max-t": (gb.compare, "texts", GROUPS | {"correction": "max-t", "ngram": 2, "segment": 200}),
    "statistic": (
        gb.compare,
        "texts",
        GROUPS | {"statistic": lambda a, b, axis: a.max(axis) - b.max(axis), "resamples": 99},
    ),
    "burstiness": (gb.burstiness, "texts", {"threshold_length": 100, "alpha": 0.1}),
    "scan": (gb.scan, "dna.fa", {"event": ["G+C", "CpG", "AA"], "window": [50, 200]}),
    "hochberg": (
        gb.scan,
        "dna.fa",
        {"event": "G+C", "window": 50, "method": "hochberg", "region": "a:2001-9000"},
    ),
    "calibrate": (gb.calibrate, "texts", {"test": ["welch", "iat"], "splits": 20, "resamples": 19}),
    "words": (gb.scan, "texts", {"event": "w3", "window": 50}),
    "windows": (gb.windows, "dna.fa", {"event": "CpG", "max_window": 100, "k": 3}),
    "hapax": (gb.windows, "texts", {"statistic": "hapax", "max_window": 60, "positions": 300}),
}


def write_inputs(folder):
    random = np.random.default_rng(0)
    (folder / "texts").mkdir(parents=True)
    for text in range(24):
        rates = random.gamma(3, 1 / np.arange(1, 41)) * np.where(
            np.arange(40) == 3, 9 ** (text % 2), 1
        )
        words = random.choice(40, random.integers(300, 500), p=rates / rates.sum())
        (folder / f"texts/t{text}.txt").write_text(" ".join(f"w{word}" for word in words))
    rows = "".join(f"t{text},{'ab'[text % 2]}\n" for text in range(24))
    (folder / "table.csv").write_text("file,group\n" + rows)
    bases = random.choice(list("ACGT"), 20_000)
    bases[5000:5300], bases[12_000:12_100] = random.choice(list("CG"), 300), "N"
    (folder / "dna.fa").write_text(
        f">a\n{''.join(bases[:15_000])}\n>b\n{''.join(bases[15_000:])}\n"
    )
    return folder


def run_job(name, **changes):
    """Runs in the folder of the inputs."""
    verb, source, options = JOBS[name]
    return verb(source, quiet=True, **{"device": "cpu"} | options | changes)


def assert_same(found, expected):
    assert len(expected.table)
    pd.testing.assert_frame_equal(found.table, expected.table, check_exact=True)
