"""TEI XML: the body of each `<TEI>` element is one text."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from pathlib import Path

from lxml import etree

from gpuburst.core.errors import GpuburstError
from gpuburst.core.wording import Remarks, listed
from gpuburst.readers.files import PIECE_BYTES, at_breaks, open_bytes, read_text
from gpuburst.readers.options import Reading

XML_ID = "{http://www.w3.org/XML/1998/namespace}id"
DOCUMENTS = {"TEI", "TEI.2"}
OUTSIDE_BODY = {"teiHeader", "front", "back", "standOff"}
NOT_RUNNING_TEXT = {"note", "fw", "del", "desc", "figDesc", "rdg", "index"}
UNEDITED = {"sic", "orig", "abbr"}
INCLUDE = "{http://www.w3.org/2001/XInclude}include"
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

    def __init__(self, wanted: str) -> None:
        self.wanted = wanted
        self.skipped = NOT_RUNNING_TEXT | (OUTSIDE_BODY if wanted == "body" else {"teiHeader"})
        self.skipped -= {wanted}
        self.open: list[tuple[str, bool, bool]] = [("", False, False)]  # name, kept, skipped
        self.texts: list[tuple[str, list[str]]] = [("", [])]
        self.choices: list[list[tuple[bool, list[str]]]] = []  # is each form unedited, and its text
        self.includes: list[str] = []
        self.documents = 0
        self.has_found = self.is_joining = False

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        name = tag.rpartition("}")[2]
        parent, is_kept, is_skipped = self.open[-1]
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
            self.texts.append((f"#{attributes.get(XML_ID, self.documents)}", []))
        if attributes and attributes.get("break") == "no":
            self._join_word()
        elif name in BREAKING:
            self.data("\n")
        self.open.append((name, is_kept, is_skipped))

    def end(self, tag: str) -> None:
        if self.open[-1][0] in BREAKING or self.open[-1][0] == self.wanted:
            self.data("\n")
        if self.open.pop()[0] == "choice":  # its first edited form, or else its first
            forms = self.choices.pop()
            self.data("".join(min(forms, key=lambda form: form[0], default=(0, []))[1]))

    def data(self, text: str) -> None:
        name, is_kept, _ = self.open[-1]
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


def _blocks(path: Path, encoding: str | None, remarks: Remarks) -> Iterator[bytes]:
    """A file declares its own encoding. One that is named instead becomes UTF-8."""
    if encoding:
        yield from (piece.encode() for piece in read_text(path, encoding, remarks))
        return
    with open_bytes(path) as stream:
        yield from iter(lambda: stream.read(PIECE_BYTES), b"")


def _parse(path: Path, reading: Reading, remarks: Remarks) -> Iterator[tuple[str, str]]:
    collector = _Collector(reading.text_element or "body")
    parser = etree.XMLParser(
        target=collector,
        encoding=reading.encoding and "utf-8",
        resolve_entities="internal",
        no_network=True,
    )
    try:
        for data in _blocks(path, reading.encoding, remarks):
            for start in range(0, len(data), PIECE_BYTES):
                parser.feed(data[start : start + PIECE_BYTES])
            *whole, (label, pieces) = collector.texts
            yield from ((label, "".join(pieces)) for label, pieces in whole)
            yield label, "".join(pieces[:-8])  # the last few may yet be joined to a word
            collector.texts = [(label, pieces[-8:])]
        parser.close()
    except etree.XMLSyntaxError as error:
        raise GpuburstError(f"{path} is not well-formed XML: {error.msg}.") from error
    # An entity from an outside DTD is no syntax error, but its text would be lost.
    for entry in parser.feed_error_log.filter_types([etree.ErrorTypes.WAR_UNDECLARED_ENTITY]):
        raise GpuburstError(
            f"{path}, line {entry.line}: {entry.message}. Outside DTDs are not read: "
            "write the character itself, or declare the entity in the file."
        )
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
    yield from ((label, "".join(pieces)) for label, pieces in collector.texts)


def read(path: Path, reading: Reading, remarks: Remarks) -> Iterator[tuple[str, str]]:
    for label, group in groupby(_parse(path, reading, remarks), key=lambda passage: passage[0]):
        for piece in at_breaks(piece for _, piece in group):
            if piece or label:
                yield label, piece
