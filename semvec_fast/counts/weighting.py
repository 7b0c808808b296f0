"""The weighting schemes that `TfidfTransformer` and `TfidfVectorizer` share."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from semvec_fast._core.checks import check_bool, check_choice, check_real
from semvec_fast._core.schema import Field
from semvec_fast._kernels import rows

NORMS = {None: 0, "l1": 1, "l2": 2}


def weight_type(dtype: Any) -> type:
    return np.float32 if np.dtype(dtype) == np.float32 else np.float64


@dataclass
class Weights:
    """Called on a block of rows, turns its term frequencies into weights."""

    norm: str | None
    idf: np.ndarray | None = None
    sublinear: bool = False
    saturation: tuple[float, float, float] | None = None  # BM25's k1, b and average length

    def __call__(self, offsets: np.ndarray, columns: np.ndarray, values: np.ndarray) -> None:
        options = (self.idf, self.sublinear, self.saturation, NORMS[self.norm])
        if not rows.weigh(offsets, columns, values, *options):
            raise ValueError(
                "some weights would be NaN or infinite: sublinear_tf=True needs counts above 0, "
                "smooth_idf=False needs every term to have occurred during fit, and values must "
                "be small enough to square; change that option or rescale X"
            )


class IdfField(Field):
    """Like scikit-learn's, an unsmoothed idf is infinite for a term that never occurred."""

    def measure(self, value: Any) -> tuple[int, ...]:
        if not isinstance(value, np.ndarray) or value.dtype.kind != "f" or np.isnan(value).any():
            raise ValueError("is not an array of weights")
        return value.shape


class WeightingOptions:
    """The options of a tf-idf estimator, and the formulas that they select."""

    norm: str | None
    use_idf: bool
    smooth_idf: bool
    sublinear_tf: bool
    weighting: str
    k1: float
    b: float

    def _check_weighting(self) -> None:
        check_choice("norm", self.norm, NORMS)
        for name in ("use_idf", "smooth_idf", "sublinear_tf"):
            check_bool(name, getattr(self, name))
        if check_choice("weighting", self.weighting, ("sklearn", "textbook", "bm25")) == "bm25":
            check_real("k1", self.k1, 0)
            check_real("b", self.b, 0, 1)
            if self.sublinear_tf:
                raise ValueError("sublinear_tf must be False with weighting='bm25', which has k1")

    def _idf(self, frequencies: np.ndarray, n_documents: int, dtype: Any) -> np.ndarray:
        df = frequencies.astype(dtype)
        with np.errstate(divide="ignore"):
            if self.weighting == "bm25":
                return np.log1p((n_documents - df + 0.5) / (df + 0.5))
            if self.weighting == "textbook":
                return np.where(df > 0, np.log(n_documents / df), 0)
            df += int(self.smooth_idf)  # in place, as there may be millions of terms
            np.divide(n_documents + int(self.smooth_idf), df, out=df)
            return np.add(np.log(df, out=df), 1, out=df)

    def _weights(self, idf: Any, average_length: float | None, dtype: Any) -> Weights:
        self._check_weighting()
        saturation = None
        if self.weighting == "bm25":
            if average_length is None:
                raise ValueError("weighting='bm25' needs the average length of a text; call fit")
            saturation = (self.k1, self.b, average_length or 1)
        idf = None if idf is None else np.require(idf, dtype, ["C", "A"])
        return Weights(self.norm, idf, self.sublinear_tf, saturation)
