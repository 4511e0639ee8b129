import gzip
import re
from collections import Counter

import naive
import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st
from reading import counts_of, texts_of

import gpuburst as gb
from gpuburst.readers import files, vocabulary
from gpuburst.store import corpus_writing


@pytest.fixture
def tokens(write):
    def read(content, name="a.txt", **options):
        return texts_of(gb.open(write({name: content}), **options))["a"]

    return read


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I’m i'm", "i'm i'm"),
        ("café cafe\u0301", "café café"),
        ("well--then a—b _very_", "well then a b very"),
        ("'tis well-known, o'er-", "tis well-known o'er"),
        ("नमस्ते दुनिया", "नमस्ते दुनिया"),
        ("今天下雨。ラーメンok", "今 天 下 雨 ラ ー メ ン ok"),
        ("می\u200cگویم ශ්\u200dරී x\u200d", "می\u200cگویم ශ්\u200dරී x"),
        ("nan null NA true 007", "nan null na true 007"),
        ("hy\u00adphen non\u2011stop no\u00a0break ❤\ufe0f", "hyphen non-stop no break"),
    ],
)
def test_default_tokens(tokens, text, expected):
    assert tokens(text) == expected.split()


@given(st.text(" \n\t.,'-’_aAbÉe\u0301ßЖ1—\u00a0", max_size=200))
def test_tokens_match_the_naive_rule(tokens, text):
    assert tokens("x " + text) == ["x", *naive.tokens(text)]


def test_other_ways_to_tokenise(tokens):
    assert tokens("The cat, the END", keep_case=True) == ["The", "cat", "the", "END"]
    assert tokens("The cat, a--b", token_pattern=r"\S+") == ["the", "cat,", "a--b"]
    assert tokens("New York is", token_pattern=r"(new york)|\w+") == ["new york", "is"]
    assert tokens("a b|c", tokenizer=lambda text: text.split("|")) == ["a b", "c"]
    with pytest.raises(gb.GpuburstError, match="--token-pattern"):
        tokens("a", token_pattern="(")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text", ["I’m naïve – “so”\r\nit goes", "café", "Hyvää päivää äiti", "é à ç"]
)
def test_encodings(write, encoding, text):
    corpus = gb.open(write({"a.txt": text.encode(encoding)}))
    assert texts_of(corpus)["a"] == naive.tokens(text)
    assert any("a.txt" in note for note in corpus.notes) == (not encoding.startswith("utf-8"))


@pytest.mark.parametrize("encoding", ["cp1251", "utf-16-le"])
def test_other_encodings_must_be_named(tokens, encoding):
    content = "Береги честь смолоду, говорил отец".encode(encoding)
    with pytest.raises(gb.GpuburstError, match="--encoding"):
        tokens(content)
    assert tokens(content, encoding=encoding)[0] == "береги"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_pieces_and_batches_cut_no_word(write, monkeypatch, encoding):
    text = "".join(f"wörd{i % 50} " + "\r\n" * (i % 7 == 0) for i in range(3000))
    monkeypatch.setattr(files, "SAMPLE_BYTES", 100)
    monkeypatch.setattr(files, "PIECE_BYTES", 201)
    monkeypatch.setattr(corpus_writing, "BATCH_CHARACTERS", 999)
    corpus = gb.open(write({"a.txt.gz": gzip.compress(text.encode(encoding)), "b.txt": "wörd0"}))
    assert texts_of(corpus) == {"a": text.split(), "b": ["wörd0"]}
    assert corpus.counts.toarray().tolist() == [[60, 1]] + [[60, 0]] * 49


def test_gutenberg_header_and_footer(tokens):
    start = "*** START OF THE PROJECT GUTENBERG EBOOK A LONG\r\nTITLE ***"
    end = "***END OF THIS PROJECT GUTENBERG EBOOK A***"
    assert tokens(f"head\r\n{start}\r\n*** End of part one ***\r\n{end}\r\nlicence") == [
        "end",
        "of",
        "part",
        "one",
    ]


def test_stray_files_are_left_out_and_named(write):
    strays = {
        ".DS_Store": b"\0\1",
        "__MACOSX/a.txt": "x",
        "README": "x",
        "README_data.txt": "x",
        "CITATION.cff": "x",
        "DATA_LICENSE.txt": "x",
        "b.pdf": "%PDF",
        "c": b"\0",
    }
    corpus = gb.open(write({"a.txt": "text", "void.txt": ""} | strays))
    assert texts_of(corpus) == {"a": ["text"], "void": []}
    for name in [*strays, "void"]:
        assert name.split("/")[0] in " ".join(corpus.notes)


def test_globs_include_and_exclude(write):
    folder = write({"a.txt": "x", "b.txt": "x", "sub/a.txt": "x", "[1].txt": "x"})
    assert list(texts_of(gb.open(folder / "**/a.txt"))) == ["a", "sub/a"]
    assert list(texts_of(gb.open(folder, include="[ab].txt", exclude=["sub/*"]))) == ["a", "b"]
    assert list(texts_of(gb.open([folder / "[1].txt", folder / "[1].txt"]))) == ["[1]"]


def test_tagged_text(tokens):
    text = "\n\tThe/at jury/nn said/vbd 1/2/cd U.S./np ``/`` ./.\n"
    assert tokens(text, "a") == ["the", "jury", "said", "1/2", "u.s."]
    assert tokens(text, "a", layer="tag") == ["at", "nn", "vbd", "cd", "np"]
    assert tokens("The/at jury/nn", format="text") == ["the", "at", "jury", "nn"]
    assert tokens("this and/or that") == ["this", "and", "or", "that"]


def test_brown(brown):
    assert len(brown.names) == 500
    assert "Left out as files of another format than tagged (1): CONTENTS." in brown.notes
    assert (brown.metadata["genre"] == "news").sum() == 44


def tei_of(body, prolog=""):
    return f"""{prolog}<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><p>head</p></teiHeader>
    <text><front><p>front</p></front><body>{body}</body><back>back</back></text></TEI>"""


@pytest.mark.parametrize("piece_bytes", [7, 1 << 20])
@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("<head>One</head><p>un<hi>believ</hi>able</p><l>a</l><l>b</l>", "one unbelievable a b"),
        ("<p>word<note>a <hi>note</hi></note> next<!-- no --> in<pb/>side</p>", "word next inside"),
        ('<p>a<lb/>b hy-\n  <lb break="no"/>\n phen</p>', "a b hyphen"),
        ("<p><choice><sic>teh</sic><corr>the</corr></choice> <sic>wrod</sic></p>", "the wrod"),
        (
            "a<choice> <unclear>t</unclear> <unclear>n</unclear> </choice>e<note>n</note>it",
            "ate it",
        ),
        ("<choice><orig>vp</orig><sic>up</sic></choice><titlePart>a</titlePart>b", "vp a b"),
        ("<s><w>a</w><w>b</w></s>caf&#233; &amp; <![CDATA[<c>]]>", "a b café c"),
    ],
)
def test_tei(tokens, monkeypatch, piece_bytes, body, expected):
    monkeypatch.setattr(files, "PIECE_BYTES", piece_bytes)
    assert tokens(tei_of(body), "a.xml") == expected.split()


def test_each_document_of_a_tei_corpus_is_a_text(write):
    documents = tei_of("one").replace("<TEI", '<TEI xml:id="x"') + tei_of("two")
    corpus = gb.open(write({"a.xml": f"<teiCorpus>{documents}</teiCorpus>"}))
    assert texts_of(corpus) == {"a.xml#x": ["one"], "a.xml#2": ["two"]}


def test_entities(tokens, tmp_path):
    assert tokens(tei_of("&me;", '<!DOCTYPE TEI [<!ENTITY me "myself">]>'), "a.xml") == ["myself"]
    (tmp_path / "secret").write_text("secret")
    outside = f'<!DOCTYPE TEI [<!ENTITY me SYSTEM "file://{tmp_path}/secret">]>'
    for prolog in (outside, '<!DOCTYPE TEI SYSTEM "tei.dtd">', ""):
        with pytest.raises(gb.GpuburstError, match="'me'"):
            tokens(tei_of("a&me;b", prolog), "a.xml")


def test_an_included_file_is_not_dropped_in_silence(tokens):
    with pytest.raises(gb.GpuburstError, match=r"includes ch2\.xml"):
        tokens(
            tei_of('a <include xmlns="http://www.w3.org/2001/XInclude" href="ch2.xml"/>'), "a.xml"
        )


@pytest.mark.parametrize("encoding", ["latin-1", "mac_roman", "utf-16-le"])
def test_xml_in_a_named_encoding(tokens, encoding):
    content = tei_of("café", '<?xml version="1.0" encoding="UTF-8"?>').encode(encoding)
    assert tokens(content, "a.xml", encoding=encoding) == ["café"]


def test_bgzip_that_is_cut_between_blocks(tokens):
    block = b"\x1f\x8b\x08\x04" + bytes(6) + b"\x06\0BC\x02\0\0\0" + gzip.compress(b"word ")[10:]
    assert tokens(block * 2 + files.BGZIP_END, "a.txt.gz") == ["word"] * 2
    with pytest.raises(gb.GpuburstError, match="truncated"):
        tokens(block * 2, "a.txt.gz")


def test_xml_that_is_not_tei(tokens):
    with pytest.raises(gb.GpuburstError, match="--text-element"):
        tokens("<doc><t>a</t></doc>", "a.xml")
    assert tokens("<doc>x<t>a</t><t>b</t></doc>", "a.xml", text_element="t") == ["a", "b"]
    with pytest.raises(gb.GpuburstError, match=r"a\.xml is not well-formed.*line 2"):
        tokens(tei_of("<p>"), "a.xml")


def test_compiled_patterns_keep_their_flags(tokens):
    assert tokens("café au", token_pattern=re.compile(r"\w+", re.ASCII)) == ["caf", "au"]
    assert tokens("Ab c", token_pattern=re.compile("[a-z] + # x", re.I | re.X), keep_case=True) == [
        "Ab",
        "c",
    ]
    assert tokens("a1b", token_pattern=regex.compile(r"[\w--\d]+", regex.V1)) == ["a", "b"]


@pytest.mark.parametrize(
    "options",
    [
        {"token_pattern": re.compile(b"a")},
        {"token_pattern": 5},
        {"tokenizer": "split"},
        {"tokenizer": str.upper},
        {"tokenizer": lambda text: [1]},
        {"tokenizer": str.split, "token_pattern": "a"},
        {"encoding": "hex"},
        {"include": 5},
        {"column": "text"},
        {"text_element": "p"},
        {"layer": "lemma"},
    ],
)
def test_options_that_cannot_serve_are_named(tokens, options):
    with pytest.raises(gb.GpuburstError, match=next(iter(options)).replace("_", ".")):
        tokens("a b", **options)


@pytest.mark.parametrize("name", ["~draft", "~$a"])
def test_a_name_may_start_with_a_tilde(write, monkeypatch, name):
    monkeypatch.chdir(write({f"{name}.txt": "word", f"{name}.tsv": f"file\tsex\n{name}\tF"}))
    corpus = gb.ingest(f"{name}.txt", f"{name}.zarr", metadata=f"{name}.tsv")
    assert texts_of(corpus) == {name: ["word"]}
    assert gb.open(f"{name}.zarr").metadata["sex"].tolist() == ["F"]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le"])
def test_a_wide_encoding_needs_no_mark_and_no_ending_if_it_is_named(tokens, encoding):
    assert tokens("Two words".encode(encoding), "a", encoding=encoding) == ["two", "words"]
    assert tokens("Two/cd ./.".encode(encoding), "a", encoding=encoding) == ["two"]
    with pytest.raises(gb.GpuburstError, match="--encoding"):
        tokens("Two words".encode(encoding), "a")


def test_tei_layers_and_header(write):
    header = """<fileDesc><titleStmt><title>A <hi>tale</hi></title><author>Anon</author></titleStmt>
    </fileDesc><profileDesc><creation><date when="1891">then</date></creation>
    <textDesc><e:authorGender xmlns:e="e" key="F"/></textDesc>
    <textClass><catRef scheme="#genre" target="#novel"/></textClass></profileDesc>"""
    body = '<w lemma="cat" pos="N">Cats</w><w pos="P">,</w>'
    body += '<note><w lemma="no">no</w></note><w pos="V">ran</w>'
    folder = write({"a.xml": tei_of(body).replace("<p>head</p>", header)})
    expected = {
        "title": "A tale",
        "author": "Anon",
        "date": "1891",
        "authorGender": "F",
        "genre": "novel",
    }
    assert gb.open(folder).metadata.loc["a"].to_dict() == expected
    assert texts_of(gb.open(folder, layer="lemma")) == {"a": ["cat", "ran"]}
    assert texts_of(gb.open(folder, layer="tag")) == {"a": ["n", "v"]}
    with pytest.raises(gb.GpuburstError, match="no <w>"):
        gb.open(write({"a.xml": tei_of("plain")}), layer="tag")


def test_eltec_headers_agree_with_its_table(eltec):
    table = eltec.metadata
    assert table["authorGender"].tolist() == table["author-gender"].tolist()


def test_every_language_sample(data):
    corpus = gb.open(data / "languages")
    words = set(corpus.vocabulary.to_pylist())
    assert {"väinämöinen", "tür", "пугачев", "寶"} <= words
    assert any("cp1252 (2)" in note for note in corpus.notes)


@given(
    st.lists(
        st.lists(st.text("abé,-", min_size=1, max_size=20), max_size=40), min_size=1, max_size=5
    )
)
def test_the_table_of_chunks_grows_and_starts_again(write, monkeypatch, texts):
    monkeypatch.setattr(vocabulary, "FIRST_SLOTS", 4)
    monkeypatch.setattr(vocabulary, "MOST_POOL_BYTES", 200)
    monkeypatch.setattr(corpus_writing, "BATCH_CHARACTERS", 300)
    texts = {
        f"t{i}": " ".join(["x", *(y + "abababab" + y for y in x), *x, *x])
        for i, x in enumerate(texts)
    }
    corpus = gb.open(write({f"{name}.txt": text for name, text in texts.items()}))
    assert texts_of(corpus) == {name: naive.tokens(text) for name, text in texts.items()}
    assert counts_of(corpus) == {name: Counter(naive.tokens(x)) for name, x in texts.items()}
