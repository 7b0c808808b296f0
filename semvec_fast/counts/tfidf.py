"""Text to a matrix of tf-idf or BM25 weights."""

import warnings
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from semvec_fast.counts.blocks import Layout
from semvec_fast.counts.count_vectorizer import CountVectorizer
from semvec_fast.counts.text_vectorizer import DEFAULT_PATTERN
from semvec_fast.counts.weighting import IdfField, WeightingOptions, weight_type


class TfidfVectorizer(WeightingOptions, CountVectorizer):
    """`CountVectorizer` followed by `TfidfTransformer`, in one pass and with the options of both.

    It has the fitted attributes of the first, with `idf_` and `average_length_`.
    """

    _saved_fields: ClassVar[dict[str, Any]] = CountVectorizer._saved_fields | {
        "idf_": IdfField("terms", optional=True)
    }
    _learned = (*CountVectorizer._learned, "idf_", "average_length_")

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
        analyzer: Any = "word",
        stop_words: Any = None,
        token_pattern: str | None = DEFAULT_PATTERN,
        ngram_range: tuple[int, int] = (1, 1),
        max_df: float = 1.0,
        min_df: float = 1,
        max_features: int | None = None,
        vocabulary: Any = None,
        binary: bool = False,
        dtype: Any = np.float64,
        norm: str | None = "l2",
        use_idf: bool = True,
        smooth_idf: bool = True,
        sublinear_tf: bool = False,
        weighting: str = "sklearn",
        k1: float = 1.2,
        b: float = 0.75,
        max_skip: int = 0,
        sklearn_exact: bool = False,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self._store_options(locals())

    @cached_property
    def idf_(self) -> np.ndarray:
        """Each column's idf. With a given `vocabulary`, assigning it takes the place of `fit`."""
        if not self.use_idf:
            raise AttributeError("there is no idf_ with use_idf=False")
        self._check_fitted()
        return self._idf(
            self._columns.frequencies[:, 0], self.n_documents_, weight_type(self.dtype)
        )

    @cached_property
    def average_length_(self) -> float:
        """The mean number of counted terms in a training document."""
        self._check_fitted()
        total = self._columns.frequencies[:, 0 if self._is_binary() else 1].sum()
        return float(total / max(self.n_documents_, 1))

    def __sklearn_is_fitted__(self) -> bool:
        if "idf_" in vars(self):
            return self.vocabulary is not None or super().__sklearn_is_fitted__()
        return bool(self._stream) or ("_columns" in vars(self) and self._columns.n_documents > 0)

    def _layout(self) -> Layout:
        dtype, idf = weight_type(self.dtype), self.idf_ if self.use_idf else None
        if idf is not None and np.shape(idf) != (len(self._columns),):
            raise ValueError(f"idf_ has shape {np.shape(idf)}, for {len(self._columns):,} terms")
        average_length = self.average_length_ if self.weighting == "bm25" else None
        weights = self._weights(idf, average_length, dtype)
        return Layout(len(self._columns), dtype, self._is_binary(), weights)

    def _check_options(self) -> None:
        super()._check_options()
        self._check_weighting()
        if np.dtype(self.dtype) != weight_type(self.dtype):
            message = f"dtype={self.dtype!r} cannot hold weights, so they will be np.float64"
            warnings.warn(message, stacklevel=5)

    def _saved_values(self) -> dict[str, Any] | None:
        values = super()._saved_values()
        has_idf = self.use_idf and not self._stream
        return values and values | {"idf_": np.asarray(self.idf_) + 0.0 if has_idf else None}

    def _restore(self, values: dict[str, Any]) -> None:
        if (idf := values.pop("idf_")) is not None:
            self.idf_ = idf
        super()._restore(values)
