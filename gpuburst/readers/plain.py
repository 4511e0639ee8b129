"""Plain text: a file is one text."""

import re
from collections.abc import Iterator
from pathlib import Path

from gpuburst.core.wording import Remarks
from gpuburst.readers.files import at_breaks, read_text
from gpuburst.readers.options import Reading

# A long title carries the line over to the next one.
GUTENBERG = re.compile(
    r"\*\*\* ?(START|END) OF (?:THE |THIS )?(?:COPYRIGHTED )?PROJECT GUTENBERG"
    r"(?:[^*\n]*+(?:\n[^*\n]*+)?\*\*\*|.*)",
    re.IGNORECASE,
)


def read(path: Path, reading: Reading, remarks: Remarks) -> Iterator[str]:
    is_inside, has_marks = True, False
    for number, piece in enumerate(at_breaks(read_text(path, reading.encoding, remarks))):
        if "*" not in piece:
            yield piece * is_inside
            continue
        parts = GUTENBERG.split(piece)
        marks = [mark.upper() for mark in parts[1::2]]
        has_marks |= bool(marks)
        if number == 0:
            is_inside = marks[:1] != ["START"]
        states = [is_inside, *(mark == "START" for mark in marks)]
        is_inside = states[-1]
        yield "".join(part for part, keep in zip(parts[::2], states, strict=True) if keep)
    if has_marks:
        remarks["Read without Project Gutenberg's header and footer"].append(path.name)
