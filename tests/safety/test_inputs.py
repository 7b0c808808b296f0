"""Odd text and odd arrays, through every entry point that takes them."""

import pickle
from itertools import product

import numpy as np
import pytest
from scipy import sparse

import semvec_fast as sv
from tests.safety import isolation
from tests.safety.isolation import CLEAR_ERRORS, assert_all_pass, attempt, needs_fork
from tests.safety.specimens import NAMESPACE, SPECIMENS, ask, assert_close, assert_finite, specimens

pytestmark = [needs_fork, pytest.mark.usefixtures("empty_folder")]

ODD_TEXTS = [
    r"'\ud800 tin\udfff \udc00\ud800'",
    r"'\0tin\0\0gold\0'",
    r"'\u0301' * 70 + '\ufdfa' * 70 + 'İ' * 70 + '\U0010ffff'",
    "' ' * 70_000",
    "'é' * 70_000",
]


@specimens(lambda specimen: specimen is not SPECIMENS["WordNet"])
def test_odd_text_is_text_like_any_other(specimen):
    def check(odd):
        text = ask(None, odd)
        names = {"TEXTS": [text, *NAMESPACE["TEXTS"][1:]], "NEW": [text, *NAMESPACE["NEW"]]}
        names["TOKENS"] = [*NAMESPACE["TOKENS"], text]
        model = ask(specimen.new(), specimen.training or "m", **names)
        model.save("model")
        for use in specimen.every_use:
            assert_finite(ask(model, use, **names))

    assert_all_pass(check, ODD_TEXTS)


HUGE_TOKEN_USES = [
    "sv.Tokenizer()(x) == [x]",
    "sv.Corpus.from_file(written('tin ' + x))[0] == ['tin', x]",
    "sv.TfidfVectorizer().fit([x]).vocabulary_ == {x: 0}",
    "sv.HashingVectorizer().transform([x]).nnz == 1",
    "x in sv.Word2Vec(2, min_count=1, subsample=0).fit([['tin', x]]).vectors_",
]


def test_a_token_of_100_mb_stays_whole(monkeypatch):
    def check(use):
        assert ask(None, use, x="a" * 10**8) is True

    monkeypatch.setattr(isolation, "MEMORY", 2**33)
    assert_all_pass(check, HUGE_TOKEN_USES)


SLOW_TO_NORMALISE = [r"'a' + '\u0301\u0323' * 250_000", r"'\u0f73' * 250_000", "'Σ' * 10**5"]
SLOW_TO_NORMALISE += [r"'Σ' + '\'' * 10**5", r"'Σ\'' * 10**5", "'y' * 10**5"]


@pytest.mark.unsanitized("a long run of kernels that shorter tests cover")
def test_no_run_of_characters_takes_quadratic_time():
    def check(case):
        use, text = case
        attempt(lambda: ask(None, use, x=ask(None, text)), KeyError)

    uses = ["sv.Tokenizer()(x)", "sv.Tokenizer(strip_accents=True, stop_words='english')(x)"]
    uses += ["sv.Corpus.from_texts([x], sentences=True)", "sv.WordVectors(['tin'], [[1]])[x]"]
    uses += ["sv.Lesk(GLOSSARY).disambiguate_all([x, 'thing'])"]
    assert_all_pass(check, list(product(uses, SLOW_TO_NORMALISE)))


# Each takes a 4 x 24 table of counts, x.
MATRIX_USES = [
    "sv.ppmi(x)",
    "sv.npmi(x)",
    "sv.TfidfTransformer().fit_transform(x)",
    "sv.TfidfTransformer().fit(x).transform(x, copy=False)",
    "sv.CountVectorizer().fit(TEXTS).inverse_transform(x)",
    "sv.LSA(2, random_state=0).fit_transform(x)",
    "sv.CentroidDiscriminant().fit(x, [0, 1, 0, 1]).decision_function(x)",
    "sv.LDA(2, n_iter=2, random_state=0).fit(x).transform(x)",
    "sv.VariationalLDA(2, n_iter=2, random_state=0).fit_transform(x)",
    "sv.DocumentIndex(sv.TfidfTransformer().fit(x), x).similar_to(0, 1)",
]
DENSE_USES = [
    "sv.WordVectors(TOKENS, x).most_similar('iron', 1)",
    "sv.WordVectors(TOKENS, COUNTS.toarray()).most_similar(x[1], 1)",
    "sv.WordVectors(TOKENS, COUNTS.toarray()).most_similar_batch(x[:2], 1)",
    "sv.LSA(2, random_state=0).fit(COUNTS).inverse_transform(x[:, :2])",
]


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


LAYOUTS = {
    "read-only": read_only,
    "strided": lambda array: np.repeat(array, 2, axis=-1)[..., ::2],
    "backwards": lambda array: array[::-1].copy()[::-1],
    "Fortran": np.asfortranarray,
    "swapped": lambda array: array.astype(array.dtype.newbyteorder()),
    "unaligned": lambda a: np.frombuffer(b" " + a.tobytes(), a.dtype, offset=1).reshape(a.shape),
}
DTYPES = ["i1", "u2", "i4", "u8", "f4", "f8", "g"]


def csr(**changes):
    """COUNTS, with some of its arrays changed behind SciPy's back."""
    matrix = NAMESPACE["COUNTS"].astype("f8")
    assert matrix.has_canonical_format  # SciPy remembers this
    for part, change in changes.items():
        setattr(matrix, part, change(getattr(matrix, part)))
    return matrix


def shuffled_and_repeated():
    twice = sparse.hstack([NAMESPACE["COUNTS"] - csr().sign(), csr().sign()], "csr")
    matrix = csr(data=lambda _: twice.data, indices=lambda _: twice.indices % 24)
    matrix.indptr = twice.indptr
    return matrix


def equal_tables(dense_only):
    dense = NAMESPACE["COUNTS"].toarray()
    tables = {dtype: dense.astype(dtype) for dtype in [*DTYPES, "f2"]}
    for dtype, (name, change) in product(["f4", "i8"], LAYOUTS.items()):
        tables[f"{name} {dtype}"] = change(dense.astype(dtype))
    if not dense_only:
        tables |= {"objects": dense.astype(object), "np.matrix": csr().todense()}
        tables |= {f"CSR {dtype}": csr().astype(dtype) for dtype in DTYPES}
        tables |= {form: csr().asformat(form) for form in ("csc", "coo", "lil", "dok", "dia")}
        tables["bsr"] = csr().tobsr((1, 1))
        tables |= {f"CSR {n}": csr(data=f, indices=f, indptr=f) for n, f in LAYOUTS.items()}
        tables["wide indices"] = csr(indices=np.int64, indptr=np.int64)
        tables["shuffled and repeated"] = shuffled_and_repeated()
    return tables


@pytest.mark.parametrize("use", MATRIX_USES + DENSE_USES)
def test_layout_and_type_do_not_change_a_result(use):
    def check(name):
        assert_close(ask(None, use, x=tables[name]), expected)

    tables = equal_tables(use in DENSE_USES)
    expected = ask(None, use, x=NAMESPACE["COUNTS"].toarray())
    assert_all_pass(check, list(tables))


def malformed_tables():
    tables = {
        "index too high": csr(indices=lambda v: v + 1),
        "index far too high": csr(indices=lambda v: v.astype("i8") + 2**32),
        "negative index": csr(indices=lambda v: v - 10**6),
        "few indices": csr(indices=lambda v: v[:5]),
        "few values": csr(data=lambda v: v[:5]),
        "values in columns": csr(data=lambda v: v[:, None]),
        "short pointer": csr(indptr=lambda v: v[:-1]),
        "pointer past the end": csr(indptr=lambda v: v * 1000),
        "negative pointer": csr(indptr=lambda v: -v),
        "falling pointer": csr(indptr=lambda v: v[[0, 2, 1, 3, 4]]),
        "late pointer": csr(indptr=lambda v: np.maximum(v, 3)),
        "NaN": csr(data=lambda v: v * np.nan),
        "complex": csr().astype(complex),
    }
    tables |= {form: csr().asformat(form) for form in ("csc", "coo", "lil", "bsr")}
    tables["csc"].indices[0] = tables["coo"].row[0] = tables["bsr"].indices[0] = 10**6
    tables["lil"].rows[0][-1] = 10**6
    tables["uneven lil"] = csr().tolil()
    tables["uneven lil"].data[3] += [1.0] * 99
    return tables


@pytest.mark.parametrize("use", MATRIX_USES)
def test_a_malformed_matrix_is_refused(use):
    def check(name):
        assert attempt(lambda: [ask(None, use, x=tables[name])], (TypeError, ValueError)) is None

    tables = malformed_tables()
    assert_all_pass(check, list(tables))


def test_the_arrays_of_a_corpus_may_have_any_layout_or_are_refused():
    whole = SPECIMENS["Corpus"].make()

    def check(name):
        arrays = map(LAYOUTS[name], (whole.ids, whole.offsets))
        if (corpus := attempt(lambda: sv.Corpus(*arrays, whole.words), CLEAR_ERRORS)) is not None:
            assert list(corpus) == list(whole)
            for use in SPECIMENS["Corpus"].others:
                attempt(
                    lambda use=use: ask(corpus, use), () if "sentence" not in use else Exception
                )

    assert_all_pass(check, list(LAYOUTS))


@specimens(lambda specimen: specimen is not SPECIMENS["WordNet"])
def test_a_model_may_be_unpickled_from_unaligned_buffers_as_dask_does(specimen):
    model, buffers = specimen.make(), []
    pickled = pickle.dumps(model, 5, buffer_callback=buffers.append)
    shifted = [memoryview(bytearray(b" " + buffer.raw()))[1:] for buffer in buffers]
    received = pickle.loads(pickled, buffers=shifted)
    assert all(v.flags.aligned for v in vars(received).values() if isinstance(v, np.ndarray))
    for use in specimen.queries:
        assert_close(ask(received, use), ask(model, use))
    for use in specimen.others:
        ask(received, use)
