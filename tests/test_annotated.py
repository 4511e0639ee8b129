"""CoNLL-U, vertical files and BNC XML."""

import pytest
from reading import texts_of

import gpuburst as gb
from gpuburst.readers import files


def conllu(*lines):
    rows = (x if x[:1] in "#" else "\t".join([*x.split("|"), *"_" * 10][:10]) for x in lines)
    return "\n".join(rows) + "\n"


CONLLU = conllu(
    *("# newdoc id = one", "# meta::genre = news", "# sent_id = 1", "1|Er|er|PRON|PPER"),
    *("2|ging|gehen|VERB|VVFIN", "4-5|zum", "4|zu|zu|ADP|APPR", "5|dem|der|DET|ART"),
    *("5.1|ging|gehen|VERB", "6|#|#|SYM", "7|.|.|PUNCT", "", "# newdoc id = void", "# newdoc"),
    *("# newdoc genre = blog", "1|10 000|_|NUM|$"),
)
VERTICAL = """<corpus id="c" year="1999">
<text id="one" title='A &amp; B'>
<s>
Cats\tNNS\tcat
<g/>
,\t,\t,
<\tSYM\t<
R&amp;D\tNN\t<unknown>
</s>
</text>
stray\tNN\tstray
<text id="two" year = 2001>
ran\tVBD\trun
</text>
</corpus>
"""
BNC = """<bncDoc xml:id="A00"><teiHeader><fileDesc><titleStmt><title> Tale </title></titleStmt>
</fileDesc><profileDesc><creation date="1991">1991</creation><textClass>
<catRef targets="WRI WRIASE2 WRIDOM1"/><classCode scheme="DLEE">W fict prose</classCode></textClass>
</profileDesc></teiHeader><wtext type="FICTION"><p><s n="1"><w c5="PNP" hw="she" pos="PRON">She </w>
<w c5="VDD" hw="do" pos="VERB">did</w><w c5="XX0" hw="not" pos="ADV">n't</w><c c5="PUN">, </c>
<mw c5="AV0"><w c5="PRF" hw="of" pos="PREP">of </w><w c5="NN1"
 hw="course" pos="SUBST">course</w></mw>
<gap desc="name"/><c c5="PUN">.</c></s></p></wtext></bncDoc>"""


def read(write, name, content, **options):
    texts = texts_of(gb.open(write({name: content}), **options))
    return {key.rpartition("#")[2]: " ".join(tokens) for key, tokens in texts.items()}


@pytest.mark.parametrize("name", ["a.conllu", "a.txt"])
@pytest.mark.parametrize(
    ("options", "one", "last"),
    [
        ({}, "er ging zu dem", "10_000"),
        ({"layer": "lemma"}, "er gehen zu der", "10_000"),
        ({"layer": "tag"}, "pron verb adp det", "num"),
        ({"layer": "tag", "column": "XPOS", "keep_case": True}, "PPER VVFIN APPR ART", "$"),
    ],
)
def test_conllu(write, name, options, one, last):
    assert read(write, name, CONLLU, **options) == {"one": one, "void": "", "3": last}


def test_conllu_metadata_and_faults(write):
    assert gb.open(write({"a.conllu": CONLLU})).metadata["genre"].tolist() == ["news", "", "blog"]
    assert read(write, "a.conllu", conllu("1|No", "2|newdoc")) == {"a": "no newdoc"}
    assert read(write, "a.conllup", "# global.columns = ID UPOS FORM\n1\tX\tplus") == {"a": "plus"}
    with pytest.raises(gb.GpuburstError, match="line 17: CoNLL-U needs"):
        read(write, "a.conllu", CONLLU + "2\tcut\tcu")
    with pytest.raises(gb.GpuburstError, match=r"No word .* has a lemma"):
        read(write, "a.conllu", conllu("1|word"), layer="lemma")


@pytest.mark.parametrize("name", ["a.vrt", "a.xml", "a"])
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, {"one": "cats r&d", "two": "ran"}),
        ({"layer": "lemma"}, {"one": "cat r&d", "two": "run"}),
        ({"layer": "lemma", "column": 2}, {"one": "nns nn", "two": "vbd"}),
        ({"text_element": "corpus"}, {"c": "cats r&d stray ran"}),
        ({"text_element": "s"}, {"1": "cats r&d"}),
    ],
)
def test_vertical(write, name, options, expected):
    assert read(write, name, VERTICAL, **options) == expected


def test_vertical_metadata(write):
    corpus = gb.open(write({"a.vrt": VERTICAL}))
    assert corpus.metadata[["title", "year"]].values.tolist() == [["A & B", "1999"], ["", "2001"]]
    assert "Tokens left out as outside <text> (1): 1 in a.vrt." in corpus.notes
    declared = "<!-- #vrt positional-attributes: ref lemma word -->\n<doc>\n1\tgo\twent\n</doc>"
    assert read(write, "a.vrt", declared) == {"1": "went"}
    assert read(write, "a.vrt", declared, layer="lemma") == {"1": "go"}
    assert read(write, "a.vrt", "one\ntwo\n") == {"a": "one two"}
    with pytest.raises(gb.GpuburstError, match=r"no <p> element. Its elements are corpus, text"):
        read(write, "a.vrt", VERTICAL, text_element="p")


@pytest.mark.parametrize(("name", "content"), [("a.conllu", CONLLU), ("a.vrt", VERTICAL)])
@pytest.mark.parametrize("piece_bytes", [1, 30, 100])
def test_pieces_and_line_ends_change_nothing(write, monkeypatch, name, content, piece_bytes):
    whole, options = (
        gb.open(write({name: content})),
        {"text_element": "text"} if "vrt" in name else {},
    )
    monkeypatch.setattr(files, "PIECE_BYTES", piece_bytes)
    pieces = gb.open(write({name: content.replace("\n", "\r\n").encode("utf-16")}), **options)
    assert texts_of(pieces) == texts_of(whole)
    assert pieces.metadata.equals(whole.metadata)


def test_bnc(write):
    assert read(write, "A00.xml", BNC) == {"A00": "she did n't of course"}
    assert read(write, "A00.xml", BNC, layer="lemma") == {"A00": "she do not of course"}
    assert read(write, "A00.xml", BNC, layer="tag") == {"A00": "pnp vdd xx0 prf nn1"}
    assert read(write, "A00.xml", BNC, layer="tag", column="pos")["A00"].startswith("pron verb")
    corpus = gb.open(write({"A00.xml": BNC}))
    fields = corpus.metadata.loc["A00", ["classCode", "WRIASE", "type", "date"]]
    assert fields.tolist() == ["W fict prose", "WRIASE2", "FICTION", "1991"]
    assert gb.show(corpus, word="of", context=1).table["left"].tolist() == ["n't ,"]


@pytest.mark.parametrize(
    ("name", "column", "starts", "options"),
    [
        ("en_ewt-ud-dev.conllu", 1, "# newdoc", {}),
        ("BT_18_001.vrt", 0, "<speaker", {"text_element": "speaker"}),
    ],
)
def test_real_files_against_a_plain_reading(data, name, column, starts, options):
    expected = []
    for line in (data / "formats" / name).read_text().splitlines():
        cells = line.split("\t")
        if line.startswith(starts):
            expected.append([])
        elif len(cells) > 2 and (column == 0 or cells[0].isdigit()):
            word = cells[column].lower().replace("’", "'").replace("&quot;", '"')
            expected[-1] += ["_".join(word.split())] * any(map(str.isalnum, word))
    corpus = gb.open(data / "formats" / name, **options)
    assert list(texts_of(corpus).values()) == expected
    for layer in ("lemma", "tag"):
        other = gb.open(data / "formats" / name, layer=layer, **options)
        assert other.offsets.tolist() == corpus.offsets.tolist()
