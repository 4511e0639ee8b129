"""The XML edition of the British National Corpus: a file is one text, and each `<w>` a token."""

import re
from pathlib import Path
from typing import Any

from gpuburst.core.errors import GpuburstError
from gpuburst.core.wording import Remarks
from gpuburst.readers.items import Heading, Items, as_strings
from gpuburst.readers.layers import Layer
from gpuburst.readers.markup import header_fields, read_tree
from gpuburst.readers.options import Reading

ATTRIBUTES = {"lemma": "hw", "tag": "c5"}
CODE = re.compile(r"\b([A-Z]+)\d+\b")  # as WRIASE2: a classification, and its value


def _fields(root: Any, body: Any) -> dict[str, str]:
    header = root.find("teiHeader")
    fields = {} if header is None else header_fields(header)
    fields |= {"mode": "spoken" if body.tag == "stext" else "written", "type": body.get("type", "")}
    return fields | {code[1]: code[0] for code in CODE.finditer(fields.get("catRef", ""))}


def read(path: Path, reading: Reading, remarks: Remarks) -> Items:
    root = read_tree(path, reading.encoding, remarks)
    if (body := next(root.iter("wtext", "stext"), None)) is None:
        raise GpuburstError(
            f"{path} has no <wtext> or <stext>. Give --format tei, or leave it out."
        )
    yield Heading("", _fields(root, body))
    layer = Layer(reading.layer, path, remarks)
    if reading.layer == "word":
        for mark in body.iter("c"):  # is kept for concordances, and must not pass for a word
            if any(map(str.isalnum, mark.text or "")):
                mark.clear()
    # A list of the elements would set off the garbage collector.
    elements = body.iter("w", "c") if reading.layer == "word" else body.iter("w")
    words = values = as_strings(
        [("".join(x.itertext()) if len(x) else x.text) or "" for x in elements]
    )
    if reading.layer != "word":
        attribute = str(reading.column or ATTRIBUTES[reading.layer])
        if not attribute.isalnum():
            raise GpuburstError(f"--column is {attribute!r}. Give an attribute, such as pos.")
        values = as_strings([element.get(attribute, "") for element in body.iter("w")])
    yield from layer.passages(words, values, [])
    layer.close()
