"""The hashing trick: a term's column is computed from its spelling, so nothing is learned."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from semvec_fast._core.checks import check_bool, check_choice, check_int
from semvec_fast._core.estimator import Transformer
from semvec_fast._core.threads import Workers, resolve_n_jobs
from semvec_fast._kernels import murmur, rows
from semvec_fast._kernels.features import Samples
from semvec_fast._kernels.murmur import murmurhash3_32
from semvec_fast._kernels.spans import Spans, decode, from_buffer
from semvec_fast.counts.blocks import Block, Layout, Task, make_matrix
from semvec_fast.counts.counting import count_terms
from semvec_fast.counts.text_vectorizer import DEFAULT_PATTERN, TextVectorizer, check_dtype
from semvec_fast.counts.weighting import NORMS, Weights, weight_type
from semvec_fast.text.array_writer import check_fits
from semvec_fast.text.batches import check_documents

__all__ = ["FeatureHasher", "HashedColumns", "HashingVectorizer", "murmurhash3_32"]

_SEEDS = {"sklearn": 0, "spark": 42}
_FEATURES_PER_TASK = 1 << 15


@dataclass(frozen=True)
class HashedColumns:
    """Where the distinct terms of some text fall.

    `terms` maps each column in use to its terms, the most frequent first. `collision_rate` is the
    share of the `n_terms` terms that have no column to themselves.
    """

    terms: dict[int, list[str]] = field(repr=False)
    n_terms: int
    collision_rate: float


class _Hasher(Transformer):
    n_features: int
    alternate_sign: bool
    convention: str
    dtype: Any
    n_jobs: int | None
    progress: bool | None

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Only checks the options: there is nothing to learn."""
        self._check_hashing()
        self.n_jobs_ = resolve_n_jobs(self.n_jobs)
        return self

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Numbered names, since a hashed column has no term of its own."""
        return self._numbered_features(check_int("n_features", self.n_features))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags

    def _check_hashing(self) -> None:
        check_int("n_features", self.n_features)
        check_bool("alternate_sign", self.alternate_sign)
        check_choice("convention", self.convention, _SEEDS)
        check_dtype(self.dtype)

    def _hash(self, terms: Spans) -> np.ndarray:
        return murmur.hash_spans(terms, _SEEDS[self.convention])

    def _choose_columns(self, hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return murmur.choose_columns(hashes, self.n_features, self.convention == "spark")

    def _tally(self, offsets: np.ndarray, hashes: np.ndarray, values: Any = None) -> Block:
        columns, signs = self._choose_columns(hashes)
        if self.alternate_sign and self.convention != "spark" and np.dtype(self.dtype).kind != "b":
            values = signs if values is None else values * signs
        return rows.tally(offsets, columns, values)


class FeatureHasher(_Hasher):
    """Hashes named features into `n_features` columns, as scikit-learn's class does.

    By `input_type`, a sample is a "dict" of names and values, a list of such "pair"s, or a list of
    "string"s that each count 1. A string value makes the feature "name=value". `alternate_sign`
    gives each feature the sign of its hash, so that collisions tend to cancel. `convention="spark"`
    gives the unsigned columns of Spark 3's `HashingTF`. `n_jobs` is the number of threads, and
    `progress` forces the bar on or off.
    """

    _takes_text = False

    def __init__(
        self,
        n_features: int = 2**20,
        *,
        input_type: str = "dict",
        dtype: Any = np.float64,
        alternate_sign: bool = True,
        convention: str = "sklearn",
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.n_features = n_features
        self.input_type = input_type
        self.dtype = dtype
        self.alternate_sign = alternate_sign
        self.convention = convention
        self.n_jobs = n_jobs
        self.progress = progress

    def transform(self, raw_X: Any) -> Any:
        """A sparse matrix with a row for each sample of an iterable."""
        self._check_hashing()
        if hasattr(raw_X, "columns"):
            raise TypeError("raw_X is a table; pass its rows, as from to_dict('records')")
        tasks, layout = self._tasks(iter(raw_X)), Layout(int(self.n_features), self.dtype)
        return make_matrix(self._block, tasks, resolve_n_jobs(self.n_jobs), self.progress, layout)

    def _check_hashing(self) -> None:
        super()._check_hashing()
        check_choice("input_type", self.input_type, ("dict", "pair", "string"))

    def _tasks(self, samples: Iterator[Any]) -> Iterator[Task]:
        read, first = partial(Samples, samples, self.input_type, size=_FEATURES_PER_TASK), 0
        while (batch := read(first=first)).names.n_documents:
            first += batch.names.n_documents
            yield Task(partial(self._read, batch))

    def _read(self, samples: Samples) -> tuple[Any, ...]:
        return samples.names.document_offsets(), self._hash(samples.names), samples.values()

    def _block(self, offsets: np.ndarray, hashes: np.ndarray, values: np.ndarray | None) -> Block:
        dtype = np.dtype(self.dtype)
        if values is not None and dtype.kind in "iu":  # each value is cut before they are added
            values = np.trunc(values)
        elif values is not None:
            values = values.astype(dtype, copy=False).astype(np.float64, copy=False)
        block = self._tally(offsets, hashes, values)
        check_fits(block[2], dtype)
        return block


class HashingVectorizer(_Hasher, TextVectorizer):
    """Hashes the terms of each document into `n_features` columns, as scikit-learn's class does.

    Terms are chosen by `CountVectorizer`'s options, and `alternate_sign` and `convention` are
    `FeatureHasher`'s. Each row is scaled to unit `norm` ("l2", "l1"), unless that is None.
    """

    norm: str | None

    def __init__(
        self,
        *,
        input: str = "content",
        encoding: str = "utf-8",
        decode_error: str = "strict",
        strip_accents: Any = None,
        lowercase: bool = True,
        preprocessor: Any = None,
        tokenizer: Any = None,
        stop_words: Any = None,
        token_pattern: str | None = DEFAULT_PATTERN,
        ngram_range: tuple[int, int] = (1, 1),
        analyzer: Any = "word",
        n_features: int = 2**20,
        binary: bool = False,
        norm: str | None = "l2",
        alternate_sign: bool = True,
        dtype: Any = np.float64,
        convention: str = "sklearn",
        max_skip: int = 0,
        sklearn_exact: bool = False,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self._store_options(locals())

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Only checks the options: there is nothing to learn."""
        check_documents([] if X is None else X)
        self._analysis(X, afresh=True)
        self._warn_of_unused_options()
        return super().fit()

    def partial_fit(self, X: Any = None, y: Any = None) -> Self:
        """The same as `fit`."""
        return self.fit(X)

    def transform(self, X: Any) -> Any:
        """The sparse matrix of documents × hashed columns."""
        return self._matrix(X, self._hash, self._tally, self._cached_layout)

    def describe_columns(self, X: Any) -> HashedColumns:
        """Which terms of the sample documents X fall in each column, and how many collide."""
        self._check_hashing()
        with Workers(resolve_n_jobs(self.n_jobs)) as workers:
            found = count_terms(self._analysis(X), X, workers, progress=self.progress).statistics
        counts = found.frequencies[:, 1]
        found = found.take(np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)])
        spans = from_buffer(found.text, found.offsets)
        columns = self._choose_columns(self._hash(spans))[0]
        order = np.argsort(columns, kind="stable")
        spellings = decode(found.text, found.offsets, b"backslashreplace")
        terms: dict[int, list[str]] = {}
        for column, term in zip(columns[order].tolist(), order.tolist(), strict=True):
            terms.setdefault(column, []).append(spellings[term])
        n_colliding = sum(len(sharing) for sharing in terms.values() if len(sharing) > 1)
        return HashedColumns(terms, len(found), n_colliding / max(len(found), 1))

    @cached_property
    def _cached_layout(self) -> Layout:
        self._check_hashing()
        weights = None if self.norm is None else Weights(self.norm)
        dtype = self.dtype if weights is None else weight_type(self.dtype)
        return Layout(int(self.n_features), dtype, self._is_binary(), weights)

    def _check_hashing(self) -> None:
        super()._check_hashing()
        check_choice("norm", self.norm, NORMS)

    @staticmethod
    def _spell(term: Any) -> str | bytes:
        if not isinstance(term, bytes):
            raise TypeError(f"only strings and bytes can be hashed, not {term!r:.60}")
        return bytes(term)
