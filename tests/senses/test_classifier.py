import pickle

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

import semvec_fast as sv
from tests.planted import THEMES, themed_texts

# The glosses say nothing about the themes, so only training can tell the senses of "thing" apart.
INVENTORY = {
    "thing": dict.fromkeys([*THEMES, "unseen"], "something"),
    "port": {"fruit": "a harbour", "usb": "a socket for a cable"},
}


def tagged(before, after, key):
    target = {"index": len(before), "senses": [key]}
    return {"tokens": [*before, "thing", *after], "targets": [target]}


def themed(seed, n_themes=3):
    texts = [text.split() for text in themed_texts(60, 6, seed)]
    pairs = zip(texts, [*THEMES] * 20, strict=True)
    return [tagged(t[:3], t[3:], key) for t, key in pairs if key in [*THEMES][:n_themes]]


def fit(data, **options):
    return sv.SenseClassifier(INVENTORY, **options).fit(data)


@pytest.mark.parametrize("n_themes", [1, 2, 3])
@pytest.mark.parametrize("classifier", [None, LinearSVC(), RidgeClassifier()], ids=repr)
@pytest.mark.parametrize("mmap", [False, True])
def test_learns_saves_and_loads(n_themes, classifier, mmap, tmp_path, capfd):
    model, test = fit(iter(themed(0, n_themes)), classifier=classifier), themed(1, n_themes)
    assert model.score(test) == 1
    model.save(tmp_path / "model")
    assert b"apple" not in (tmp_path / "model").read_bytes()
    for copy in (sv.load(tmp_path / "model", mmap=mmap), pickle.loads(pickle.dumps(model))):
        ours, theirs = (m.disambiguate_batch(test) for m in (model, copy))
        assert [choice.ranking for choice in ours] == [choice.ranking for choice in theirs]
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    "classifier", [DecisionTreeClassifier(random_state=0), SVC(kernel="linear")]
)
def test_other_classifiers_work_but_are_not_saved(classifier, tmp_path):
    model = fit(themed(0), classifier=classifier)
    assert model.score(themed(0)) == 1
    with pytest.raises(TypeError, match="pickle"):
        model.save(tmp_path / "model")


def test_position_counts():
    data = [tagged(["red"], ["blue"], "metal"), tagged(["blue"], ["red"], "bird")] * 3
    model = fit(data)
    assert model.score(data) == 1
    assert dict(model.disambiguate(["red", "thing"], 1).evidence)["red"] > 0.1


def test_an_unseen_lemma_is_left_to_lesk():
    tokens = ["cable", "port"]
    expected = sv.Lesk(INVENTORY).disambiguate(tokens, 1)
    assert fit(themed(0)).disambiguate(tokens, 1).ranking == expected.ranking


def test_vectors_carry_over_to_unseen_words():
    vectors = sv.WordVectors(["iron", "zinc", "owl", "wren"], np.eye(2).repeat(2, axis=0))
    training = [tagged(["iron"], [], "metal"), tagged(["owl"], [], "bird")] * 5
    test = [tagged(["zinc"], [], "metal"), tagged(["wren"], [], "bird")]
    assert (fit(training).score(test), fit(training, vectors=vectors).score(test)) == (0.5, 1)


def test_selectors_carry_over_to_unseen_contexts(tmp_path):
    texts = [f"{verb} {metal}" for verb in ("melt", "forge") for metal in THEMES["metal"].split()]
    texts += [f"{verb} {bird}" for verb in ("feed", "hear") for bird in THEMES["bird"].split()]
    selectors = sv.Selectors(k=8).fit(texts)
    training = [tagged(["melt"], [], "metal"), tagged(["feed"], [], "bird")] * 5
    test = [tagged(["forge"], [], "metal"), tagged(["hear"], [], "bird")]
    fit(training, selectors=selectors).save(tmp_path / "model")
    assert b"forge" not in (tmp_path / "model").read_bytes()
    loaded = sv.load(tmp_path / "model", corpus=texts)
    assert (fit(training).score(test), loaded.score(test)) == (0.5, 1)


def test_embeddings():
    data, rows = [tagged([], [], key) for key in THEMES] * 4, np.tile(np.eye(3), (4, 1))
    model = sv.SenseClassifier(INVENTORY).fit(data, embeddings=rows)
    assert sv.evaluate_senses(model, data, embeddings=rows).accuracy == 1
    assert model.disambiguate(["a", "thing"], 1, embedding=[0, 0, 9]).key == "bird"
    for bad, message in [
        (None, "3 columns in fit, and have no"),
        (rows[:, :2], "3 columns in fit, and have 2"),
        (rows[:5], "a row for each of the 12"),
        (rows * np.nan, "NaN"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.disambiguate_batch(data, embeddings=bad)


def test_wordnet_keys_without_lemma_or_pos(wordnet):
    key = wordnet.sense("bank.n.09").key
    data = [{"tokens": ["zzz", "banks"], "targets": [{"index": 1, "senses": [key]}]}] * 9
    assert sv.SenseClassifier(wordnet).fit(data).disambiguate(["the", "bank"], 1).key == key


def test_works_in_a_grid_search():
    model = sv.SenseClassifier(INVENTORY, classifier=LogisticRegression())
    search = GridSearchCV(model, {"classifier__C": [1e-9, 10]}, cv=2, error_score="raise")
    assert search.fit(themed(0)[2:]).best_params_ == {"classifier__C": 10}
    assert model.classifier.get_params() == LogisticRegression().get_params()


def test_a_failed_fit_changes_nothing():
    with pytest.raises(ValueError, match="not fitted"):
        sv.SenseClassifier(INVENTORY).disambiguate(["thing"], 0)
    model = fit(themed(0))
    with pytest.raises(ValueError, match=r"target 60 has the senses \['fish'\]"):
        model.fit([*themed(0), tagged([], [], "fish")])
    with pytest.raises(ValueError, match="no targets"):
        model.fit([])
    assert model.score(themed(1)) == 1
    for name in ("classifier", "selectors", "vectors"):
        with pytest.raises(TypeError, match=name):
            fit(themed(0), **{name: "yes"})


@pytest.mark.parametrize("name", ["labels_", "codes_", "weights_"])
def test_a_saved_model_whose_parts_disagree_is_refused(name, tmp_path):
    model = fit(themed(0))
    setattr(model, name, getattr(model, name)[1:])
    model.save(tmp_path / "model")
    with pytest.raises(ValueError, match="damaged"):
        sv.load(tmp_path / "model")
