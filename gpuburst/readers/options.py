"""How files are read."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from gpuburst.core.arrays import as_list
from gpuburst.core.errors import GpuburstError, check_choice, check_whole
from gpuburst.core.paths import PathLike, user_path

DNA_OPTIONS = ("region", "skip", "masked")
PART_OPTIONS = ("where", "segment")


@dataclass(frozen=True, eq=False)
class Reading:
    """The reading options that `gb.open`, `gb.ingest` and the verbs take as keywords."""

    metadata: Any = None  # a path or a pandas DataFrame
    metadata_columns: str | Sequence[str] | None = None
    include: str | Sequence[str] | None = None
    exclude: str | Sequence[str] | None = None
    format: str | None = None
    encoding: str | None = None
    column: str | int | None = None  # a name, or a number from 1
    layer: str = "word"
    text_element: str | None = None
    keep_case: bool = False
    token_pattern: Any = None  # as text, or compiled
    tokenizer: Callable[[str], Iterable[str]] | None = None
    where: str | Sequence[str] | None = None
    segment: int | None = None
    region: PathLike | Sequence[PathLike] | None = None
    skip: PathLike | Sequence[PathLike] | None = None
    masked: str = "keep"

    def __post_init__(self) -> None:
        check_choice("--masked", self.masked, ("keep", "skip"))
        if not all(isinstance(place, str | os.PathLike) for place in self._places):
            raise GpuburstError("--region and --skip take NAME:START-END or a BED file, as text.")
        check_choice("--layer", self.layer, ("word", "lemma", "tag"))
        if self.segment is not None:
            check_whole("--segment", self.segment, 1)
        if not (self.tokenizer is None or callable(self.tokenizer)):
            raise GpuburstError("tokenizer= takes a function from a text to its tokens.")
        if self.tokenizer and self.token_pattern:
            raise GpuburstError("tokenizer= and token_pattern= both say what a token is. Give one.")
        if not all(isinstance(x, str) for x in as_list(self.include) + as_list(self.exclude)):
            raise GpuburstError("--include and --exclude take globs such as '*.txt', as text.")
        if not all(isinstance(x, str) for x in as_list(self.metadata_columns)):
            raise GpuburstError("--metadata-columns takes names such as 'file,genre', as text.")
        if not (self.format is None or isinstance(self.format, str)):
            raise GpuburstError("--format takes the name of one format, as text.")
        if self.metadata_columns and self.metadata is None:
            raise GpuburstError("--metadata-columns names the columns of --metadata. Give both.")
        for path in self.metadata_paths:
            if not path.is_file():
                raise GpuburstError(f"There is no metadata file {str(path)!r}.")
        try:
            "".encode(self.encoding or "utf-8")
        except (LookupError, TypeError, ValueError):
            raise GpuburstError(
                f"--encoding {self.encoding} is unknown. Give one such as utf-8 or cp1251."
            ) from None

    @property
    def metadata_paths(self) -> list[Path]:
        """The metadata's file, if it has one."""
        is_path = isinstance(self.metadata, str | os.PathLike)
        return [user_path(self.metadata)] if is_path else []

    @property
    def _places(self) -> list[PathLike]:
        return as_list(self.region) + as_list(self.skip)

    @property
    def bed_paths(self) -> list[Path]:
        return [path for path in map(user_path, self._places) if os.path.isfile(path)]

    @property
    def is_selective(self) -> bool:
        """Whether only a part of a genome is wanted."""
        return bool(self._places) or self.masked == "skip"

    @property
    def is_partial(self) -> bool:
        """Whether only a part of a corpus is wanted, or its texts in pieces."""
        return bool(as_list(self.where)) or self.segment is not None

    def chosen(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        values = ((field, getattr(self, field.name)) for field in fields(self))
        return {
            field.name: value
            for field, value in values
            if (value is not None if field.default is None else value != field.default)
        }

    def refuse_except(self, allowed: Iterable[str], reason: str) -> None:
        """An option that would do nothing is a mistake."""
        for name in sorted(self.chosen().keys() - {*allowed, *PART_OPTIONS}):
            raise GpuburstError(f"--{name.replace('_', '-')} does not apply: {reason}.")
