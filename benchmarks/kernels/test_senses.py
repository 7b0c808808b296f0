import numpy as np
import pytest

import semvec_fast as sv
from semvec_fast._kernels import wordnet_files
from semvec_fast.reference import contexts, overlap
from semvec_fast.reference import wordnet_files as plain_wordnet_files
from semvec_fast.senses.context_index import OFFSETS, REACH, ContextIndex
from semvec_fast.senses.database import find_database, read_database

both = pytest.mark.parametrize("kernel", [True, False], ids=["kernel", "reference"])


@both
def test_parse_wordnet_verbs(benchmark, kernel):
    content = read_database(find_database(None))["data.verb"]
    benchmark((wordnet_files if kernel else plain_wordnet_files).parse_data, content, ord("v"))


@both
def test_selectors(benchmark, kernel, zipf_tokens):
    corpus = sv.Corpus.from_tokens(zipf_tokens)
    text, slots = corpus.ids, np.arange(REACH, corpus.n_tokens - REACH, dtype=np.int32)
    around, own = text[slots[:100, None] + OFFSETS[0]], text[slots[:100]]
    if kernel:
        benchmark(ContextIndex(text, slots, len(corpus.words), 1).fillers, around, own, 10, 1)
    else:
        queries = [
            [dict(zip(OFFSETS[0, :n], row, strict=False)) for n in (6, 4, 2, 1)] for row in around
        ]
        benchmark(lambda: [contexts.fillers(text, slots, query, -1, 10) for query in queries])


@both
@pytest.mark.parametrize("simplified", [False, True], ids=["weighted", "simplified"])
def test_lesk(benchmark, kernel, simplified, zipf_tokens):
    glosses, sentences = zipf_tokens[:20], zipf_tokens[20:]
    rows = sv.Corpus.from_tokens(zipf_tokens).count_matrix().sign().toarray() * 1.0
    senses, vectors = rows[:20], np.zeros((rows.shape[1], 0))
    if kernel:
        inventory = {"x": [" ".join(gloss) for gloss in glosses]}
        records = [{"tokens": ["x", *tokens], "targets": [{"index": 0}]} for tokens in sentences]
        benchmark(sv.Lesk(inventory, simplified=simplified, n_jobs=1).disambiguate_batch, records)
    elif simplified:
        benchmark(lambda: [overlap.shared_words(senses, r.nonzero()[0], []) for r in rows[20:]])
    else:
        benchmark(lambda: [overlap.score(senses, senses, vectors, r, r, []) for r in rows[20:]])
