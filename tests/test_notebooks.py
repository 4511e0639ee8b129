"""Each tutorial runs, and what its text says of the results is checked in one more cell."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

CLAIMS = {
    "1_comparing_corpora": """
assert (table["p_adjusted_llr"] <= 0.05).sum() > 5 * table["significant"].sum() > 0
counts = gb.show(speeches, word=word, **parties).table["count"]
assert counts.nlargest(5).sum() > counts.sum() / 3
assert {"the", word} <= set(doubtful["word"][:8])
assert by_president.settings["unit"] == "president_id"
assert not by_president.table["significant"].any()
assert centuries.table["significant"].sum() > 1000
""",
    "2_scanning_genomes": """
assert len(first.table) > 1
((name, start, end),) = islands.table[["input", "start", "end"]].values
assert name == "fine_1" and abs(start - 300_000) < 2000 and abs(end - 310_000) < 2000
assert scales.table.groupby("input")["cluster"].first().tolist() == [1, 1, 1, 2, 2, 2]
middle = scales.table.groupby("input")["window"].median()
assert middle.filter(like="coarse").min() > middle.filter(like="fine").max()
""",
    "3_calibrating_a_test": """
permutation, welch, llr = result.table["false_positive_05"]
assert max(permutation, welch) < 0.06 and llr > 0.15
worst = words.nlargest(5, "false_positive_05")
assert worst["beta"].min() < 0.6 and worst["count"].max() > 10_000
assert nulls.table["false_positive_05"][1] < 0.06
sound, faulty = own.table["false_positive_05"]
assert sound < 0.06 and faulty > 0.085
""",
}


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parents[1].glob("notebooks/*.ipynb")), ids=lambda path: path.stem
)
def test_a_tutorial_runs_and_its_claims_hold(path, tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)  # the command line sets it
    notebook = nbformat.read(path, as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells), "store it without outputs"
    notebook.cells.append(nbformat.v4.new_code_cell(CLAIMS[path.stem]))
    NotebookClient(notebook, timeout=600).execute(cwd=tmp_path)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) >= 2
