"""The formats, and the rule that gives a file its format."""

import codecs
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from gpuburst.core.wording import Remarks
from gpuburst.readers import (
    bnc,
    conllu,
    contents,
    counts,
    fasta,
    plain,
    rows,
    tagged,
    tei,
    twobit,
    vertical,
)
from gpuburst.readers.contents import MATRIX, TEXTS, WORD_LIST
from gpuburst.readers.files import COMPRESSED, read_head
from gpuburst.readers.items import Items, as_strings
from gpuburst.readers.options import Reading
from gpuburst.readers.tables import is_header

HEAD_BYTES = 4096


class TextFormat(NamedTuple):
    read: Callable[[Path, Reading, Remarks], Items]
    layers: tuple[str, ...] = ("word",)
    is_tokenised: bool = False  # white space already separates the tokens
    options: tuple[str, ...] = ()  # those that apply to some formats only


LAYERS = ("word", "lemma", "tag")
TEXT_FORMATS = {
    "text": TextFormat(plain.read),
    "tei": TextFormat(tei.read, LAYERS, options=("text_element",)),
    "bnc": TextFormat(bnc.read, LAYERS, True, ("column",)),
    "conllu": TextFormat(conllu.read, LAYERS, True, ("column",)),
    "vertical": TextFormat(vertical.read, LAYERS, True, ("column", "text_element")),
    "tagged": TextFormat(tagged.read, ("word", "tag"), True),
    TEXTS: TextFormat(rows.read, options=("column",)),
}
COUNT_FORMATS = {MATRIX: counts.read_matrix, WORD_LIST: counts.read_word_list}
DNA_FORMATS = {"fasta": fasta.read, "2bit": twobit.read}
SERIES = contents.SERIES
READABLE = (*TEXT_FORMATS, *COUNT_FORMATS, *DNA_FORMATS, SERIES)
EMPTY, ARCHIVE, ANY_TABLE, XML = "empty", "an archive", "a table", "XML"
DOCUMENT = "a formatted document (save it as plain text)"
FAMILIES = {ANY_TABLE: (TEXTS, *COUNT_FORMATS, SERIES), XML: ("tei", "bnc", "vertical")}
TABLE_ENDINGS = (
    "csv",
    "tsv",
    "tab",
    "xlsx",
    "xlsm",
    "xls",
    "ods",
    "parquet",
    "json",
    "jsonl",
    "ndjson",
)

_ENDINGS = {
    "fasta": "fa fasta fna fas fsa ffn mfa faa",
    "2bit": "2bit",
    "conllu": "conllu conllup conll",
    "vertical": "vrt vert",
    XML: "xml tei",
    SERIES: "npy npz",
    ANY_TABLE: " ".join(TABLE_ENDINGS),
    ARCHIVE: "zip tar tgz tbz2 txz",
    "FASTQ": "fq fastq",
    DOCUMENT: "pdf doc docx odt rtf epub html htm pages",
    "an archive of another kind than zip or tar": "7z rar",
    "genome data other than sequences": "fai gzi dict bed bedgraph bw gff gff3 gtf vcf gb gbk sam",
    "not a text": "png jpg jpeg gif svg db ini py r sh ipynb log bak tmp md5 xsd rng dtd mtx "
    "yaml yml toml cff css js xsl",
}
BY_ENDING = {f".{ending}": name for name, endings in _ENDINGS.items() for ending in endings.split()}
ENDING = re.compile(r"(?=.*[A-Za-z])[A-Za-z0-9]{1,8}")
FASTA_HEAD = re.compile(rb"\s*>.*[\r\n]+(>.*[\r\n]+)*[ACGTUNRYSWKMBDHV-]+\s*?([\r\n]|\Z)", re.I)
XML_HEAD = re.compile(rb"\s*<(\?xml|TEI|teiCorpus)")
JSON_HEAD = re.compile(rb'\s*\{\s*"[^"]*"\s*:')
LIST_ROW = re.compile(rb"(?m)^(?:(?:\d+\t)*[^\t\n ]+(?:\t[\d.,]+)+|(?:\d+\t)+[^\t\n ]+)\s*?$")
SPACED_ROW = re.compile(rb"(?m)^ *(?:\d+ +[^\s\d]\S*|[^\s\d]\S* +\d+) *$")  # as from `uniq -c`


def split_ending(name: str) -> tuple[str, str]:
    """A file's name without its ending and its compression, and that ending."""
    stem, dot, ending = name.rpartition(".")
    if stem and f".{ending.lower()}" in COMPRESSED:
        return split_ending(stem)
    is_ending = stem and ENDING.fullmatch(ending)
    return (stem, dot + ending.lower()) if is_ending else (name, "")


def without_endings(paths: pa.Array) -> pa.Array:
    """A label such as that of `notes.csv#a.txt` is no file's name, and stays whole."""
    labelled = pc.match_substring_regex(paths, r"\.[A-Za-z0-9]+#").to_numpy(False)
    stems = [split_ending(path)[0] for path in paths.filter(~labelled).to_pylist()]
    return pc.replace_with_mask(paths, ~labelled, as_strings(stems))


def _head(path: Path, encoding: str | None) -> bytes:
    head = read_head(path, HEAD_BYTES)
    if head[:4] in twobit.BYTE_ORDERS:
        return head
    is_wide = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if is_wide or (encoding and b"\0" in head):
        head = head.decode("utf-16" if is_wide else encoding or "", "replace").encode()
    return head.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _has_mostly(row: re.Pattern[bytes], head: bytes) -> bool:
    return len(row.findall(head)) >= max(3, 0.9 * (head.strip().count(b"\n") - head.count(b"\n#")))


def _is_headed_table(head: bytes) -> bool:
    """Spreadsheets and concordancers save their tables as .txt."""
    header, *rows = (x.split("\t") for x in head.decode(errors="replace").split("\n") if x)
    is_steady = sum(len(row) > 1 for row in rows) > 0.9 * (len(rows) - 1) >= 0
    return is_steady and len(header) == len(rows[0]) > 1 and is_header(header, None)


def format_of(path: Path, encoding: str | None) -> str:
    """One of `READABLE`, `EMPTY`, `ARCHIVE`, `ANY_TABLE`, or a few words on what the file is."""
    ending = split_ending(path.name)[1]
    if ending != ".txt" and os.path.isdir(path):  # a zarr array
        return SERIES
    if (named := BY_ENDING.get(ending)) and named != XML:
        return named
    head = _head(path, encoding)
    if head[:4] in twobit.BYTE_ORDERS:
        return "2bit"
    if head.startswith((b"%PDF", b"{\\rtf")):
        return DOCUMENT
    if b"\0" in head and ending != ".txt" and not named:
        return "not a text (if it is UTF-16, give --encoding utf-16-le)"
    if not head.strip():
        return EMPTY
    if b"\t" in head and not re.search(rb"<(TEI|teiCorpus|bncDoc)\b", head):
        if conllu.HEAD.search(head):
            return "conllu"
        if vertical.is_vertical(head):
            return "vertical"
        if _has_mostly(LIST_ROW, head) or _is_headed_table(head):
            return ANY_TABLE
    if SPACED_ROW.match(head) and _has_mostly(SPACED_ROW, head):
        return "a word list with spaces (put a tab between word and count)"
    if b"<bncDoc" in head:
        return "bnc"
    if named or XML_HEAD.match(head):
        return "tei"
    if head.lstrip()[:1] == b">" and FASTA_HEAD.match(head):
        return "fasta"
    if JSON_HEAD.match(head):
        return ANY_TABLE
    return "tagged" if tagged.is_tagged(head) else "text"
