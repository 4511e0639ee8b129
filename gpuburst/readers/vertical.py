"""Vertical files of CWB and Sketch Engine: a token on each line, between lines of tags."""

import re
from collections import Counter
from html import unescape
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from gpuburst.core.errors import GpuburstError
from gpuburst.core.wording import Remarks, listed
from gpuburst.readers import lines
from gpuburst.readers.items import Heading, Items
from gpuburst.readers.layers import Layer
from gpuburst.readers.limits import check_nesting
from gpuburst.readers.options import Reading

TEXT_ELEMENTS = ("text", "doc")
SMALL_ELEMENTS = ("s", "p", "g", "sentence", "paragraph")
USUAL_COLUMNS = ["word", "pos", "lemma"]
LAYERS = {"word": ("word",), "tag": ("pos", "tag", "upos"), "lemma": ("lemma", "lempos")}
MARKUP = r"""^<([?!].*|/?[\pL_][^\s<>]*( [^\t]*|\s.*=.*["'] */?)?)>$"""
ATTRIBUTE = re.compile(r"""\s([^\s="']++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|([^\s>]++))""")
DECLARATION = r"^<!-- #vrt positional-attributes:"
ENTITY = re.compile(r"&#?\w{1,9};")
ENTITIES = {"&lt;": "<", "&gt;": ">", "&quot;": '"', "&apos;": "'", "&amp;": "&"}


def is_vertical(head: bytes) -> bool:
    """Whether nine in ten lines that are not tags start with a token, a tab and no number."""
    filled = [line for line in map(bytes.strip, head.splitlines()) if line]
    rows = [line for line in filled if line[:1] != b"<"]
    tokens = sum(bool(re.match(rb"[^\t ]+\t[^\t\d -][^\t ]*(\t|$)", row)) for row in rows)
    return tokens >= 0.9 * len(rows) and tokens >= (1 if len(rows) < len(filled) else 20)


def _name(line: str) -> str:
    return line[1:-1].split(None, 1)[0].strip("/")


def _attributes(line: str) -> dict[str, str]:
    fields = {name: a or b or c for name, a, b, c in ATTRIBUTE.findall(line)}
    if "&" not in line:
        return fields
    # Only whole entities, as `unescape` would also change an address such as `?a=1&copy=2`.
    return {name: ENTITY.sub(lambda x: unescape(x[0]), value) for name, value in fields.items()}


def _unescaped(cells: pa.Array) -> pa.Array:
    if b"&" in cells.buffers()[2].to_pybytes():
        for entity, character in ENTITIES.items():
            cells = pc.replace_substring(cells, entity, character)
    return cells


def _choose_column(path: Path, first: lines.Lines, reading: Reading, remarks: Remarks) -> int:
    declared = first.where(first.matching(DECLARATION)).text[:1].to_pylist()
    names = re.findall(r"\w+", declared[0].partition(":")[2].lower()) if declared else USUAL_COLUMNS
    if reading.column is not None:
        return lines.column_number(reading.column, names)
    for name in filter(names.__contains__, LAYERS[reading.layer]):
        if name != "word" and not declared:
            heading = f"Column {names.index(name) + 1} read as the {reading.layer}, in"
            remarks[heading].append(path.name)
        return names.index(name)
    raise GpuburstError(f"{path} has the columns {listed(names, 20)}. Choose one with --column.")


class _Structure:
    """Follows the tags, to tell where texts begin and what encloses them."""

    def __init__(self, path: Path, element: str | None) -> None:
        self.path, self.element = path, element
        self.outer: list[tuple[str, dict[str, str]]] = []
        self.texts = self.depth = 0

    def follow(self, line: str) -> Heading | None:
        name, closes, is_empty = _name(line), line[1] == "/", line[-2] == "/"
        if name == self.element:
            self.depth = int(not closes and not is_empty)
            return None if closes else self._heading(_attributes(line))
        if not self.depth and not is_empty:
            if name in (names := [each for each, _ in self.outer]):
                del self.outer[names.index(name) :]
            self.outer += [] if closes else [(name, _attributes(line))]
            check_nesting(self.path, len(self.outer))
        return None

    def _heading(self, fields: dict[str, str]) -> Heading:
        self.texts += 1
        label = fields.get("id") or str(self.texts)
        for name, attributes in reversed(self.outer):
            for key, value in attributes.items():
                fields[f"{name}_{key}" if key in fields else key] = value
        return Heading(label, fields)


def _tags(piece: lines.Lines) -> tuple[lines.Lines, lines.Lines]:
    """The lines of markup, and the lines of tokens."""
    is_markup = piece.starting("<")
    is_markup[is_markup] = piece.where(is_markup).matching(MARKUP)
    return piece.where(is_markup), piece.where(~is_markup)


def _opened(tags: lines.Lines) -> Counter[str]:
    found = pc.extract_regex(tags.text, r"^<(?P<name>[\pL_][^\s>/]*)").drop_null()
    return Counter({x["values"]: x["counts"] for x in found.field(0).value_counts().to_pylist()})


def read(path: Path, reading: Reading, remarks: Remarks) -> Items:
    pieces = lines.read(path, reading.encoding, remarks)
    if (first := next(pieces, None)) is None:
        return
    first_tags, first_rows = _tags(first)
    column, opened = _choose_column(path, first_tags, reading, remarks), _opened(first_tags)
    word_column = _choose_column(path, first_tags, Reading(), remarks)
    element = reading.text_element or next((x for x in opened if x in TEXT_ELEMENTS), None)
    structure, layer = _Structure(path, element), Layer(reading.layer, path, remarks)
    if element is None:  # the file is the text, with the attributes of an element that holds it all
        root = first_tags.where(first_tags.matching(r"^<[\pL_]")).text[:1].to_pylist()
        is_whole = root and opened[_name(root[0])] == 1
        yield Heading("", _attributes(root[0]) if is_whole else {})
        structure.depth = 1
        if parts := [name for name, count in opened.items() if count > 1]:
            heading = f"Read as one text, which --text-element can cut at {listed(parts)}"
            remarks[heading].append(path.name)
    outside = 0
    for tags, rows in chain([(first_tags, first_rows)], map(_tags, pieces)):
        # Sentences and the like are too many to look at one by one.
        passed = "|".join(name for name in SMALL_ELEMENTS if name != element)
        is_passed = tags.matching(rf"^<([?!]|/?({passed})[\s>/])")
        tags = tags.where(~is_passed & bool(element))
        values = _unescaped(rows.column(column))
        words = values if reading.layer == "word" else _unescaped(rows.column(word_column))
        passages = layer.passages(words, values, rows.numbers.searchsorted(tags.numbers))
        for line, passage in zip(["", *tags.text.to_pylist()], passages, strict=True):
            if line and (begun := structure.follow(line)):
                yield begun
            if not structure.depth:
                outside += len(passage.split())
            elif len(passage) > 1:
                yield passage
    if element and not structure.texts:
        known = f"Its elements are {listed(opened)}" if opened else "Drop --text-element"
        raise GpuburstError(f"{path} has no <{element}> element. {known}.")
    if outside:
        remarks[f"Tokens left out as outside <{element}>"].append(f"{outside:,} in {path.name}")
    layer.close()
