import numpy as np
import pytest

import semvec_fast as sv
from semvec_fast._kernels.vector_parsing import PADDING, parse_text
from semvec_fast._kernels.vector_printing import print_rows
from semvec_fast.reference import vectors as reference
from semvec_fast.vectors.neighbours import RowSearch

MATRIX = np.random.default_rng(0).standard_normal((5000, 100), np.float32)
SEARCH = RowSearch(MATRIX)
QUESTIONS = np.random.default_rng(0).integers(50, size=(200, 3))
WORDS = [f"w{n}" for n in range(500)]
TEXT = reference.print_text(WORDS, MATRIX[:500])
JOBS = {
    "neighbours": (
        lambda: SEARCH.nearest(MATRIX[:200], 10, 1),
        lambda: reference.best(reference.cosines(MATRIX[:200], MATRIX), 10),
    ),
    "one query, with a sketch": (
        lambda: SEARCH.nearest(MATRIX[:1], 10, 1),
        lambda: reference.best(reference.cosines(MATRIX[:1], MATRIX), 10),
    ),
    "analogies": (
        lambda: SEARCH.analogies(QUESTIONS, True, 4, 1),
        lambda: reference.best(reference.analogy_scores(MATRIX, QUESTIONS, True), 4),
    ),
    "parsing": (
        lambda: parse_text(TEXT.encode() + PADDING, 100, 500),
        lambda: reference.parse_text(TEXT, 100),
    ),
    "printing": (
        lambda: print_rows(" ".join([*WORDS, ""]).encode(), MATRIX[:500], False),
        lambda: reference.print_text(WORDS, MATRIX[:500]),
    ),
}
sides = pytest.mark.parametrize("side", [0, 1], ids=["kernel", "reference"])


@sides
@pytest.mark.parametrize("job", JOBS)
def test_word_vectors(benchmark, job, side):
    benchmark.group = f"vectors: {job}"
    benchmark(JOBS[job][side])


@sides
def test_document_means(benchmark, zipf_tokens, side):
    benchmark.group = "vectors: document means"
    corpus = sv.Corpus.from_tokens(zipf_tokens)
    vectors = sv.WordVectors(corpus.words, MATRIX[: len(corpus.words)])
    if side == 0:
        benchmark(sv.DocumentVectors(vectors, n_jobs=1).fit(corpus).transform, corpus)
    else:
        documents, ones = corpus.ids.reshape(len(corpus), -1).tolist(), np.ones(len(vectors))
        benchmark(lambda: [reference.weighted_mean(MATRIX, ids, ones) for ids in documents])
