"""Fills the templates. They escape all text, and the page's script treats cells as text too."""

import base64
import hashlib
import io
import json
import platform
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import metadata, resources
from typing import Any, BinaryIO

import jinja2
import numpy as np
import pandas as pd
from markupsafe import Markup

from gpuburst.core.wording import harmless
from gpuburst.output.glance import readable
from gpuburst.output.plots.files import write_plot
from gpuburst.output.report.glossary import meaning

MOST_CELLS = 2_000_000  # a page of about 15 MB, which sorts within a second
ROWS_WITHOUT_SCRIPT = 50
COLUMNS_IN_VIEW = 12
PACKAGES = ("gpuburst", "numpy", "scipy", "numba", "pandas", "pyarrow", "dask", "matplotlib")
WARNING = "Warning: "
# The lines of `wording.note`, and others that describe the input or tell what became of it.
REMARK = re.compile(
    r"Left out|Not tested|--where |[^:]+ \([\d,]+\): |.*: (a corpus|a genome|a series|counts) of "
)


@dataclass
class Contents:
    title: str
    rows_are: str  # as "One row for each word."
    summary: list[str]
    settings: dict[str, Any]
    table: pd.DataFrame
    glance: tuple[str, ...]  # its main columns


@cache
def _templates() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def _setting(value: Any) -> Any:
    """As text, or as the columns of a table where it is a list of records."""
    if isinstance(value, list) and value and all(isinstance(each, dict) for each in value):
        return readable(pd.DataFrame(value))
    if isinstance(value, list | tuple | np.ndarray):
        return ", ".join(map(str, value))
    return str(value)


def _words(contents: Contents) -> dict[str, Any]:
    # An indented line goes on from the one before it.
    lines = re.sub(r"\n +", " ", harmless("\n".join(contents.summary))).splitlines()
    others = [line for line in lines if not line.startswith((WARNING, "Wrote "))]
    return {
        "title": harmless(contents.title),
        "rows_are": contents.rows_are,
        "warnings": [line for line in lines if line.startswith(WARNING)],
        "findings": [line for line in others if not REMARK.match(line)],
        "remarks": [line for line in others if REMARK.match(line)],
        "settings": {k: _setting(v) for k, v in contents.settings.items() if v is not None},
        "total": len(contents.table),
    }


def _image(draw: Callable[[], Any]) -> str:
    write_plot(draw, file := io.BytesIO(), ".svg", dpi=200)
    return f"data:image/svg+xml;base64,{base64.b64encode(file.getvalue()).decode()}"


def _values(column: pd.Series) -> str:
    """JSON has no infinity, so floats are text, with more digits than the page shows."""
    if column.dtype.kind == "f":
        numbers = column.to_numpy(float, na_value=np.nan).tolist()
        return json.dumps(("{:.8g}," * len(numbers)).format(*numbers)[:-1])
    return column.to_json(orient="values", force_ascii=False)


def _data(table: pd.DataFrame) -> Markup:
    columns = ",".join(
        f'{{"name":{json.dumps(name)},"kind":"{column.dtype.kind}","values":{_values(column)}}}'
        for name, column in table.items()
    )
    # With no < in it, nothing in the data can end the element that holds it.
    return Markup(f'{{"length":{len(table)},"columns":[{columns}]}}'.replace("<", r"\u003c"))


def write_page(
    contents: Contents, plots: dict[str, Callable[[], Any]], file: BinaryIO, top: int | None
) -> None:
    table = contents.table.iloc[:top].iloc[: MOST_CELLS // contents.table.shape[1]]
    if table.shape[1] > COLUMNS_IN_VIEW:
        table = table[list(dict.fromkeys([*contents.glance, *table]))]
    script = (resources.files(__package__) / "table.js").read_text("utf-8")
    versions = {name: metadata.version(name) for name in PACKAGES}
    page = (
        _templates()
        .get_template("page.html")
        .render(
            **_words(contents),
            images={caption: _image(draw) for caption, draw in plots.items()},
            held=len(table),
            columns=readable(table.iloc[:ROWS_WITHOUT_SCRIPT]),
            meanings={name: meaning(name) for name in table if meaning(name)},
            data=_data(table),
            script=Markup(script),
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            versions=versions | {"Python": platform.python_version()},
        )
    )
    file.write(page.encode(errors="backslashreplace"))


def notebook_html(contents: Contents, rows: pd.DataFrame) -> str:
    template = _templates().get_template("notebook.html")
    return template.render(**_words(contents), columns=readable(rows), held=len(rows))
