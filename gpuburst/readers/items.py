"""What a reader of texts yields. A string is a passage of the text that began last."""

from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


class Heading(NamedTuple):
    """A new text begins. A file that holds several gives each a label."""

    label: str
    fields: dict[str, str]


class Rows(NamedTuple):
    """Many whole texts."""

    texts: list[str]
    labels: pa.Array
    fields: dict[str, pa.Array]


Items: TypeAlias = Iterator[str | Heading | Rows]


def as_strings(values: Any) -> pa.Array:
    return pa.array(values, pa.large_string())


def numbered(first: int, count: int) -> pa.Array:
    return pa.array(np.arange(first, first + count)).cast(pa.large_string())


def joined(*parts: pa.Array | str, separator: str = "") -> pa.Array:
    typed = (as_strings([x])[0] if isinstance(x, str) else x for x in (*parts, separator))
    return pc.binary_join_element_wise(*typed)
