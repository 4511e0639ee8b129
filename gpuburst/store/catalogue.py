"""The names and the metadata of the texts, as readers find them."""

from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gpuburst.core.errors import GpuburstError
from gpuburst.core.wording import Remarks, listed
from gpuburst.readers.discovery import Files
from gpuburst.readers.formats import without_endings
from gpuburst.readers.items import Heading, as_strings, joined
from gpuburst.readers.limits import check_fields
from gpuburst.readers.options import Reading
from gpuburst.store.corpus import Columns, read_metadata

HEADINGS_AT_ONCE = 1 << 14


def _told_apart(names: pa.Array, remarks: Remarks) -> pa.Array:
    encoded = names.dictionary_encode()
    if len(encoded.dictionary) == len(names):
        return names
    codes = pd.Series(encoded.indices.to_numpy())
    turns = codes.groupby(codes).cumcount().to_numpy() + 1
    remarks["Names that come again, and are numbered"] += names.filter(turns == 2).to_pylist()
    return pc.if_else(turns > 1, joined(names, " (", pa.array(turns).cast(names.type), ")"), names)


class Catalogue:
    def __init__(self, files: Files) -> None:
        self.files, self.count = files, 0
        self._firsts: list[int] = []  # the number of each file's first text
        self._headings: list[Heading] = []
        self._parts: list[tuple[pa.Array, dict[str, pa.Array]]] = []
        self._fields: dict[str, None] = {}

    def next_file(self) -> None:
        self._firsts.append(self.count)

    @property
    def file_has_text(self) -> bool:
        return self.count > self._firsts[-1]

    def add(self, heading: Heading) -> None:
        self._headings.append(heading)
        self.count += 1
        if len(self._headings) == HEADINGS_AT_ONCE:
            self._flush()

    def extend(self, labels: pa.Array, fields: dict[str, pa.Array]) -> None:
        self._flush()
        self._note(fields)
        self._parts.append((labels, fields))
        self.count += len(labels)

    def _note(self, names: Any) -> None:
        self._fields |= dict.fromkeys(names)
        check_fields(len(self._fields))

    def _flush(self) -> None:
        if headings := self._headings:
            self._note(names := dict.fromkeys(chain.from_iterable(x.fields for x in headings)))
            fields = {
                name: as_strings([x.fields.get(name, "") for x in headings]) for name in names
            }
            self._parts.append((as_strings([x.label for x in headings]), fields))
            self._headings = []

    def _column(self, name: str) -> pa.Array:
        blank = as_strings([""])[0]
        return pa.concat_arrays(
            [
                fields.pop(name) if name in fields else pa.repeat(blank, len(x))
                for x, fields in self._parts
            ]
        )

    def close(self, reading: Reading, remarks: Remarks) -> tuple[pa.Array, pa.Array, Columns, int]:
        """Each text's name and its file with its label, and what `read_metadata` gives."""
        self._flush()
        if not self.count:
            raise GpuburstError(f"There are no texts in {listed(self.files.names, 3)}.")
        sizes = np.diff([*self._firsts, self.count])
        paths = as_strings(
            [x.encode(errors="surrogateescape").decode(errors="replace") for x in self.files.names]
        )
        remarks["Files with no text"] += paths.filter(sizes == 0).to_pylist()
        stems, of_text = without_endings(paths), np.repeat(np.arange(len(paths)), sizes)
        stems = stems if len(stems.unique()) == len(stems) else paths
        labels = pa.concat_arrays([labels for labels, _ in self._parts])
        is_whole, labelled = (
            pc.equal(labels, ""),
            joined(paths.take(of_text), labels, separator="#"),
        )
        names, places = (pc.if_else(is_whole, x.take(of_text), labelled) for x in (stems, paths))
        names = _told_apart(names, remarks)

        own = [(name, self._column(name)) for name in self._fields]
        folders = pc.replace_substring_regex(paths, "(^|/)[^/]*$", "", max_replacements=1)
        extra = {"folder": folders} if pc.any(pc.not_equal(folders, "")).as_py() else {}
        extra |= {"file": stems} if len(paths) > 1 and sizes.max() > 1 else {}
        columns, given = read_metadata(places, own, reading, remarks)
        taken = {name.lower() for name, _ in columns}
        columns += [(name, x.take(of_text)) for name, x in extra.items() if name not in taken]
        return names, places, columns, given
