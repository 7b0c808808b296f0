import numpy as np
import pytest

import semvec_fast as sv
from semvec_fast._kernels import murmur, ngrams, rows
from semvec_fast._kernels.spans import from_strings, from_token_lists
from semvec_fast.reference import rows as plain_rows
from semvec_fast.reference import vectorizing as plain

both = pytest.mark.parametrize("compiled", [True, False], ids=["kernel", "reference"])


@pytest.fixture(scope="module")
def corpus(zipf_tokens):
    return sv.Corpus.from_tokens(zipf_tokens)


@both
def test_tally(benchmark, corpus, compiled):
    benchmark((rows if compiled else plain_rows).tally, corpus.offsets, corpus.ids)


@both
def test_weigh(benchmark, corpus, compiled):
    offsets, columns, counts = rows.tally(corpus.offsets, corpus.ids)
    weigh, idf = (rows if compiled else plain_rows).weigh, np.ones(len(corpus.words))
    benchmark(lambda: weigh(offsets, columns, counts + 0.0, idf, True, None, 2))


@both
def test_murmur(benchmark, zipf_tokens, compiled):
    if compiled:
        benchmark(murmur.hash_spans, from_token_lists(zipf_tokens), 0)
    else:
        benchmark(lambda: [plain.murmurhash3_32(t.encode()) for doc in zipf_tokens for t in doc])


@both
def test_skip_grams(benchmark, zipf_tokens, compiled):
    if compiled:
        benchmark(lambda: ngrams.word_ngrams(from_token_lists(zipf_tokens), 1, 3, 1, int))
    else:
        benchmark(lambda: [plain.word_ngrams(tokens, 1, 3, 1) for tokens in zipf_tokens])


@both
def test_char_ngrams(benchmark, zipf_tokens, compiled):
    texts = list(map(" ".join, zipf_tokens))
    if compiled:
        benchmark(lambda: ngrams.char_ngrams(from_strings(texts), 3, 5, True, int))
    else:
        benchmark(lambda: [plain.char_ngrams(text, 3, 5, True) for text in texts])


@both
def test_term_statistics(benchmark, zipf_tokens, compiled):
    count = sv.CountVectorizer(analyzer=list, n_jobs=1).count_shard
    benchmark(count if compiled else plain.term_statistics, zipf_tokens)
