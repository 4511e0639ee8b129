"""The GPU path of `windows` against the CPU's."""

import numpy as np
import pandas as pd
import pytest

import gpuburst as gb

pytestmark = pytest.mark.usefixtures("gpu")


@pytest.mark.parametrize("statistic", ["frequency", "mean", "hapax"])
@pytest.mark.parametrize("positions", [None, 50])
def test_distances_agree(statistic, positions):
    values = np.random.default_rng(0).integers(2, size=130).astype(float)
    values[40] = np.nan
    for lengths in (20, [1, 5, 20]):
        options = {"statistic": statistic, "positions": positions}
        found = [gb.wt_distances(values, lengths, device=d, **options) for d in ("gpu", "cpu")]
        np.testing.assert_allclose(*found, atol=1e-12)


def test_choices_agree_for_inputs_side_by_side(monkeypatch):
    monkeypatch.setattr("gpuburst.analyses.windows.choosing.TASK_WORK", 1)
    walks = list(np.random.default_rng(0).normal(size=(3, 300)).cumsum(axis=1))
    on_gpu, on_cpu = (gb.windows(walks, max_window=30, device=d) for d in ("gpu", "cpu"))
    assert on_gpu.settings["device"].startswith("gpu:0")
    pd.testing.assert_frame_equal(on_gpu.table, on_cpu.table)
