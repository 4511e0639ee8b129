"""CoNLL-U and CoNLL-U Plus: `# newdoc` starts a text, and otherwise a file is one."""

import re
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from gpuburst.core.errors import GpuburstError
from gpuburst.core.wording import Remarks
from gpuburst.readers import lines
from gpuburst.readers.items import Heading, Items
from gpuburst.readers.layers import Layer
from gpuburst.readers.options import Reading

COLUMNS = ["id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc"]
LAYERS = {"word": "form", "lemma": "lemma", "tag": "upos"}
COMMENT = r"^#\s*(newdoc\b|meta::|global\.columns)([^=]*)=?(.*)"
HEAD = re.compile(rb"(?m)^# ?(sent_id|newdoc|global\.columns)\b|^1\t([^\t\n]+\t){8}.*\n2\t.*[_|=]")


def read(path: Path, reading: Reading, remarks: Remarks) -> Items:
    layer, columns, documents = Layer(reading.layer, path, remarks), COLUMNS, 0
    heading = None  # is held until its first token, as comments may add to it
    for piece in lines.read(path, reading.encoding, remarks):
        is_comment = piece.starting("#")
        comments = piece.where(is_comment)
        comments = comments.where(comments.matching(COMMENT))
        marks = [re.findall(COMMENT, line)[0] for line in comments.text.to_pylist()]
        columns = next((x.lower().split() for kind, _, x in marks if "columns" in kind), columns)
        wanted = LAYERS[reading.layer] if reading.column is None else reading.column
        if not {"id", "form", wanted if reading.column is None else "id"} <= set(columns):
            raise GpuburstError(f"{path} lacks the column ID, FORM or {str(wanted).upper()}.")
        rows, own = piece.where(~is_comment), lines.column_number(wanted, columns)
        ids = rows.column(columns.index("id"))
        # The other lines are contractions, whose parts follow, and words that were not said.
        is_token = lines.as_mask(pc.ascii_is_decimal(ids))
        is_valid = is_token.copy()
        is_valid[~is_token] = pc.match_substring_regex(ids.filter(~is_token), r"^\d+[-.]\d+$")
        for wrong in np.flatnonzero(~is_valid | (rows.widths != len(columns)))[:1]:
            raise GpuburstError(
                f"{path}, line {rows.numbers[wrong]}: CoNLL-U needs a number and "
                f"{len(columns) - 1} more columns, with tabs between them. Mend the line, "
                "or give --format vertical."
            )
        rows = rows.where(is_token)
        words = rows.column(columns.index("form"))
        values = words if reading.layer == "word" else rows.column(own)
        passages = layer.passages(words, values, rows.numbers.searchsorted(comments.numbers))
        for (kind, key, value), passage in zip([("", "", ""), *marks], passages, strict=True):
            key, value = key.strip(), value.strip()
            if kind == "newdoc" and key in ("", "id", "_id"):
                yield from [heading] if heading else []
                heading = Heading(value or str(documents + 1), {})
                documents += 1
            elif key and (heading or not documents):
                heading = heading or Heading("", {})
                heading.fields[key] = value
            if not passage.isspace():
                yield from [heading] if heading else []
                yield passage
                heading, documents = None, documents or 1
    yield from [heading] if heading else []
    layer.close()
