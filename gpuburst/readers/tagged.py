"""Text as `word/tag` items, as in the Brown corpus: a file is one text."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from gpuburst.core.wording import Remarks
from gpuburst.readers.files import at_breaks, read_text
from gpuburst.readers.layers import NO_TAG
from gpuburst.readers.options import Reading

ALPHANUMERIC = re.compile(r"[^\W_]")


def is_tagged(head: bytes) -> bool:
    """Whether nine in ten items end in a tag. Dates and addresses do not count."""
    items = head.split()
    if head.count(b"/") < 0.9 * len(items):
        return False
    pairs = (item.rpartition(b"/") for item in items if b"://" not in item)
    tagged = sum(bool(word and tag and not tag.isdigit()) for word, _, tag in pairs)
    return tagged >= 0.9 * len(items) > 0


def _without_tags(text: str) -> str:
    from gpuburst.kernels.tokens import drop_tags  # numba is slow to import

    data = np.frombuffer(text.encode() + b"\n", np.uint8)
    kept = np.empty_like(data)
    return kept[: drop_tags(data, kept) - 1].tobytes().decode()


def read(path: Path, reading: Reading, remarks: Remarks) -> Iterator[str]:
    for piece in at_breaks(read_text(path, reading.encoding, remarks)):
        if reading.layer == "word":
            yield _without_tags(piece)
        else:
            pairs = (item.rpartition("/") for item in piece.split())
            yield "".join(
                f"{tag if word and tag else NO_TAG} "
                for word, _, tag in pairs
                if ALPHANUMERIC.search(word or tag)
            )
