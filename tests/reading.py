"""What the tests of the readers share."""


def texts_of(corpus):
    words = corpus.vocabulary.take(corpus.array("tokens").read()).to_pylist()
    return {
        name: words[a:b]
        for name, (a, b) in zip(corpus.names.to_pylist(), corpus.stretches, strict=True)
    }


def counts_of(corpus):
    words, columns = corpus.vocabulary.to_pylist(), corpus.counts.toarray().T.tolist()
    return {
        name: {word: count for word, count in zip(words, column, strict=True) if count}
        for name, column in zip(corpus.names.to_pylist(), columns, strict=True)
    }
