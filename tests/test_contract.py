"""The conventions that every estimator follows."""

import io
import multiprocessing
import pickle
import threading
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.validation import check_is_fitted

import semvec_fast as sv
from tests.cases import all_cases
from tests.planted import theme_labels, themed_texts

CASES = all_cases()


def cases(applies=lambda case: True):
    chosen = [case for case in CASES if applies(case)]
    return pytest.mark.parametrize("case", chosen, ids=[case.name for case in chosen])


def takes_text(case):
    return case.data is themed_texts


def transforms(case):
    return hasattr(case.make(), "transform")


def has_option(name):
    return lambda case: name in case.make().get_params()


def fit(case, data=None, **options):
    model = case.make().set_params(**options)
    return model.fit(case.data() if data is None else data, case.labels())


def dense(matrix):
    return matrix.toarray() if sparse.issparse(matrix) else np.asarray(matrix)


def assert_same_model(case, first, second):
    np.testing.assert_array_equal(dense(case.learned(first)), dense(case.learned(second)))


@pytest.mark.simd
@cases()
def test_finds_the_planted_answer_silently(case, capfd):
    case.check_planted(fit(case))
    assert capfd.readouterr() == ("", "")


@cases()
def test_constructor_only_stores_and_fit_leaves_options_alone(case):
    model = case.make()
    options = model.get_params(deep=False)
    assert vars(model).keys() == options.keys()
    assert repr(clone(model)) == repr(model)
    assert model.fit(case.data(), case.labels()) is model
    assert all(getattr(model, name) is value for name, value in options.items())
    check_is_fitted(model)


@cases()
def test_a_second_fit_starts_afresh(case):
    assert_same_model(case, fit(case).fit(case.data(), case.labels()), fit(case))


@cases(lambda case: case.bad_options)
def test_bad_options_are_named(case):
    for options in case.bad_options:
        with pytest.raises((ValueError, TypeError), match=next(iter(options))):
            fit(case, **options)


def mapped(texts):
    return map(str, texts)


def open_file(texts):
    return io.TextIOWrapper(io.BytesIO("\n".join(texts).encode()))


@cases(takes_text)
@pytest.mark.parametrize(
    "container",
    [iter, mapped, open_file, tuple, np.array, pd.Series, pl.Series, sv.Corpus.from_texts],
)
def test_every_container_of_text_gives_the_same_model(case, container):
    assert_same_model(case, fit(case, container(case.data())), fit(case))


@cases(lambda case: takes_text(case) and case.takes_token_lists)
def test_token_lists_give_the_same_model_which_then_refuses_strings(case):
    model = fit(case, [text.split() for text in case.data()])
    if transforms(case) and case.needs_fit:
        with pytest.raises((TypeError, ValueError), match="token"):
            model.transform(case.data())
    else:
        assert_same_model(case, model, fit(case))


@cases(takes_text)
def test_a_bare_string_and_a_missing_document_are_refused(case):
    def use(data):
        return fit(case, data) if case.needs_fit else case.make().transform(data)

    with pytest.raises(TypeError):
        use("apple pear")
    for bad in (None, float("nan"), {"apple": 1}):
        with pytest.raises((TypeError, ValueError), match="17"):
            use([*case.data()[:17], bad, *case.data()[18:]])


@cases(lambda case: takes_text(case) and case.needs_fit)
def test_an_error_in_the_input_surfaces_and_leaves_no_thread(case):
    def failing():
        yield from case.data()
        raise ZeroDivisionError

    before = threading.active_count()
    with pytest.raises(ZeroDivisionError):
        fit(case, failing())
    assert threading.active_count() <= before


@cases(lambda case: transforms(case) and case.needs_fit)
def test_transform_before_fit_is_an_error(case):
    with pytest.raises(NotFittedError):
        case.make().transform(case.data())


@cases(lambda case: case.needs_fit)
def test_a_learned_attribute_before_fit_asks_for_fit(case):
    with pytest.raises(NotFittedError):
        case.make().learned_  # noqa: B018
    with pytest.raises(AttributeError, match="no attribute 'learned_'"):
        fit(case).learned_  # noqa: B018


@cases(transforms)
def test_fit_transform_equals_fit_then_transform(case):
    data = iter(case.data()) if takes_text(case) else case.data()
    together = case.make().fit_transform(data, case.labels())
    np.testing.assert_allclose(dense(together), dense(fit(case).transform(case.data())), atol=1e-5)


@cases(transforms)
def test_a_row_depends_only_on_its_document(case):
    model, data = fit(case), case.data()
    np.testing.assert_allclose(
        dense(model.transform(data[5:7])), dense(model.transform(data))[5:7], atol=1e-6
    )


@cases(lambda case: transforms(case) and takes_text(case))
def test_empty_and_unknown_documents_keep_their_rows(case):
    rows = dense(fit(case).transform(["", "apple pear", "zzzz"]))
    assert len(rows) == 3
    assert np.isfinite(rows).all()


@cases(lambda case: transforms(case) and takes_text(case) and case.labels() is None)
def test_works_in_a_grid_search(case):
    pipeline = make_pipeline(case.make(), LogisticRegression())
    search = GridSearchCV(pipeline, {"logisticregression__C": [10, 100]}, cv=2, error_score="raise")
    assert search.fit(case.data(), theme_labels()).best_score_ > 0.9


@cases(transforms)
def test_set_output_gives_named_frames_for_dense_results(case):
    model = clone(case.make().set_output(transform="pandas")).fit(case.data(), case.labels())
    result = model.transform(case.data())
    assert sparse.issparse(result) or list(result.columns) == list(model.get_feature_names_out())


@cases(has_option("n_jobs"))
def test_threads_repeat(case):
    threaded = fit(case, n_jobs=3)
    assert threaded.n_jobs_ == 3
    assert_same_model(case, threaded, fit(case, n_jobs=1 if case.same_at_any_n_jobs else 3))


@cases(has_option("callback"))
def test_a_callback_can_stop_or_raise(case):
    steps = []
    fit(case, callback=lambda step: steps.append(step) or True)
    assert len(steps) == 1
    assert steps[0].number < steps[0].total

    def interrupt(step):
        raise KeyboardInterrupt

    before = threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        fit(case, callback=interrupt, n_jobs=2)
    assert threading.active_count() <= before


@cases(has_option("progress"))
def test_progress_shows_a_bar_on_request(case, capsys):
    model = fit(case, progress=True)
    if transforms(case):
        model.transform(case.data())
    assert capsys.readouterr().err


@cases()
@pytest.mark.parametrize("mmap", [False, True])
def test_save_and_load(case, mmap, tmp_path):
    model = fit(case)
    model.save(tmp_path / "model")
    loaded = sv.load(tmp_path / "model", mmap=mmap, **case.load_options())
    assert repr(loaded) == repr(model)
    assert_same_model(case, loaded, model)
    if transforms(case):
        np.testing.assert_array_equal(*(dense(m.transform(case.data())) for m in (loaded, model)))


@cases(takes_text)
def test_a_saved_model_holds_no_document_text(case, tmp_path):
    fit(case).save(tmp_path / "model")
    assert case.data()[0].encode() not in (tmp_path / "model").read_bytes()


@cases()
def test_pickles(case):
    model = fit(case)
    assert_same_model(case, pickle.loads(pickle.dumps(model)), model)


@cases()
def test_a_file_with_an_array_of_another_shape_is_refused(case, tmp_path):
    fit(case).save(tmp_path / "model")
    with zipfile.ZipFile(tmp_path / "model") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    for damaged in members:
        with zipfile.ZipFile(tmp_path / "damaged", "w") as archive:
            for name, content in members.items():
                with archive.open(name, "w") as member:
                    np.save(member, np.ones((2, 1, 3, 1))) if name == damaged else member.write(
                        content
                    )
        with pytest.raises(ValueError, match="damaged"):
            sv.load(tmp_path / "damaged", **case.load_options())


@cases(has_option("n_jobs"))
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_fit_works_in_a_forked_child(case):
    fit(case, n_jobs=2)
    context = multiprocessing.get_context("fork")
    child = context.Process(target=fit, args=(case,), kwargs={"n_jobs": 2}, daemon=True)
    child.start()
    child.join(300)
    assert child.exitcode == 0
