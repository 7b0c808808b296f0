"""A classifier for each lemma, trained on sense-tagged sentences."""

import reprlib
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from scipy import special

from semvec_fast._core.checks import import_optional
from semvec_fast._core.estimator import Estimator
from semvec_fast._core.progress import Progress
from semvec_fast._core.schema import Array, Words
from semvec_fast.senses.choices import Candidates
from semvec_fast.senses.disambiguator import Disambiguator, InventoryLike
from semvec_fast.senses.evaluation import evaluate_senses
from semvec_fast.senses.features import Features, extract
from semvec_fast.senses.inventory import Inventory
from semvec_fast.senses.lesk import Lesk
from semvec_fast.senses.ragged import offsets_of
from semvec_fast.senses.scoring import FEATURES
from semvec_fast.senses.selectors import Selectors
from semvec_fast.senses.targets import Sentences, read_targets
from semvec_fast.vectors.word_vectors import WordVectors

_LESK_EXAMPLES = 3  # Lesk's answer counts as this many training examples
_LESK_CONTEXT = 0.6  # and this share of its evidence from the context is added to the logits


class _LemmaModel(NamedTuple):
    labels: list[str]  # "lemma key" for each sense that training had
    n_examples: int
    codes: np.ndarray
    weights: np.ndarray  # features and an intercept, by labels; empty if there is an estimator
    estimator: Any = None

    def probabilities(self, features: Features, rows: np.ndarray) -> np.ndarray:
        if len(self.labels) == 1:
            return np.ones((len(rows), 1))
        matrix = features.matrix(rows, self.codes)
        if self.estimator is None:
            return special.softmax(matrix @ self.weights[:-1] + self.weights[-1], axis=1)
        if hasattr(self.estimator, "predict_proba"):
            return self.estimator.predict_proba(matrix)
        return np.eye(len(self.labels))[self.estimator.predict(matrix)]


class SenseClassifier(Estimator, Disambiguator):
    """Learns one classifier for each lemma and part of speech. Other lemmas are left to `Lesk`.

    The features are the words around a target, as a bag and by position; the context's mean among
    `vectors`; the words that fitted `selectors` find; and any `embeddings` given to `fit`.
    `inventory` is as for `Lesk`. `classifier` is any scikit-learn classifier that takes sparse rows
    (None: logistic regression); only linear ones can be saved. `n_jobs` is the number of threads
    for Lesk's part, and `progress` shows or hides the bar.
    """

    n_dense_features_: int
    embedding_dim_: int
    _takes_text = False
    _saved_fields: ClassVar[dict[str, Any]] = {
        "labels_": Words(None),
        "sizes_": Array(np.int64, None, 3, minimum=0),  # by lemma: labels, examples and codes
        "codes_": Array(np.int64, None),
        "weights_": Array(np.float32, None),
        "n_dense_features_": int,
        "embedding_dim_": int,
    }

    def __init__(
        self,
        inventory: InventoryLike = None,
        *,
        vectors: WordVectors | None = None,
        selectors: Selectors | None = None,
        classifier: Any = None,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.inventory = inventory
        self.vectors = vectors
        self.selectors = selectors
        self.classifier = classifier
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Sentences, y: Any = None, *, embeddings: np.ndarray | None = None) -> Self:
        """Learn from sentences as for `disambiguate_batch`, whose targets also have "senses".

        `embeddings` has a contextual vector for each target, in order. New targets need one too.
        """
        prototype = self._prototype()
        targets = read_targets(X, embeddings)
        if not len(targets):
            raise ValueError("X holds no targets, so there is nothing to learn")
        lesk = self._new_lesk()
        examples = _examples_by_entry(Candidates(lesk._inventory(), targets))
        features = extract(targets, lesk._model().lexicon, self.selectors)
        models = []
        limits = import_optional(
            "threadpoolctl", "SenseClassifier", "scikit-learn"
        ).threadpool_limits
        # Most of the problems are tiny, and BLAS threads only slow them.
        with limits(1), Progress("Senses", len(examples), "lemmas", self.progress) as bar:
            for pairs in examples:
                models.append(_train(prototype, features, *map(np.array, zip(*pairs, strict=True))))
                bar.advance()
        sizes = [(len(model.labels), model.n_examples, len(model.codes)) for model in models]
        vars(self).update(
            labels_=[label for model in models for label in model.labels],
            sizes_=np.array(sizes, np.int64),
            codes_=np.concatenate([model.codes for model in models]),
            weights_=np.concatenate([model.weights.ravel() for model in models]),
            n_dense_features_=features.dense.shape[1],
            embedding_dim_=features.embedding_dim,
            _models={label: model for model in models for label in model.labels},
            _lesk=lesk,
        )
        return self

    def score(self, X: Sentences, y: Any = None) -> float:
        """The accuracy, for scikit-learn's model selection."""
        return evaluate_senses(self, X).accuracy

    def _prototype(self) -> Any:
        linear = import_optional("sklearn.linear_model", "SenseClassifier", "scikit-learn")
        if self.classifier is None:
            return linear.LogisticRegression(solver="newton-cg", tol=1e-3)
        if not all(hasattr(self.classifier, name) for name in ("fit", "predict", "get_params")):
            raise TypeError(
                f"classifier must be a scikit-learn classifier, not {reprlib.repr(self.classifier)}"
            )
        return self.classifier

    def _new_lesk(self) -> Lesk:
        if not isinstance(self.selectors, Selectors | None):
            raise TypeError(
                f"selectors must be Selectors or None, not {reprlib.repr(self.selectors)}"
            )
        return Lesk(self.inventory, self.vectors, n_jobs=self.n_jobs)

    def _inventory(self) -> Inventory:
        self._check_fitted()
        return self._lesk._inventory()

    def _logits(self, candidates: Candidates) -> np.ndarray:
        """Lesk shares the probability among lemmas, and a lemma's classifier among its senses."""
        logits = self._lesk._logits(candidates)
        if not len(logits):
            return logits
        prior_weight = self._lesk._model().weights[FEATURES.index("prior")]
        context = _LESK_CONTEXT * (logits - prior_weight * candidates.log_priors())
        features = extract(candidates.targets, self._lesk._model().lexicon, self.selectors)
        self._check_widths(features)
        for model, rows, ranks, seen in self._trained_lemmas(candidates):
            places = candidates.offsets[rows, None] + ranks
            total = np.logaddexp.reduce(logits[places], axis=1, keepdims=True)
            votes = _LESK_EXAMPLES * np.exp(logits[places] - total)
            votes[:, seen] += model.n_examples * model.probabilities(features, rows)
            scores = np.log(votes + 1e-300) + context[places]
            logits[places] = total + scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)
        return logits

    def _trained_lemmas(
        self, candidates: Candidates
    ) -> Iterator[tuple[_LemmaModel, np.ndarray, list[int], list[int]]]:
        """A model, its targets, its lemma's ranks among their senses, its labels among those."""
        inventory = candidates.inventory
        order = candidates.groups.argsort(kind="stable")
        groups = np.split(order, offsets_of(np.bincount(candidates.groups))[1:-1])
        for senses, rows in zip(candidates.lists, groups, strict=True):
            entries: dict[int, dict[str, int]] = defaultdict(dict)
            for rank, sense in enumerate(senses if len(senses) > 1 else ()):
                entries[inventory._entry(sense)][_label(inventory, sense)] = rank
            for ranks in entries.values():
                if model := next(filter(None, map(self._models.get, ranks)), None):
                    if missing := set(model.labels) - ranks.keys():
                        raise ValueError(
                            f"the inventory lacks {min(missing)!r}, which training had"
                        )
                    yield model, rows, [*ranks.values()], [*map([*ranks].index, model.labels)]

    def _check_widths(self, features: Features) -> None:
        if features.embedding_dim != self.embedding_dim_:
            had, given = (dim or "no" for dim in (self.embedding_dim_, features.embedding_dim))
            raise ValueError(
                f"the embeddings had {had} columns in fit, and have {given} columns now; give each "
                "target the same kind of embedding"
            )
        if features.dense.shape[1] != self.n_dense_features_:
            raise ValueError("the vectors or selectors are not those of training; call fit again")

    def __sklearn_clone__(self) -> Self:
        """Shares the inventory, vectors and fitted selectors, which `fit` only reads."""
        from sklearn.base import clone

        options = self.get_params(deep=False)
        return type(self)(**options | {"classifier": clone(self.classifier, safe=False)})

    def _saved_options(self) -> dict[str, Any]:
        if any(model.estimator is not None for model in getattr(self, "_models", {}).values()):
            raise TypeError(
                f"classifier is a {type(self.classifier).__name__}, which is not linear and cannot "
                "be saved without pickle; use a linear one, or pickle this model yourself"
            )
        return super()._saved_options() | {"classifier": None}

    def _restore(self, values: dict[str, Any]) -> None:
        n_labels, n_examples, n_codes = values["sizes_"].T
        n_weights = n_labels * (n_codes + values["n_dense_features_"] + 1) * (n_labels > 1)
        parts = []
        for name, sizes in (("labels_", n_labels), ("codes_", n_codes), ("weights_", n_weights)):
            if sizes.sum() != len(values[name]) or not n_labels.all():
                raise ValueError(f"{name} does not fit sizes_")
            parts.append([values[name][a:b] for a, b in pairwise(offsets_of(sizes).tolist())])
        models = [
            _LemmaModel(labels, count, codes, weights.reshape(-1, len(labels)))
            for count, labels, codes, weights in zip(n_examples.tolist(), *parts, strict=True)
        ]
        self._models = {label: model for model in models for label in model.labels}
        self._lesk = self._new_lesk()
        super()._restore(values)


def _label(inventory: Inventory, sense: int) -> str:
    """A user's keys need differ only within a lemma."""
    return f"{inventory._lemmas[inventory._entry(sense)]} {inventory._key(sense)}"


def _examples_by_entry(candidates: Candidates) -> list[list[tuple[int, str]]]:
    """(target, label) pairs for each lemma and part of speech. A target may have several."""
    inventory, targets = candidates.inventory, candidates.targets
    inventory._make_keys(candidates.senses.tolist())
    by_key = [
        {inventory._key(s): (inventory._entry(s), _label(inventory, s)) for s in senses}
        for senses in candidates.lists
    ]
    examples = defaultdict(list)
    for target, (group, keys) in enumerate(zip(candidates.groups, targets.answers(), strict=True)):
        known = by_key[group]
        if known.keys().isdisjoint(keys):
            raise ValueError(
                f"target {target} has the senses {keys}, which the inventory does not list for "
                f"{targets.tokens[targets.positions[target]]!r}; check its lemma, its pos and the "
                "inventory's version"
            )
        for entry, label in filter(None, map(known.get, keys)):
            examples[entry].append((target, label))
    return list(examples.values())


def _train(prototype: Any, features: Features, rows: np.ndarray, labels: np.ndarray) -> _LemmaModel:
    from sklearn.base import clone

    names, classes = np.unique(labels, return_inverse=True)
    untrained = _LemmaModel(
        names.tolist(), len(rows), np.zeros(0, np.int64), np.zeros(0, np.float32)
    )
    if len(names) == 1:
        return untrained
    codes = np.setdiff1d(features.codes[rows], 0)
    estimator = clone(prototype).fit(features.matrix(rows, codes), classes)
    # Sparse coefficients are those of a kernel SVM, which compares classes in pairs.
    if not isinstance(getattr(estimator, "coef_", None), np.ndarray):
        return untrained._replace(codes=codes, estimator=estimator)
    coefficients = np.atleast_2d(estimator.coef_)
    weights = np.zeros((coefficients.shape[1] + 1, len(names)), np.float32)
    weights[:-1, -len(coefficients) :] = coefficients.T  # with two classes, there is one row
    weights[-1, -len(coefficients) :] = estimator.intercept_
    return untrained._replace(codes=codes, weights=weights)
