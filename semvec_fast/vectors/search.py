"""Finds the documents nearest to a query, in the space of any model."""

from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse

from semvec_fast._core.checks import check_int, check_memory
from semvec_fast._core.matrices import as_csr, csr_parts
from semvec_fast._core.schema import Array, Sparse
from semvec_fast._core.storage import Persistent
from semvec_fast._core.threads import resolve_n_jobs
from semvec_fast.vectors.arguments import as_fixed_floats, check_amount
from semvec_fast.vectors.neighbours import RowSearch, nearest_columns

Matches = list[tuple[int, float]]


class DocumentIndex(Persistent):
    """Exact search by cosine among `documents`, as a fitted `model` with `transform` sees them.

    Searches give up to `k` (document number, cosine) pairs, best first. A document with a cosine
    of 0, which has nothing in common with the query, is left out. No text is kept.
    """

    # One of the two is None: sparse rows are kept transposed, as each term's list of documents.
    _saved_fields: ClassVar[dict[str, Any]] = {
        "model": Persistent,
        "rows": Array(np.float32, None, None, optional=True),
        "postings": Sparse(None, None, optional=True),
    }

    def __init__(self, model: Any, documents: Any) -> None:
        if not hasattr(model, "transform"):
            raise TypeError(
                f"model must have a transform method, which {type(model).__name__} lacks; for word "
                "vectors, fit DocumentVectors(vectors)"
            )
        self.model = model
        self.rows: Any = self._transform(documents)
        self.postings: Any = None
        if sparse.issparse(self.rows):
            n_terms = self.rows.shape[1]
            check_memory(16 * n_terms, f"an index of {n_terms:,} features", "use fewer features")
            self.rows, self.postings = None, self.rows.T.tocsr()

    def __len__(self) -> int:
        return self._shape[0]

    def __repr__(self) -> str:
        return f"<DocumentIndex: {len(self):,} documents in {type(self.model).__name__}>"

    def search(self, query: Any, k: int = 10, *, n_jobs: int | None = None) -> Matches:
        """The documents nearest to one text or one list of tokens."""
        return self.search_batch([query], k, n_jobs=n_jobs)[0]

    def search_batch(
        self, queries: Any, k: int = 10, *, n_jobs: int | None = None
    ) -> list[Matches]:
        """`search` for many queries, in any form that the model's `transform` takes."""
        k = check_amount("k", k)
        return self._nearest(self._transform(queries), k, n_jobs)

    def similar_to(self, document: int, k: int = 10, *, n_jobs: int | None = None) -> Matches:
        """The other documents nearest to the one with this number."""
        number, k = check_int("document", document, 0, len(self) - 1), check_amount("k", k)
        query = self.postings[:, [number]].T.tocsr() if self.rows is None else self.rows[[number]]
        [matches] = self._nearest(query, k + 1, n_jobs)
        return [match for match in matches if match[0] != number][:k]

    @property
    def _shape(self) -> tuple[int, int]:
        return self.postings.shape[::-1] if self.rows is None else self.rows.shape

    @cached_property
    def _postings_parts(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return csr_parts(self.postings)

    @cached_property
    def _search(self) -> RowSearch:
        self.rows.flags.writeable = False
        return RowSearch(self.rows)

    def __getstate__(self) -> dict[str, Any] | None:
        return self._saved_values()

    def _transform(self, documents: Any) -> Any:
        rows, name = self.model.transform(documents), "the model's output"
        if sparse.issparse(rows):
            return _unit_sparse_rows(as_csr(rows, name, np.float32))
        rows = as_fixed_floats(rows, name)
        if rows.ndim != 2 or rows.shape[1] == 0:
            raise ValueError(f"{name} must have rows and columns, but its shape is {rows.shape}")
        return rows

    def _nearest(self, queries: Any, k: int, n_jobs: int | None) -> list[Matches]:
        if queries.shape[1] != self._shape[1] or sparse.issparse(queries) != (self.rows is None):
            raise ValueError("the model has changed since the index was built; build it again")
        n_threads = resolve_n_jobs(n_jobs)
        if self.rows is None:
            parts = self._postings_parts
            found = nearest_columns(parts, len(self), csr_parts(queries), k, n_threads)
        else:
            found = self._search.nearest(queries, k, n_threads)
        return [
            [match for match in zip(numbers, cosines, strict=True) if match[1] != 0]
            for numbers, cosines in zip(found[0].tolist(), found[1].tolist(), strict=True)
        ]

    def _saved_options(self) -> dict[str, Any]:
        return {}

    @classmethod
    def _from_options(cls, options: dict[str, Any]) -> Self:
        index = cls.__new__(cls)
        vars(index).update(dict.fromkeys(cls._saved_fields))
        return index

    def _restore(self, values: dict[str, Any]) -> None:
        super()._restore(values)
        if (self.rows is None) == (self.postings is None) or self._shape[1] == 0:
            raise ValueError("it must hold either rows or postings")
        if self.rows is None and self.postings.dtype != np.float32:
            raise ValueError("postings is not float32")


def _unit_sparse_rows(matrix: sparse.csr_matrix) -> sparse.csr_matrix:
    lengths = np.diff(matrix.indptr)
    squares = np.add.reduceat(
        np.square(matrix.data, dtype=np.float64), matrix.indptr[:-1][lengths > 0]
    )
    norms = np.sqrt(np.where(squares > 0, squares, 1)).astype(np.float32)
    matrix.data = matrix.data / norms.repeat(lengths[lengths > 0])
    return matrix
