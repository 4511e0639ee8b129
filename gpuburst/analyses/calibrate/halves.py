"""The thesis's study: texts of one length, split into equal halves under each null."""

import numpy as np

from gpuburst.analyses.calibrate.cutting import choose_sizes, cut
from gpuburst.analyses.calibrate.splits import Null, Words
from gpuburst.analyses.calibrate.study import Request, Study, describe
from gpuburst.analyses.calibrate.trials import Trials
from gpuburst.analyses.texts.collection import Texts
from gpuburst.analyses.word_blocks import word_keys
from gpuburst.core.errors import GpuburstError
from gpuburst.core.wording import counted
from gpuburst.engine.scheduler import Engine

USE_BY = (
    "These splits take the texts to be independent. If authors or speakers have several each, "
    "--by COLUMN checks your own comparison."
)


def study_halves(
    engine: Engine,
    texts: Texts,
    request: Request,
    names: list[str],
    resamples: int,
    n_texts: int | None,
    length: int | None,
) -> Study:
    if "gaps" in names:
        texts.need_positions("The null gaps")
    for name in (name for name, each in request.tests.items() if each.unit == "gap"):
        texts.need_positions(f"The {name} test")
    has_order, advice = texts.load_tokens is not None, [USE_BY] if texts.columns else []
    n_texts, length = choose_sizes(texts.lengths, n_texts, length)
    texts = cut(texts, n_texts, length, request.seed)
    try:
        chosen, reaching = request.words(texts)
    except GpuburstError as error:
        sizes = f"{n_texts:,} texts cut to {counted(length, 'token')}"
        remedy = "--n-texts and --text-length set that"
        raise GpuburstError(f"{error} Words are counted in {sizes}; {remedy}.") from None
    if request.keeps_p:
        request.check_room("--pvalues", len(chosen), len(names))
    positions = texts.positions(chosen, np.arange(n_texts))
    words = Words(positions, word_keys(texts.vocabulary.take(chosen), request.seed))
    settings = {"null": names, "n_texts": n_texts, "text_length": length}
    settings |= {"min_count": request.floors, "splits": request.splits}
    settings |= {"resamples": resamples, "seed": request.seed}
    engine.identify(
        "calibrate", input=positions, test=request.tests, pvalues=request.keeps_p, **settings
    )
    trials = Trials(request.tests, request.splits, resamples, request.keeps_p)
    nulls = [Null(name, n_texts, length, request.seed) for name in names]
    totals, undefined = trials.run(engine, nulls, words, list(reaching.values()))
    described = describe(engine.here, texts, chosen, positions if has_order else None)
    summary = [*texts.summary, *advice]
    return Study(names, list(reaching), described, totals, undefined, settings, summary)
