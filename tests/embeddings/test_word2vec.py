import hashlib
import signal
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import semvec_fast as sv
from semvec_fast._core.progress import Progress
from semvec_fast._core.threads import Workers
from semvec_fast.embeddings.vocabulary import choose_vocabulary
from semvec_fast.embeddings.word2vec_training import Training
from tests.cases.word2vec import check_neighbours
from tests.planted import themed_texts

TEXTS = themed_texts()


@pytest.fixture(scope="module")
def long_corpus():
    """Long enough for 16 threads."""
    return sv.Corpus.from_texts(themed_texts(300) * 220)


def model(**options):
    return sv.Word2Vec(**{"dim": 12, "subsample": 0, "random_state": 0} | options)


def count_examples(corpus, **options):
    """The examples in one epoch, from the kernel."""
    vocabulary = choose_vocabulary(corpus.words, corpus.word_counts, 1)
    settings = replace(model(**options)._settings(), n_threads=1)
    training = Training(corpus, vocabulary, np.zeros(len(vocabulary.words), bool), settings)
    return training.train(*training.plan_epoch(0), Workers(1), Progress("", 0, "", False))[1]


@pytest.mark.parametrize("lengths", [[30_000], [3] * 5000, [0, 1, 0, 0, 2, 1500, 0, 1, 2600, 0]])
def test_every_neighbouring_pair_is_trained_once_and_none_across_documents(lengths):
    corpus = sv.Corpus.from_tokens([[f"w{i % 50}" for i in range(n)] for n in lengths])
    assert count_examples(corpus, window=1) == sum(2 * (n - 1) for n in lengths if n)
    assert count_examples(corpus, architecture="cbow") == sum(n for n in lengths if n > 1)


def test_windows_are_dynamic_and_may_be_of_any_size():
    corpus = sv.Corpus.from_tokens([[f"w{i % 50}" for i in range(20_000)]])
    assert count_examples(corpus, window=9) == pytest.approx(20_000 * 10, rel=0.02)
    short = sv.Corpus.from_tokens([list("abcdef")] * 100)
    assert count_examples(short, window=2**31 - 1) == 100 * 6 * 5


def test_subsampling_keeps_word2vecs_share():
    corpus = sv.Corpus.from_tokens([["a", "b", "c", "d"] * 25_000])
    kept = count_examples(corpus, architecture="cbow", subsample=0.01)
    assert kept == pytest.approx(100_000 * (np.sqrt(0.04) + 0.04), rel=0.02)


def test_windows_stay_within_sentences():
    corpus = sv.Corpus.from_texts(["One two three. Four five. Six."] * 10, sentences=True)
    assert count_examples(corpus, window=1) == 10 * (4 + 2)


@pytest.mark.parametrize("seed", [None, 1])
@pytest.mark.parametrize("architecture", ["skipgram", "cbow"])
def test_sixteen_threads_learn_as_well_as_one(long_corpus, architecture, seed):
    options = {"architecture": architecture, "random_state": seed, "window": 2, "subsample": 0.01}
    threaded = model(n_jobs=16, **options).fit(long_corpus)
    check_neighbours(threaded)
    alone = model(n_jobs=1, epochs=1, **options).fit(long_corpus)
    assert threaded.loss_[-1] < 1.02 * alone.loss_[-1]


def test_a_seed_repeats_a_threaded_run_in_another_process(long_corpus, tmp_path):
    long_corpus.save(tmp_path / "corpus")
    code = (
        "import semvec_fast as sv, hashlib, sys;"
        "model = sv.Word2Vec(12, epochs=1, random_state=3, n_jobs=3).fit(sv.load(sys.argv[1]));"
        "print(hashlib.sha256(model.vectors_.matrix).hexdigest())"
    )
    other = subprocess.check_output([sys.executable, "-c", code, tmp_path / "corpus"], text=True)
    digests = [
        hashlib.sha256(
            sv.Word2Vec(12, epochs=1, random_state=seed, n_jobs=3).fit(long_corpus).vectors_.matrix
        ).hexdigest()
        for seed in (3, 4)
    ]
    assert other.strip() == digests[0] != digests[1]


@pytest.mark.parametrize("second_run", [False, True])
def test_a_checkpoint_resumes_to_the_unbroken_result(long_corpus, tmp_path, second_run):
    def checkpoint(step):
        if step.number == 2:
            step.model.save(tmp_path / "checkpoint")

    corpus = long_corpus[:15_000]
    unbroken = model(epochs=4, n_jobs=2, subsample=1e-3, callback=checkpoint).fit(corpus)
    if second_run:
        unbroken.resume(corpus)
    resumed = sv.load(tmp_path / "checkpoint", mmap=True).resume(corpus)
    np.testing.assert_array_equal(resumed.vectors_.matrix, unbroken.vectors_.matrix)
    np.testing.assert_array_equal(resumed.loss_, unbroken.loss_)
    np.testing.assert_array_equal(resumed.vectors_.counts, unbroken.vectors_.counts)


def test_new_text_adds_words_and_leaves_earlier_results_alone():
    fitted = model().fit(TEXTS)
    before, matrix = fitted.vectors_, fitted.vectors_.matrix.copy()
    fitted.resume([text.replace("apple", "Mango") for text in TEXTS], epochs=3)
    assert fitted.vectors_.words == [*before.words, "mango"]
    assert (
        fitted.vectors_.similarity("mango", "pear")
        > 0.8
        > fitted.vectors_.similarity("mango", "tin")
    )
    np.testing.assert_allclose(fitted.vectors_["apple"], before["apple"], atol=1e-6)
    np.testing.assert_array_equal(before.matrix, matrix)
    assert len(fitted.loss_) == 8


@pytest.mark.parametrize("architecture", ["skipgram", "cbow"])
def test_frozen_words_keep_their_vectors(architecture):
    start = np.random.default_rng(0).normal(0, 0.3, (3, 12))
    given = sv.WordVectors(["apple", "iron", "absent"], start)
    options = {"initial_vectors": given, "frozen_words": {"apple", "absent"}}
    vectors = model(architecture=architecture, **options).fit(TEXTS).vectors_
    np.testing.assert_array_equal(vectors["apple"], given["apple"])
    assert not np.allclose(vectors["iron"], given["iron"], atol=0.01)

    fitted = model(architecture=architecture).fit(TEXTS)
    before = fitted.vectors_
    after = fitted.set_params(frozen_words=["owl"]).resume(TEXTS).vectors_
    np.testing.assert_array_equal(after["owl"], before["owl"])
    assert not np.array_equal(after["wren"], before["wren"])


def test_training_starts_from_the_given_vectors():
    given = model().fit(TEXTS).vectors_
    barely = model(initial_vectors=given, learning_rate=1e-9, random_state=5).fit(TEXTS)
    np.testing.assert_allclose(barely.vectors_.matrix, given.matrix, atol=1e-6)
    with pytest.raises(ValueError, match="12 dimensions, but dim=8"):
        model(dim=8, initial_vectors=given).fit(TEXTS)


def test_centering_only_moves_the_origin():
    centred, raw = model().fit(TEXTS), model(center=False).fit(TEXTS)
    np.testing.assert_allclose(centred.vectors_.matrix.mean(axis=0), 0, atol=1e-6)
    np.testing.assert_allclose(
        centred.vectors_.matrix + centred.mean_, raw.vectors_.matrix, atol=1e-6
    )


@pytest.mark.parametrize(
    ("options", "texts", "error", "message"),
    [
        ({}, [], ValueError, "min_count"),
        ({}, ["", ""], ValueError, "min_count"),
        ({}, ["alone"] * 20, ValueError, "no two words"),
        ({"learning_rate": 50}, TEXTS, FloatingPointError, "learning_rate"),
        ({"window": 10**9}, ["a b " * 60_000], ValueError, "window=1,000,000,000"),
        ({"dim": 2**31 - 1}, TEXTS, MemoryError, "GB"),
        ({"negative": 2**31 - 1}, TEXTS, MemoryError, "GB"),
    ],
)
def test_a_run_that_cannot_work_is_an_error_and_leaves_no_model(options, texts, error, message):
    failing = model(**options)
    with pytest.raises(error, match=message):
        failing.fit(texts)
    assert not hasattr(failing, "vectors_")


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_stops_threads_in_the_middle_of_an_epoch(long_corpus):
    def interrupt(*_):
        raise KeyboardInterrupt

    epochs = []
    earlier = signal.signal(signal.SIGVTALRM, interrupt)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.3)
    try:
        with pytest.raises(KeyboardInterrupt):
            model(dim=1000, negative=200, n_jobs=2, callback=epochs.append).fit(long_corpus)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, earlier)
    assert not epochs
