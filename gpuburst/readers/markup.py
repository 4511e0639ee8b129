"""What TEI and the BNC share: a parser that loads nothing else, and the header's fields."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lxml import etree

from gpuburst.core.errors import GpuburstError
from gpuburst.core.wording import Remarks
from gpuburst.readers.files import read_blocks, read_text
from gpuburst.readers.limits import DEEPEST_NESTING, check_nesting, check_tree

# Where each field may stand in a header, best first.
FIELDS = {
    "title": ["fileDesc/titleStmt/title"],
    "author": ["fileDesc/titleStmt/author", "fileDesc/sourceDesc//author"],
    "date": [
        "profileDesc/creation/date",
        "profileDesc/creation[@date]",
        "fileDesc/sourceDesc//bibl[@type='firstEdition']/date",
        "fileDesc/sourceDesc//date",
    ],
    "language": ["profileDesc/langUsage/language"],
    "classCode": ["profileDesc/textClass/classCode"],
}
VALUES = ("key", "when", "date", "ident", "value")  # attributes that say it better than the text


def _blocks(path: Path, encoding: str | None, remarks: Remarks) -> Iterator[bytes]:
    """A file declares its own encoding. One that is named instead becomes UTF-8."""
    blocks = map(str.encode, read_text(path, encoding, remarks)) if encoding else read_blocks(path)
    yield next(blocks, b"").lstrip(b" \t\r\n")
    yield from blocks


@contextmanager
def _parser(path: Path, encoding: str | None, target: Any = None) -> Iterator[Any]:
    parser = etree.XMLParser(
        target=target,
        encoding=encoding and "utf-8",
        resolve_entities="internal",
        no_network=True,
        remove_comments=True,
        remove_pis=True,
        collect_ids=False,
    )
    try:
        yield parser
    except etree.XMLSyntaxError as error:
        check_nesting(path, (DEEPEST_NESTING + 1) * ("Excessive depth" in error.msg))
        remedy = "Name its encoding with --encoding" if "ncod" in error.msg else "Mend it there"
        raise GpuburstError(
            f"{path} is not well-formed XML: {' '.join(error.msg.split())}. {remedy}."
        ) from error
    # An entity from an outside DTD is no syntax error, but its text would be lost.
    log = parser.error_log if target is None else parser.feed_error_log
    for entry in log.filter_types([etree.ErrorTypes.WAR_UNDECLARED_ENTITY]):
        raise GpuburstError(
            f"{path}, line {entry.line}: {entry.message}. Outside DTDs are not read: "
            "write the character itself, or declare the entity in the file."
        )


def read_tree(path: Path, encoding: str | None, remarks: Remarks) -> Any:
    """Parsed in one call, which takes half the time of `feed`."""
    data = bytearray()
    for block in _blocks(path, encoding, remarks):
        data += block
        check_tree(path, len(data))
    with _parser(path, encoding) as parser:
        return etree.fromstring(bytes(data), parser)


def feed(path: Path, encoding: str | None, remarks: Remarks, target: Any) -> Iterator[None]:
    """Parses a file into `target`, and yields after each block."""
    with _parser(path, encoding, target) as parser:
        for block in _blocks(path, encoding, remarks):
            parser.feed(block)
            yield
        parser.close()


def _value(element: Any) -> str:
    given = next(filter(None, map(element.get, VALUES)), "")
    text = " ".join("".join(element.itertext()).split())
    return text or given if element.tag in ("author", "title") else given or text


def header_fields(header: Any) -> dict[str, str]:
    """The metadata of a `<teiHeader>` whose tags have no namespace."""
    fields = {}
    for name, places in FIELDS.items():
        values = (_value(element) for place in places for element in header.iterfind(place))
        fields[name] = next(filter(None, values), "")
    for element in header.iterfind("profileDesc/textDesc/*"):
        fields[element.tag] = _value(element)
    for element in header.iterfind("profileDesc/textClass/catRef"):
        targets = element.get("targets") or element.get("target", "")
        name = element.get("scheme", "").rpartition("#")[2] or "catRef"
        fields[name] = " ".join([*fields.get(name, "").split(), *targets.replace("#", "").split()])
    return {name: value for name, value in fields.items() if value}
