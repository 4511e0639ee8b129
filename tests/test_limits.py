"""Archives, the stated limits, and damaged files of every format."""

import gzip
import io
import random
import tarfile
import zipfile
from contextlib import suppress

import pytest
from reading import texts_of
from test_annotated import BNC, CONLLU, VERTICAL
from test_table_readers import FORMS
from test_text_readers import tei_of

import gpuburst as gb
from gpuburst.readers import files, limits
from gpuburst.store import parts

MEMBERS = {
    "set/F/é.txt": "one two",
    "set/M/b.txt": "three",
    "set/README": "x",
    "__MACOSX/b.txt": "x",
}


def zipped(members):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def tarred(members, compression=""):
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode=f"w:{compression}") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            if isinstance(content, str):
                member.size = len(content)
            else:
                member.type, member.linkname = tarfile.SYMTYPE, str(content)
            archive.addfile(member, io.BytesIO(str(content).encode()))
    return stream.getvalue()


ARCHIVES = {
    "a.zip": zipped(MEMBERS),
    "a.tar": tarred(MEMBERS),
    "a.tgz": tarred(MEMBERS, "gz"),
    "a.tar.xz": tarred(MEMBERS, "xz"),
    "a.tar.bz2": tarred(MEMBERS, "bz2"),
}


@pytest.mark.parametrize("name", ARCHIVES)
def test_an_archive_reads_as_its_folder(write, name):
    scratch = write({"kept": ""})
    corpus = gb.open(write({name: ARCHIVES[name]}), tmp_dir=scratch, include="*.txt")
    assert texts_of(corpus) == {"F/é": ["one", "two"], "M/b": ["three"]}
    assert corpus.metadata["folder"].tolist() == ["F", "M"]
    assert len(list(scratch.iterdir())) == 2  # only the store has been added


def test_an_archive_beside_texts_is_read_only_if_named(write):
    folder = write({"c.txt": "four", "a.zip": zipped({"b.txt": "three"})})
    assert list(texts_of(gb.open(folder))) == ["c"]
    assert list(texts_of(gb.open([folder / "c.txt", folder / "a.zip"]))) == ["c", "a.zip/b"]


def test_nothing_outside_an_archive_is_read_or_written(write, tmp_path):
    secret, scratch = write({"secret.txt": "secret"}) / "secret.txt", write({"kept": ""})
    members = {"../" * 30 + f"{tmp_path}/a.txt": "one", f"{tmp_path}/b.txt": "two"}
    for name, content in [
        ("a.zip", zipped(members)),
        ("a.tar", tarred(members | {"c.txt": secret})),
    ]:
        corpus = gb.open(write({name: content}), tmp_dir=scratch)
        assert texts_of(corpus) == {"a": ["one"], "b": ["two"]}
    assert "Left out as links in an archive (1): c.txt." in corpus.notes
    assert not list(tmp_path.glob("*.txt"))


def test_a_fault_in_an_archive_names_the_member(write):
    path = write({"a.zip": zipped({"b.xml": "<TEI>"})}) / "a.zip"
    with pytest.raises(gb.GpuburstError, match=f"^{path}/b.xml is not well-formed"):
        gb.open(path)


@pytest.mark.parametrize(
    ("name", "size"), [("a.zip", -30), ("a.tgz", -4), ("a.tar", 2048), ("a.tar", 2200)]
)
def test_a_cut_archive_is_refused(write, name, size):
    with pytest.raises(gb.GpuburstError, match="again"):
        gb.open(write({name: ARCHIVES[name][:size]}))


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
REPEATED = "word " * 500_000
PAST_LIMITS = {
    "token.txt": ("a" * 1_000_001, "over 1,000,000 characters"),
    "marks.txt": ("a" + "\u0301\u0316" * 100_000, "over 1,000 combining marks"),
    "deep.xml": (tei_of("<hi>" * 100_000), "nested over 200 deep"),
    "bnc.xml": ("<bncDoc>" + "<s>" * 100_000, "nested over 200 deep"),
    "deep.vrt": ("<text>\n</text>\n" + "".join(f"<a{n}>\n" for n in range(300)), "nested over"),
    "deep.jsonl": ('{"text":' + "[" * 100_000, "nested too deeply"),
    "deep.zip": (zipped({"a/" * 300 + "b.txt": "x"}), "nested over"),
    "laughs.xml": (tei_of("&e10;", f'<!DOCTYPE TEI [<!ENTITY e0 "ha">{LAUGHS}]>'), "entit"),
    "wide.vrt": ("".join(f'<text a{n}="">\nx\n' for n in range(1001)), "over 1,000 fields"),
    "a.txt.gz": (gzip.compress(REPEATED.encode()), "over 200 times its size"),
    "a.zip": (zipped({"a.txt": REPEATED}), "over 200 times its size"),
    "a.tgz": (tarred({"a.txt": REPEATED}, "gz"), "over 200 times its size"),
    "line.jsonl": ('{"text": "' + REPEATED, "has a line of over"),
}


@pytest.mark.parametrize("name", PAST_LIMITS)
def test_past_a_limit(write, monkeypatch, name):
    monkeypatch.setattr(limits, "FREE_EXPANSION", 1 << 20)
    monkeypatch.setattr(files, "LONGEST_LINE", 1 << 20)
    content, message = PAST_LIMITS[name]
    with pytest.raises(gb.GpuburstError, match=message):
        gb.open(write({name: content}))


def test_up_to_a_limit(write, monkeypatch):
    deep = tei_of("<hi>" * 197 + "a" * 1_000_000 + "</hi>" * 197)
    assert gb.open(write({"a.xml": deep})).length == 1
    monkeypatch.setattr(parts, "MOST_SEGMENTS", 3)
    assert len(gb.open(write({"a.txt": "a b c"}), segment=1).names) == 3
    with pytest.raises(gb.GpuburstError, match="4 pieces"):
        gb.open(write({"a.txt": "a b c d"}), segment=1)


SAMPLES = FORMS | ARCHIVES | {
    "a.conllu": CONLLU,
    "a.vrt": VERTICAL,
    "bnc.xml": BNC,
    "tei.xml": tei_of('<w lemma="a" pos="b">a</w><choice><sic>b</sic></choice>c<lb break="no"/>d'),
    "tagged": "The/at jury/nn said/vbd ./.",
    "matrix.csv": "text,sex,the,cat,Total\nt1,F,1,2,3\nt2,M,3,0,3\n",
    "list.tsv": "document\tword\tcount\nt1\tthe\t1\nt2\tcat\t2\n",
}  # fmt: skip
INSERTS = [*(bytes([x]) for x in b'\0\n\r\t ",;<>/&#=[]{}\\-_09\xff'), "é\u2028".encode(), b""]


def damaged(content, chance):
    content = bytearray(content.encode() if isinstance(content, str) else content)
    for _ in range(chance.randint(1, 4)):
        start, other = (chance.randint(0, len(content)) for _ in range(2))
        stop = start + chance.choice([0, 0, 1, 1, 1, 5, 20, 20, len(content)])
        content[start:stop] = chance.choice([*INSERTS, *[content[other : other + 20]] * 5])
    return bytes(content)


def check_damaged(path, chance):
    """Any error but the package's own is a fault, and so is a store at odds with itself."""
    layers = ["word", "lemma", "tag"] if path.suffix in (".conllu", ".vrt", ".xml") else ["word"]
    with suppress(gb.GpuburstError):
        store = gb.open(path, layer=chance.choice(layers))
        if store.info()["kind"] == "corpus":
            assert store.counts.sum() == store.length
            assert len(store.metadata) == len(store.names) == store.counts.shape[1]


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_is_read_or_refused(tmp_path, name):
    chance = random.Random(name)
    for _ in range(15):
        (tmp_path / name).write_bytes(damaged(SAMPLES[name], chance))
        check_damaged(tmp_path / name, chance)
