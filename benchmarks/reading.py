"""`ingest` of texts: beside CountVectorizer, at ten times the size, and on 100 million tokens."""

import json
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from lxml import etree
from sklearn.feature_extraction.text import CountVectorizer

import gpuburst as gb
from benchmarks import inputs
from benchmarks.timing import Row, best_time, command
from gpuburst.analyses.texts.collection import Texts

USUAL_TEXTS, TEXT_LENGTH = 500, 2000


def new_store() -> Path:
    """Replacing a store would add the time to delete it."""
    return Path(tempfile.mkdtemp(dir=inputs.SCRATCH), "read.zarr")


def ingest(source: Path, **options: Any) -> Any:
    return gb.ingest(source, new_store(), quiet=True, **options)


def generated_texts(n_texts: int, length: int, seed: int = 0) -> list[str]:
    """Words by Zipf's law, so that the vocabulary grows with the corpus."""
    ranks = np.random.default_rng(seed).zipf(1.35, n_texts * length) % 10**7
    words = pc.binary_join_element_wise("w", pa.array(ranks).cast(pa.string()), "")
    bounds = np.arange(0, len(words) + 1, length, np.int32)
    return pc.binary_join(pa.ListArray.from_arrays(bounds, words), " ").to_pylist()


def _vectorised(texts: Any, **options: Any) -> int:
    return int(CountVectorizer(token_pattern=r"\w+", **options).fit_transform(texts).sum())


def _frame(texts: list[str]) -> pd.DataFrame:
    numbers = np.arange(len(texts))
    return pd.DataFrame({"id": numbers, "group": np.where(numbers % 2, "a", "b"), "text": texts})


def _files(
    folder: Path, texts: list[str], form: str = "{}", item: str = "{}", ending: str = "txt"
) -> Path:
    for number, text in enumerate(texts):
        content = " ".join(map(item.format, text.split())) if item != "{}" else text
        (folder / f"t{number}.{ending}").write_text(form.format(content))
    return folder


def _zip(folder: Path, texts: list[str]) -> None:
    with zipfile.ZipFile(folder / "a.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for number, text in enumerate(texts):
            archive.writestr(f"t{number}.txt", text)


def _tar(folder: Path, texts: list[str]) -> None:
    (loose := folder / "loose").mkdir()
    with tarfile.open(folder / "a.tar.gz", "w:gz", compresslevel=1) as archive:
        archive.add(_files(loose, texts), "texts")
    shutil.rmtree(loose)


def _lines(folder: Path, texts: list[str], name: str, start: str, line: str, end: str) -> None:
    with (folder / name).open("w") as file:
        for number, text in enumerate(texts):
            file.write(start.format(number) + "".join(map(line.format, text.split())) + end)


def _matrix(folder: Path, texts: list[str]) -> None:
    vectorizer = CountVectorizer(max_features=TEXT_LENGTH)
    table = pd.DataFrame(
        vectorizer.fit_transform(texts).toarray(), columns=vectorizer.get_feature_names_out()
    )
    table.rename("t{}".format).to_csv(folder / "a.csv", index_label="text")


def _on_files(folder: Path, text_of: Callable[[Path], str]) -> int:
    return _vectorised(map(text_of, sorted(folder.iterdir())))


def _from_zip(folder: Path) -> int:
    with zipfile.ZipFile(folder / "a.zip") as archive:
        return _vectorised(map(archive.read, archive.namelist()))


def _from_tar(folder: Path) -> int:
    with tarfile.open(folder / "a.tar.gz", "r|gz") as archive:
        return _vectorised(archive.extractfile(each).read() for each in archive if each.isfile())


def _from_lines(path: Path, start: str, column: int) -> int:
    texts: list[list[str]] = []
    with path.open() as file:
        for line in file:
            if line.startswith(start):
                texts.append([])
            elif "\t" in line:
                texts[-1].append(line.split("\t", column + 1)[column].lower())
    return int(CountVectorizer(analyzer=iter).fit_transform(texts).sum())


def _from_json(folder: Path) -> int:
    with (folder / "a.jsonl").open() as file:
        return _vectorised(json.loads(line)["text"] for line in file)


def _xml_text(path: Path) -> str:
    return etree.tostring(etree.parse(path), method="text", encoding="unicode")


def _bnc_words(path: Path) -> str:
    return " ".join([word.text for word in etree.parse(path).iter("w")])


def _untagged(path: Path) -> str:
    return " ".join(item.rpartition("/")[0] for item in path.read_text().split())


# For each format: how to write it into a folder, and how its tokens are counted without gpuburst.
FORMATS: dict[str, tuple[Callable[..., Any], Callable[[Path], int]]] = {
    "plain text": (_files, partial(_on_files, text_of=Path.read_text)),
    "zip": (_zip, _from_zip),
    "tar.gz": (_tar, _from_tar),
    "CSV": (
        lambda folder, texts: _frame(texts).to_csv(folder / "a.csv", index=False),
        lambda folder: _vectorised(pd.read_csv(folder / "a.csv")["text"]),
    ),
    "JSON Lines": (
        lambda folder, texts: _frame(texts).to_json(
            folder / "a.jsonl", orient="records", lines=True
        ),
        _from_json,
    ),
    "Parquet": (
        lambda folder, texts: _frame(texts).to_parquet(folder / "a.parquet"),
        lambda folder: _vectorised(pd.read_parquet(folder / "a.parquet")["text"]),
    ),
    "TEI": (
        partial(_files, form="<TEI><text><body><p>{}</p></body></text></TEI>", ending="xml"),
        partial(_on_files, text_of=_xml_text),
    ),
    "BNC XML": (
        partial(
            _files,
            form="<bncDoc><wtext>{}</wtext></bncDoc>",
            item='<w c5="NN1" hw="{0}" pos="SUBST">{0}</w>',
            ending="xml",
        ),
        partial(_on_files, text_of=_bnc_words),
    ),
    "`word/tag`": (partial(_files, item="{}/nn"), partial(_on_files, text_of=_untagged)),
    "CoNLL-U": (
        partial(
            _lines,
            name="a.conllu",
            start="# newdoc id = t{}\n",
            line="1\t{0}\t{0}\tNOUN\tNN\t_\t0\troot\t_\t_\n",
            end="\n",
        ),
        lambda folder: _from_lines(folder / "a.conllu", "# newdoc", 1),
    ),
    "vertical": (
        partial(
            _lines, name="a.vrt", start='<text id="t{}">\n', line="{0}\tNN\t{0}\n", end="</text>\n"
        ),
        lambda folder: _from_lines(folder / "a.vrt", "<text", 0),
    ),
    "count matrix": (
        _matrix,
        lambda folder: int(pd.read_csv(folder / "a.csv", index_col=0).to_numpy().sum()),
    ),
}


def written(name: str, n_texts: int, length: int) -> Path:
    shutil.rmtree(folder := inputs.SCRATCH / "format", ignore_errors=True)
    folder.mkdir()
    FORMATS[name][0](folder, generated_texts(n_texts, length))
    return folder


def _beside_baseline(name: str, n_texts: int, length: int, fewest: int = 2) -> Row:
    folder = written(name, n_texts, length)
    seconds, corpus = best_time(partial(ingest, folder), 0.5, fewest)
    slow, tokens = best_time(partial(FORMATS[name][1], folder), 0, 1)
    assert corpus.length == tokens
    baseline = "`read_csv`" if name == "count matrix" else "reading and `CountVectorizer`"
    return Row(
        f"`ingest`, {name}, {n_texts:,} texts of {length:,} tokens", seconds, baseline, slow, None
    )


@cache
def _novels() -> Path:
    if not inputs.REAL:
        return inputs.generated_corpus(99, 115_000)
    (folder := inputs.SCRATCH / "plain").mkdir()
    texts = Texts.of(gb.open(inputs.REAL / "eltec/novels"))
    return _files(folder, list(map(texts.load_original, range(len(texts.lengths)))))


def text_ingest(device: str) -> Iterator[Row]:
    paths = sorted(_novels().glob("*.txt"))
    seconds, corpus = best_time(partial(ingest, _novels()))
    vectorizer = CountVectorizer(input="filename", token_pattern=r"\w+(?:['’-]\w+)*")
    slow, counts = best_time(partial(vectorizer.fit_transform, paths), 0, 1)
    # The baseline cuts words at soft hyphens and combining marks.
    np.testing.assert_allclose(np.diff(corpus.offsets), counts.sum(axis=1).A1, rtol=0.01)
    work = f"`ingest`, {len(paths)} novels as plain text, {corpus.length:,} tokens"
    yield Row(work, seconds, "`CountVectorizer`", slow, 4)


def readers(device: str, names: Any = FORMATS) -> Iterator[Row]:
    """Ten times the input may take twelve times as long, which is a ratio of 1 here."""
    for name in names:
        yield (usual := _beside_baseline(name, USUAL_TEXTS, TEXT_LENGTH))
        seconds, _ = best_time(partial(ingest, written(name, 10 * USUAL_TEXTS, TEXT_LENGTH)), 0)
        yield Row(
            f"`ingest`, {name}, ten times that", seconds, "12× the row above", 12 * usual.seconds, 1
        )


def short_texts(
    device: str, names: Any = ("CSV", "JSON Lines", "Parquet", "vertical")
) -> Iterator[Row]:
    yield from (_beside_baseline(name, 1_000_000, 15, fewest=1) for name in names)
    yield _beside_baseline("plain text", 100_000, 15, fewest=1)


def large_corpus(device: str) -> Iterator[Row]:
    """The peak memory must stay under 4 GiB."""
    for length in (20_000, 20):
        (folder := inputs.SCRATCH / "large").mkdir()
        for part in range(20):
            _frame(generated_texts(5_000_000 // length, length, part)).to_parquet(
                folder / f"{part}.parquet"
            )
        seconds, _ = best_time(partial(command, "ingest", folder, "-o", new_store()), 0, 1)
        yield Row(f"`gpuburst ingest`, 100 million tokens in texts of {length:,}", seconds)
        shutil.rmtree(folder)


BENCHMARKS = (text_ingest,)
LONG = (readers, short_texts, large_corpus)
