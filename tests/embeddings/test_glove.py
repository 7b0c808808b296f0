import subprocess
import sys

import numpy as np
import pytest

import semvec_fast as sv
from semvec_fast._core.arrays import padded_copy
from semvec_fast._core.threads import Workers
from semvec_fast._kernels import glove as kernel
from semvec_fast.counts.result_storage import is_mapped
from semvec_fast.embeddings import pair_grid
from semvec_fast.reference import glove as reference
from tests.planted import themed_texts

TEXTS = themed_texts()


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(pair_grid, "PAIRS_PER_BLOCK", 8)


def glove(**options):
    return sv.GloVe(**{"dim": 10, "epochs": 6, "random_state": 0} | options)


def assert_same(first, second):
    assert first.vectors_.words == second.vectors_.words
    np.testing.assert_array_equal(first.vectors_.counts, second.vectors_.counts)
    np.testing.assert_array_equal(first.vectors_.matrix, second.vectors_.matrix)
    np.testing.assert_array_equal(first.loss_, second.loss_)


@pytest.mark.simd
@pytest.mark.parametrize(("dim", "n_pairs", "batch"), [(1, 5, 1), (17, 16, 5), (100, 75, 16)])
def test_the_kernel_equals_its_reference(dim, n_pairs, batch):
    rng = np.random.default_rng(0)
    slots = rng.integers(0, 9, (n_pairs, 2)) + np.array([0, 9])
    counts = rng.lognormal(1, 2, n_pairs).astype(np.float32)
    vectors, states = rng.normal(0, 0.2, (18, dim)), rng.uniform(0.5, 1, (18, 4))
    states[:, 3] = rng.random(18) < 0.8
    padded, narrow = padded_copy(vectors), states.astype(np.float32)
    block = ((slots % 9).astype(np.uint16), counts, 0, 9)
    loss = kernel.train_pairs(*block, padded, narrow, dim, np.log(10), 0.75, 0.1, 0.5, batch)
    expected = reference.train_pairs(slots, counts, vectors, states, 10, 0.75, 0.1, 0.5, batch)
    assert loss == pytest.approx(expected, rel=1e-4)
    np.testing.assert_allclose(padded[:, :dim], vectors, atol=1e-4)
    np.testing.assert_allclose(narrow, states, rtol=1e-4, atol=1e-4)
    assert not padded[:, dim:].any()


@pytest.mark.parametrize(("max_group_size", "n_groups"), [(1 << 16, 4), (1, 32)])
def test_a_round_shares_no_vector_and_an_epoch_has_each_pair_once(
    max_group_size, n_groups, monkeypatch
):
    monkeypatch.setattr(pair_grid, "MAX_GROUP_SIZE", max_group_size)
    counts = sv.Cooccurrence().fit(TEXTS).matrix_.astype(np.float32)
    rows = pair_grid.grouped_rows(counts.shape[0])
    grid = pair_grid.PairGrid(counts[rows.argsort()], rows, 0, Workers(1))
    assert grid.n_groups == n_groups
    seen, used = np.zeros((grid.n_slots, grid.n_slots)), []

    def note(positions, values, *first_slots):
        slots = positions + np.array(first_slots)
        used.extend(np.unique(slots))
        np.add.at(seen, tuple(slots.T), values)
        return 0

    for shift in range(grid.n_groups):
        grid.run_round(shift, note, Workers(1))
        assert len(set(used)) == len(used)
        used.clear()
    np.testing.assert_array_equal(seen[np.ix_(*grid.slots)], counts.toarray())


def test_the_model_fits_log_counts_and_reports_that_loss():
    counts = sv.Cooccurrence(3).fit(TEXTS)
    model = glove(epochs=200, x_max=1).fit(counts)
    rows = [model.vectors_.index(word) for word in counts.words_]
    words, contexts = model.word_vectors_.matrix, model.context_vectors_.matrix
    np.testing.assert_array_equal(model.vectors_.matrix, words + contexts)
    fitted = words @ contexts.T + np.add.outer(*model.biases_)
    table = counts.matrix_.tocoo()
    errors = fitted[np.ix_(rows, rows)][table.row, table.col] - np.log(table.data)
    assert np.abs(errors).max() < 0.2
    assert model.loss_.dtype == np.float64
    assert model.loss_[-1] == pytest.approx(np.mean(errors**2) / 2, rel=0.3)
    assert model.loss_[-1] < model.loss_[0] / 100


def test_text_and_its_counts_give_the_same_model():
    counts = sv.Cooccurrence(3, weighting="linear").fit(TEXTS)
    assert_same(glove(window=3).fit(TEXTS), glove().fit(counts))
    assert glove().fit(counts).vectors_.preparation is not None
    with pytest.raises(ValueError, match="same words"):
        glove().fit(sv.Cooccurrence(column_words=["owl"]).fit(TEXTS))
    with pytest.raises(ValueError, match="not fitted"):
        glove().fit(sv.Cooccurrence())


def test_a_seed_repeats_on_any_threads_and_in_another_process(tmp_path):
    script = (
        "import sys, semvec_fast as sv; from semvec_fast.embeddings import pair_grid\n"
        "pair_grid.PAIRS_PER_BLOCK = 8\n"
        "sv.GloVe(10, epochs=6, random_state=0, n_jobs=3).fit(sys.stdin).save(sys.argv[1])"
    )
    command = [sys.executable, "-c", script, tmp_path / "model"]
    subprocess.run(command, input="\n".join(TEXTS), text=True, check=True)
    for n_jobs in (1, 16):
        assert_same(glove(n_jobs=n_jobs).fit(TEXTS), sv.load(tmp_path / "model"))
    assert glove(random_state=1).fit(TEXTS).loss_[-1] != glove().fit(TEXTS).loss_[-1]


@pytest.mark.parametrize(("mmap", "dim"), [(False, 10), (True, 2)])
def test_a_checkpoint_finishes_as_if_nothing_had_happened(mmap, dim, tmp_path):
    def save_second(step):
        if step.number == 2:
            step.model.save(tmp_path / "checkpoint")

    whole = glove(dim=dim, callback=save_second, random_state=None).fit(TEXTS)
    checkpoint = sv.load(tmp_path / "checkpoint", mmap=mmap)
    assert len(checkpoint.loss_) == 2
    assert_same(checkpoint.resume(TEXTS), whole)


def test_more_epochs_equal_a_longer_run():
    assert_same(glove(epochs=2).fit(TEXTS).resume(TEXTS).resume(TEXTS, 2), glove().fit(TEXTS))


def test_new_text_adds_its_words_and_leaves_absent_ones_alone():
    model = glove(epochs=30).fit(TEXTS)
    before = model.vectors_
    model.resume([text.replace("pear", "Mango") for text in TEXTS[::3]])
    assert model.vectors_.words == [*before.words, "mango"]
    assert model.vectors_.counts[before.index("plum")] == 2 * before.counts[before.index("plum")]
    np.testing.assert_array_equal(model.vectors_["iron"], before["iron"])
    assert model.vectors_.similarity("mango", "plum") > model.vectors_.similarity("mango", "iron")
    assert len(model.loss_) == 60


def test_a_grown_table_counts_its_old_text_once():
    other, counts = TEXTS[:60], sv.Cooccurrence().partial_fit(TEXTS[60:90])
    model = glove(epochs=1).fit(other).resume(counts)
    for batch in (TEXTS[90:], [], ["mango plum"] * 5):
        model.resume(counts.partial_fit(batch))
    model.resume(sv.Cooccurrence().fit(["iron plum"]))
    whole = sv.Corpus.from_texts([*TEXTS, *["mango plum"] * 5, "iron plum"])
    found = dict(zip(model.vectors_.words, model.vectors_.counts, strict=True))
    assert found == dict(zip(whole.words, whole.word_counts, strict=True))


def test_initial_vectors_are_the_start_and_frozen_ones_the_end():
    given = sv.WordVectors(["apple", "iron", "absent"], np.random.default_rng(0).random((3, 10)))
    options = {"initial_vectors": given, "frozen_words": {"apple"}}
    vectors = glove(**options).fit(TEXTS).resume(TEXTS[:60]).vectors_
    np.testing.assert_array_equal(vectors["apple"], given["apple"])
    assert np.abs(vectors["iron"] - given["iron"]).max() > 0.01
    idle = glove(**options, learning_rate=1e-9).fit(TEXTS).vectors_
    np.testing.assert_allclose(idle["iron"], given["iron"], atol=1e-6)


def test_balancing_takes_the_root_of_the_singular_values_and_then_keeps_the_space(monkeypatch):
    monkeypatch.setattr("semvec_fast.embeddings.glove_run.ROWS_PER_BLOCK", 3)
    model, plain = glove(dim=2).fit(TEXTS), glove(dim=2, balance=False).fit(TEXTS).vectors_.matrix
    before = model.vectors_
    np.testing.assert_allclose(before.matrix.mean(axis=0), 0, atol=1e-5)
    values = np.linalg.svd(plain - plain.mean(axis=0))[1]
    assert np.linalg.svd(before.matrix)[1] == pytest.approx(np.sqrt(values * values[0]), rel=1e-4)

    given = sv.WordVectors(["mango"], [[0.5, -1]])
    model.set_params(frozen_words=["plum"], initial_vectors=given, learning_rate=1e-9)
    after = model.resume([text.replace("pear", "mango") for text in TEXTS]).vectors_
    np.testing.assert_array_equal(after["plum"], before["plum"])
    np.testing.assert_allclose(after.matrix, [*before.matrix, given["mango"]], atol=1e-5)


def test_pairs_on_disk_give_the_same_model(monkeypatch, tmp_path):
    monkeypatch.setattr(pair_grid, "PAIRS_PER_BLOCK", 1000)
    tokens = np.random.default_rng(0).integers(0, 150, (100, 100)).astype(str).tolist()
    counts = sv.Cooccurrence(memory_budget=100_000, folder=tmp_path).fit(tokens)
    assert is_mapped(counts.matrix_.data)
    expected = glove(window=5, weighting="count").fit(tokens)
    mapped = set()

    def train_pairs(pairs, *rest):
        mapped.add(is_mapped(pairs))
        return kernel.train_pairs(pairs, *rest)

    monkeypatch.setattr("semvec_fast.embeddings.glove_run.train_pairs", train_pairs)
    assert_same(glove().fit(counts), expected)
    assert_same(glove(window=5, weighting="count", memory_budget=100_000).fit(tokens), expected)
    assert mapped == {True}


def test_a_tiny_text_with_many_dimensions_stays_finite():
    model = glove(dim=1000, min_count=1, epochs=100).fit(["a b a c", "b a"])
    assert np.isfinite(model.vectors_.matrix).all()
    assert model.loss_[-1] < model.loss_[0]


@pytest.mark.parametrize("dim", [10, 100])
@pytest.mark.parametrize(("n_common", "n_rare"), [(1, 0), (4, 0), (40, 0), (8, 300)])
def test_a_few_words_with_large_counts_converge(n_common, n_rare, dim, monkeypatch):
    monkeypatch.undo()
    common = np.random.default_rng(0).integers(0, n_common, 50_000).astype(str).tolist()
    rare = [[f"rare{i}", f"rare{i + 1}"] for i in range(n_rare)]
    loss = glove(dim=dim, min_count=1, epochs=30).fit([common, *rare]).loss_
    assert loss.max() < 150  # ln(count)² / 2 is up to 92 at the start
    assert loss[-1] < loss[0] / 20


def test_narrow_numpy_integers_work_as_options():
    size = np.int8(127)
    assert len(glove(dim=size, epochs=size).fit(TEXTS[:20]).loss_) == 127
    assert sv.PpmiSvd(size).fit(TEXTS).vectors_.dim == 127


def test_failures_leave_the_model_as_it_was():
    model = glove().fit(TEXTS)
    with pytest.raises(FloatingPointError, match="diverged"):
        model.set_params(learning_rate=1e30).resume(TEXTS)
    with pytest.raises(ValueError, match="occur together"):
        model.fit(["alone"] * 9)
    with pytest.raises(MemoryError, match=r"dim=2,000,000,000 .* GB"):
        model.set_params(dim=2_000_000_000).fit(TEXTS)
    with pytest.raises(ValueError, match="dim=3"):
        model.set_params(dim=3).resume(TEXTS)
    assert_same(model, glove().fit(TEXTS))


def test_counts_can_outlive_their_folder(tmp_path):
    (tmp_path / "scratch").mkdir()
    counts = sv.Cooccurrence(folder=tmp_path / "scratch").fit(TEXTS)
    expected = glove().fit(counts).vectors_.matrix
    (tmp_path / "scratch").rmdir()
    np.testing.assert_array_equal(glove().fit(counts).vectors_.matrix, expected)
