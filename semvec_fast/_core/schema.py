"""What a saved field must look like before a kernel may see it.

A field is described by a type (`int`, `Tokenizer | None`) or by a `Field`. A size given as a string
must be the same wherever that string appears among an object's fields.
"""

from typing import Any

import numpy as np

from semvec_fast._core.arrays import all_finite

Size = int | str | None


class Field:
    def __init__(self, *shape: Size, optional: bool = False) -> None:
        self.shape = shape
        self.optional = optional

    def measure(self, value: Any) -> tuple[int, ...]:
        """The shape of a value of the right kind; otherwise a ValueError."""
        raise NotImplementedError


class Words(Field):
    """A list of strings."""

    def measure(self, value: Any) -> tuple[int, ...]:
        if not isinstance(value, list) or not set(map(type, value)) <= {str}:
            raise ValueError("is not a list of strings")
        return (len(value),)


class Array(Field):
    """A finite array of `dtype` (or of one of several), with values in [minimum, below).

    Memory-mapped floats are not scanned, so that a large file opens at once.
    """

    def __init__(
        self,
        dtype: Any,
        *shape: Size,
        minimum: float | None = None,
        below: Size = None,
        optional: bool = False,
    ) -> None:
        super().__init__(*shape, optional=optional)
        self.dtypes = dtype if isinstance(dtype, tuple) else (dtype,)
        self.minimum = 0 if minimum is None and below is not None else minimum
        self.below = below

    def measure(self, value: Any) -> tuple[int, ...]:
        if not isinstance(value, np.ndarray) or value.dtype not in self.dtypes:
            raise ValueError(f"is not an array of {np.dtype(self.dtypes[0])}")
        if value.size == 0 or (value.dtype.kind == "f" and isinstance(value, np.memmap)):
            return value.shape
        if value.dtype.kind == "f" and not all_finite(value):
            raise ValueError("holds NaN or infinity")
        if self.minimum is not None and value.min() < self.minimum:
            raise ValueError(f"holds a value under {self.minimum}")
        if self.minimum is not None and value.dtype == np.int64 and value.max() > 2**53:
            raise ValueError("holds a count that no text could give")  # and sums would overflow
        return value.shape


class Sparse(Field):
    """A CSR matrix, whose indices were checked as it was read."""

    def measure(self, value: Any) -> tuple[int, ...]:
        if getattr(value, "format", None) != "csr":
            raise ValueError("is not a sparse matrix")
        return value.shape


def check_fields(schema: dict[str, Any], values: dict[str, Any]) -> None:
    if values.keys() != schema.keys():
        raise ValueError(f"fields {sorted(values.keys() ^ schema.keys())} are missing or unknown")
    sizes: dict[Any, int] = {}
    for name, field in schema.items():
        try:
            _check_field(field, values[name], sizes)
        except ValueError as error:
            raise ValueError(f"{name} {error}") from None
    for name, field in schema.items():
        if isinstance(field, Array) and field.below is not None and values[name] is not None:
            limit = sizes[field.below] if isinstance(field.below, str) else field.below
            if values[name].size and values[name].max() >= limit:
                raise ValueError(f"{name} holds an index of {limit} or more")


def _check_field(field: Any, value: Any, sizes: dict[Any, int]) -> None:
    if not isinstance(field, Field):
        if not isinstance(value.item() if isinstance(value, np.generic) else value, field):
            raise ValueError(f"is a {type(value).__name__}")
    elif value is not None or not field.optional:
        shape = field.measure(value)
        expected = tuple(
            actual
            if size is None
            else sizes.setdefault(size, actual)
            if type(size) is str
            else size
            for size, actual in zip(field.shape, shape, strict=False)
        )
        if len(shape) != len(field.shape) or shape != expected:
            raise ValueError(f"has shape {shape}, which does not fit the other fields")
