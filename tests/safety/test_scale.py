"""Long runs and odd shapes of text, where other libraries lose threads or precision."""

import math

import numpy as np
import pytest

import semvec_fast as sv
from semvec_fast._core.threads import Workers

N_TOKENS = 600_000


def corpus_of(document_length):
    ids = np.random.default_rng(0).integers(0, 500, N_TOKENS, np.int32)
    offsets = np.arange(0, N_TOKENS + 1, document_length, np.int64)
    return sv.Corpus(ids, offsets, [f"w{number}" for number in range(500)])


@pytest.mark.parametrize(
    "model",
    [
        sv.Word2Vec(8, window=2, epochs=1, n_jobs=4),
        sv.Word2Vec(8, window=2, epochs=1, random_state=0, n_jobs=4),
        sv.Cooccurrence(n_jobs=4),
    ],
    ids=repr,
)
def test_threads_get_as_many_tasks_from_one_document_as_from_tiny_ones(model, monkeypatch):
    stream, sizes = Workers.stream, []

    def counting(self, task, items, **options):
        items = list(items)
        sizes[-1].append(len(items))
        return stream(self, task, items, **options)

    monkeypatch.setattr(Workers, "stream", counting)
    for document_length in (N_TOKENS, 3):
        sizes.append([])
        model.fit(corpus_of(document_length))
        assert max(sizes[-1]) >= 4
    assert 0.5 < sum(sizes[0]) / sum(sizes[1]) < 2


def test_a_loss_beyond_float32s_whole_numbers_keeps_its_precision():
    """A model that never moves pays ln 2 for each of its 1 + negative decisions."""
    losses = []
    options = {"negative": 9, "subsample": 0, "learning_rate": 1e-20, "epochs": 2}
    model = sv.Word2Vec(8, callback=lambda step: losses.append(step.metrics["loss"]), **options)
    model.fit(corpus_of(N_TOKENS))  # about 6 pairs a token, so the sum passes 2**24
    assert losses == pytest.approx([10 * math.log(2)] * 2, rel=1e-2)
    assert losses[0] == pytest.approx(losses[1], rel=1e-4)


def test_offsets_are_64_bit_however_a_corpus_was_made():
    made = sv.Corpus.from_texts(["One two. Three", "one"], sentences=True)
    for corpus in (made, made[::-1], made.filter(2), sv.Phrases(1).fit_transform(made)):
        assert corpus.offsets.dtype == corpus.sentence_offsets.dtype == np.int64
