"""Groups texts by their metadata."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gpuburst.analyses.texts.collection import Texts
from gpuburst.core.arrays import Array, as_list
from gpuburst.core.errors import GpuburstError
from gpuburst.core.wording import listed, note
from gpuburst.store.conditions import LEFT_OUT, Column


@dataclass(frozen=True)
class Groups:
    names: list[str]
    of_text: Array  # an index into `names`, or LEFT_OUT
    notes: list[str]


def two_groups(texts: Texts, by: str, wanted: Any) -> Groups:
    """The column's two values, the two groups that are asked for, or one against the rest."""
    column, wanted = Column.named(texts, by), as_list(wanted) or texts.input_names
    if not wanted:
        if len(column.values) != 2:
            remedy = "Choose with --groups A B, or --groups A for A against the rest."
            raise GpuburstError(
                f"A comparison needs two groups, but {column.name} has {len(column.values)}: "
                f"{listed(column.values, 20)}. {remedy * (len(column.values) > 2)}".strip()
            )
        wanted = column.values
    if len(wanted) > 2:
        raise GpuburstError("--groups takes one or two groups. Join values with commas, as in a,b.")
    is_known = column.codes != LEFT_OUT
    members = [column.select(each) for each in wanted]
    names = [",".join(map(str, as_list(each))) for each in wanted]
    if len(wanted) == 1:
        members.append(is_known & ~members[0])
        names.append(f"not {names[0]}")
    if (shared := members[0] & members[1]).any():
        values = [column.values[code] for code in np.unique(column.codes[shared])]
        raise GpuburstError(f"Both groups hold {column.name} {listed(values)}. Keep them apart.")
    of_text = np.select(members, [0, 1], LEFT_OUT)
    blank, other = ~is_known, is_known & (of_text == LEFT_OUT)
    notes = [
        *column.notes,
        *note(f"Left out with no {column.name}", texts.names.filter(blank)),
        *note("Left out as in neither group", texts.names.filter(other)),
    ]
    return Groups(names, of_text, notes)


def all_groups(texts: Texts, by: str | None, wanted: Any) -> Groups:
    """As `two_groups` if groups are asked for. Else every value is a group, and so is a blank."""
    if wanted is not None:
        if by is None:
            raise GpuburstError("--groups needs the column that holds them. Give --by.")
        return two_groups(texts, by, wanted)
    if by is None:
        return Groups([""], np.zeros(len(texts.lengths), int), [])
    column = Column.named(texts, by)
    of_text = np.where(column.codes == LEFT_OUT, len(column.values), column.codes)
    return Groups([*column.values, ""], of_text, column.notes)
