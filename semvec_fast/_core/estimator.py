"""Base classes that follow scikit-learn's protocol without importing it."""

import sys
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from semvec_fast._core.checks import check_choice, check_memory, import_optional
from semvec_fast._core.parameters import Parameterised


class NotFittedError(ValueError, AttributeError):
    """A model was used before `fit`. If scikit-learn is imported, its own class is raised."""


class Estimator(Parameterised):
    """A model. It is fitted once it has the attributes in `_saved_fields`."""

    _takes_text: ClassVar[bool] = True
    _takes_matrices: ClassVar[bool] = False

    if not TYPE_CHECKING:  # or a type checker would accept any name

        def __getattr__(self, name: str) -> Any:
            if name.endswith("_") and not name.startswith("_"):
                self._check_fitted()
            return super().__getattribute__(name)  # raises the usual error

    def __sklearn_is_fitted__(self) -> bool:
        return self._saved_fields.keys() <= vars(self).keys()

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        return Tags(
            estimator_type=None,
            target_tags=TargetTags(required=False),
            transformer_tags=TransformerTags([]) if hasattr(self, "transform") else None,
            input_tags=InputTags(
                string=self._takes_text,
                two_d_array=self._takes_matrices,
                sparse=self._takes_matrices,
            ),
        )

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            error = getattr(sys.modules.get("sklearn.exceptions"), "NotFittedError", NotFittedError)
            raise error(f"this {type(self).__name__} is not fitted yet; call fit first")

    def _saved_values(self) -> dict[str, Any] | None:
        return super()._saved_values() if self.__sklearn_is_fitted__() else None


class Transformer(Estimator):
    """A model that gives one row per input. Dense rows are returned through `_wrap_output`."""

    def fit(self, X: Any, y: Any = None) -> Self:
        raise NotImplementedError

    def transform(self, X: Any) -> Any:
        raise NotImplementedError

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        raise NotImplementedError

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """The same as `fit(X).transform(X)`."""
        return self.fit(X, y).transform(X)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Return dense results as "pandas" or "polars" frames. Sparse results stay sparse."""
        if check_choice("transform", transform, (None, "default", "pandas", "polars")):
            self._sklearn_output_config = {"transform": transform}  # `clone` copies this name
        return self

    def _wrap_output(self, rows: np.ndarray, X: Any) -> Any:
        library = getattr(self, "_sklearn_output_config", {}).get("transform")
        if library is None and "sklearn" in sys.modules:
            library = sys.modules["sklearn"].get_config()["transform_output"]
        if library in (None, "default"):
            return rows
        frames = import_optional(library, "set_output", library)
        names = list(self.get_feature_names_out())
        if library == "polars":
            return frames.DataFrame(rows, schema=names, orient="row")
        index = X.index if isinstance(X, frames.Series | frames.DataFrame) else None
        return frames.DataFrame(rows, index=index, columns=names, copy=False)

    def _numbered_features(self, count: int) -> np.ndarray:
        """scikit-learn's names for columns that have none: lsa0, lsa1, ..."""
        check_memory(80 * count, f"{count:,} names of features", "use the columns' numbers instead")
        prefix = type(self).__name__.lower()
        return np.array([f"{prefix}{number}" for number in range(count)], dtype=object)
