"""TEI XML: the body of each `<TEI>` element is one text."""

from collections.abc import Iterator, Mapping
from itertools import chain, groupby
from pathlib import Path
from typing import Any

from lxml import etree

from gpuburst.core.errors import GpuburstError
from gpuburst.core.wording import Remarks, listed
from gpuburst.readers.files import at_breaks
from gpuburst.readers.items import Heading, Items, as_strings
from gpuburst.readers.layers import Layer
from gpuburst.readers.limits import check_nesting
from gpuburst.readers.markup import feed, header_fields
from gpuburst.readers.options import Reading

XML_ID = "{http://www.w3.org/XML/1998/namespace}id"
DOCUMENTS = {"TEI", "TEI.2"}
OUTSIDE_BODY = {"teiHeader", "front", "back", "standOff"}
NOT_RUNNING_TEXT = {"note", "fw", "del", "desc", "figDesc", "rdg", "index"}
UNEDITED = {"sic", "orig", "abbr"}
INCLUDE = "{http://www.w3.org/2001/XInclude}include"
ATTRIBUTES = {"word": (), "lemma": ("lemma",), "tag": ("pos", "type", "ana")}
WORD_MARK = "\0"  # XML cannot hold it
# These end a word. Any other element may stand inside one.
BREAKING = {
    *("body", "div", "p", "ab", "head", "l", "lg", "lb", "br", "sp", "speaker", "stage", "u", "s"),
    *("w", "pc", "list", "item", "label", "table", "row", "cell", "figure", "gap", "space", "cit"),
    *("trailer", "opener", "closer", "salute", "signed", "dateline", "byline", "epigraph"),
    *("argument", "postscript", "addrLine", "castItem", "bibl", "milestone"),
    *("note", "titlePart", "docTitle", "docAuthor", "docDate", "docImprint", "docEdition"),
    *(f"div{level}" for level in range(8)),
}


class _Collector:
    """An lxml parser target that keeps the running text, and builds no tree."""

    def __init__(self, path: Path, wanted: str, layer: str) -> None:
        self.path, self.wanted, self.annotations = path, wanted, ATTRIBUTES[layer]
        self.skipped = NOT_RUNNING_TEXT | (OUTSIDE_BODY if wanted == "body" else {"teiHeader"})
        self.skipped -= {wanted}
        self.open: list[tuple[str, bool, bool]] = [("", False, False)]  # name, kept, skipped
        self.texts: list[tuple[Heading, list[str]]] = [(Heading("", {}), [])]
        self.header: Any = None  # builds the header's tree, while that is open
        self.choices: list[list[tuple[bool, list[str]]]] = []  # is each form unedited, and its text
        self.includes: list[str] = []
        self.documents = self.header_depth = 0
        self.has_found = self.is_joining = False

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        name = tag.rpartition("}")[2]
        parent, is_kept, is_skipped = self.open[-1]
        check_nesting(self.path, len(self.open))
        if name == "teiHeader" and self.header is None:
            self.header, self.header_depth = etree.TreeBuilder(), len(self.open)
        if self.header is not None:
            self.header.start(name, {k: v for k, v in attributes.items() if k.isidentifier()})
        is_skipped |= name in self.skipped
        is_kept = (is_kept or name == self.wanted) and not is_skipped
        self.has_found |= is_kept
        self.includes += [attributes.get("href", "")] if tag == INCLUDE and not is_skipped else []
        if name == "choice":
            self.choices.append([])
        elif parent == "choice":
            self.choices[-1].append((name in UNEDITED, []))
        if name in DOCUMENTS and parent:
            self.documents += 1
            self.texts.append((Heading(attributes.get(XML_ID) or str(self.documents), {}), []))
        if attributes and attributes.get("break") == "no":
            self._join_word()
        elif name in BREAKING:
            self.data("\n")
        self.open.append((name, is_kept, is_skipped))
        if self.annotations and name == "w" and parent != "w" and is_kept:
            value = next(filter(None, map(attributes.get, self.annotations)), "")
            self._pieces().append(f"{WORD_MARK}{value}{WORD_MARK}")

    def end(self, tag: str) -> None:
        if self.header is not None:
            self.header.end(self.open[-1][0])
            if len(self.open) - 1 == self.header_depth:
                self.texts[-1][0].fields.update(header_fields(self.header.close()))
                self.header = None
        if self.open[-1][0] in BREAKING or self.open[-1][0] == self.wanted:
            self.data("\n")
        if self.open.pop()[0] == "choice":  # its first edited form, or else its first
            forms = self.choices.pop()
            self.data("".join(min(forms, key=lambda form: form[0], default=(0, []))[1]))

    def data(self, text: str) -> None:
        name, is_kept, _ = self.open[-1]
        if self.header is not None:
            self.header.data(text)
        if is_kept and name != "choice":
            if self.is_joining:
                text = text.lstrip()
                self.is_joining = not text
            self._pieces().append(text)

    def _pieces(self) -> list[str]:
        return self.choices[-1][-1][1] if self.choices and self.choices[-1] else self.texts[-1][1]

    def close(self) -> None:
        pass

    def _join_word(self) -> None:
        pieces = self._pieces()
        while pieces and not pieces[-1].strip():
            pieces.pop()
        if pieces and self.open[-1][1]:
            pieces[-1] = pieces[-1].rstrip().removesuffix("-")
            self.is_joining = True


def _parse(path: Path, reading: Reading, remarks: Remarks) -> Iterator[tuple[Heading, str]]:
    collector = _Collector(path, reading.text_element or "body", reading.layer)
    for _ in feed(path, reading.encoding, remarks, collector):
        *whole, (heading, pieces) = collector.texts
        yield from ((heading, "".join(pieces)) for heading, pieces in whole)
        if not collector.annotations:
            yield heading, "".join(pieces[:-8])  # the last few may yet be joined to a word
            del pieces[:-8]
        collector.texts = [(heading, pieces)]
    if collector.includes:
        raise GpuburstError(
            f"{path} includes {listed(collector.includes, 3)}, and no other file is loaded. "
            "Join them first, for example with `xmllint --xinclude`."
        )
    if not collector.has_found:
        raise GpuburstError(
            f"{path} has no <{collector.wanted}> element. "
            "Name the element that holds the text with --text-element."
        )
    yield from ((heading, "".join(pieces)) for heading, pieces in collector.texts)


def _annotated(pieces: Iterator[str], layer: Layer) -> list[str]:
    """Each `<w>` left its annotation between two marks, and then its text as a line."""
    parts = "".join(pieces).split(WORD_MARK)
    if len(parts) == 1 and parts[0].strip():
        raise GpuburstError(f"{layer.path} has no <w> with a {layer.name}. Drop --layer.")
    words = [part.lstrip().partition("\n")[0] for part in parts[2::2]]
    return layer.passages(as_strings(words), as_strings(parts[1::2]), [])


def _text(group: Iterator[tuple[Heading, str]], layer: Layer) -> tuple[Heading, str, Iterator[str]]:
    """A text's heading, its first passage and the others. By then its header has been parsed."""
    heading, first = next(group)
    pieces = chain([first], (piece for _, piece in group))
    passages = at_breaks(pieces) if layer.name == "word" else iter(_annotated(pieces, layer))
    return heading, next(filter(str.strip, passages), ""), passages


def read(path: Path, reading: Reading, remarks: Remarks) -> Items:
    layer, empty = Layer(reading.layer, path, remarks), list[Heading]()
    for _, group in groupby(_parse(path, reading, remarks), key=lambda passage: id(passage[0])):
        heading, first, others = _text(group, layer)
        # What lies around the documents of a <teiCorpus> is no text, but an empty <TEI> is one.
        empty = [] if first or heading.label else [heading]
        yield from () if empty else chain([heading, first], others)
    yield from empty
    layer.close()
