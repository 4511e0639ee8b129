"""The formats, and the rule that gives a file its format."""

import codecs
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from gpuburst.core.wording import Remarks
from gpuburst.readers import fasta, plain, tagged, tei, twobit
from gpuburst.readers.files import open_bytes
from gpuburst.readers.options import Reading

HEAD_BYTES = 4096


class TextFormat(NamedTuple):
    # Yields (label, passage). A file that holds several texts gives each a label of its own.
    read: Callable[[Path, Reading, Remarks], Iterator[tuple[str, str]]]
    layers: tuple[str, ...] = ("word",)
    is_tokenised: bool = False  # white space already separates the tokens


TEXT_FORMATS = {
    "text": TextFormat(plain.read),
    "tei": TextFormat(tei.read),
    "tagged": TextFormat(tagged.read, ("word", "tag"), is_tokenised=True),
}
DNA_FORMATS = {"fasta": fasta.read, "2bit": twobit.read}
SERIES = "series"
READABLE = (*TEXT_FORMATS, *DNA_FORMATS, SERIES)
EMPTY = "empty"

COMPRESSED = {".gz", ".bgz", ".xz", ".bz2", ".zst"}
_ENDINGS = {
    "fasta": "fa fasta fna fas fsa ffn mfa faa",
    "2bit": "2bit",
    "tei": "xml tei",
    SERIES: "csv tsv npy npz",
    "FASTQ": "fq fastq",
    "a table": "xlsx xls ods parquet json jsonl",
    "a formatted document": "pdf doc docx odt rtf epub html htm pages",
    "an archive": "zip tar tgz 7z rar",
    "annotated text": "conllu conll vrt vert",
    "genome data other than sequences": "fai gzi dict bed bedgraph bw gff gff3 gtf vcf gb gbk sam",
    "not a text": "png jpg jpeg gif svg db ini py r sh ipynb log bak tmp md5 xsd rng dtd",
}
BY_ENDING = {f".{ending}": name for name, endings in _ENDINGS.items() for ending in endings.split()}
FASTA_HEAD = re.compile(rb"\s*>.*[\r\n]+(>.*[\r\n]+)*[ACGTUNRYSWKMBDHV-]+\s*?([\r\n]|\Z)", re.I)
XML_HEAD = re.compile(rb"\s*<(\?xml|TEI|teiCorpus)")


def split_ending(name: str) -> tuple[str, str]:
    """A file's name without its ending and its compression, and that ending."""
    stem, dot, ending = name.rpartition(".")
    if stem and f".{ending.lower()}" in COMPRESSED:
        return split_ending(stem)
    is_ending = stem and re.fullmatch(r"(?=.*[A-Za-z])[A-Za-z0-9]{1,8}", ending)
    return (stem, dot + ending.lower()) if is_ending else (name, "")


def format_of(path: Path) -> str:
    """One of `READABLE`, `EMPTY`, or a few words on what the file is."""
    if path.is_dir():  # a zarr array
        return SERIES
    ending = split_ending(path.name)[1]
    if ending in BY_ENDING:
        return BY_ENDING[ending]
    with open_bytes(path) as stream:
        head = stream.read(HEAD_BYTES)
    if head[:4] in twobit.BYTE_ORDERS:
        return "2bit"
    is_wide = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if head.startswith(b"%PDF") or (b"\0" in head and not is_wide and ending != ".txt"):
        return "not a text"
    head = head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff")  # enough to see its shape
    if not head.strip():
        return EMPTY
    if head.lstrip()[:1] == b">" and FASTA_HEAD.match(head.replace(b"\r", b"\n")):
        return "fasta"
    if XML_HEAD.match(head):
        return "tei"
    return "tagged" if tagged.is_tagged(head) else "text"
