"""Turns objects into JSON and plain arrays, and back. Nothing is ever pickled."""

import inspect
import os
import re
import reprlib
import sys
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, NoReturn, Self

import numpy as np

from semvec_fast._core.archive import ArchiveReader, NewerFormat, write_archive
from semvec_fast._core.arrays import realigned
from semvec_fast._core.files import PathLike
from semvec_fast._core.schema import check_fields

SAVED_KINDS: dict[str, type["Persistent"]] = {}
_COLLECTIONS = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}
_JSON_SCALARS = {type(None), bool, int, float, str}


class Persistent:
    """An object that `save` writes and `semvec_fast.load` reads.

    Its constructor's options are saved, and the attributes that `_saved_fields` describes (see
    `schema`). A class whose constructor takes data, not options, overrides `_saved_options` and
    `_from_options`.
    """

    _saved_fields: ClassVar[dict[str, Any]] = {}

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if cls.__module__.startswith("semvec_fast."):
            SAVED_KINDS[cls.__name__] = cls

    def save(self, path: PathLike) -> None:
        """Write one file that `semvec_fast.load` opens. A failure leaves an earlier file whole."""
        encoder = _Encoder()
        write_archive(path, encoder.encode(self, "model"), encoder.arrays)

    def __repr__(self) -> str:
        short, defaults = reprlib.Repr(), self._defaults()
        short.maxstring = short.maxother = 80
        changed = [
            f"{name}={short.repr(value)}"
            for name, value in self._options().items()
            if short.repr(value) != short.repr(defaults[name])
        ]
        return f"{type(self).__name__}({', '.join(changed)})"

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(realigned(state))

    @classmethod
    @cache
    def _defaults(cls) -> dict[str, Any]:
        return {name: option.default for name, option in inspect.signature(cls).parameters.items()}

    def _options(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._defaults()}

    def _saved_options(self) -> dict[str, Any]:
        options = self._options()
        options.pop("callback", None)
        return options

    def _saved_values(self) -> dict[str, Any] | None:
        """None for an object that has options only, such as an unfitted model."""
        return {name: getattr(self, name) for name in self._saved_fields}

    @classmethod
    def _from_options(cls, options: dict[str, Any]) -> Self:
        return cls(**options)

    def _restore(self, values: dict[str, Any]) -> None:
        """Takes checked fields. Extend it to check how they relate, or to derive others."""
        vars(self).update(values)


class MissingCallable:
    """Stands for a function that a saved object used and `load` was not given."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __call__(self, *args: object, **kwargs: object) -> NoReturn:
        raise ValueError(
            f"this model was saved with a function as its {self.name}, and functions are not "
            f"saved; pass it again: semvec_fast.load(path, {self.name}=...)"
        )


@dataclass
class Withheld:
    """Stands in `_saved_values` for the user's documents, which `load` is given again as `name`."""

    name: str


class BadArgument(ValueError):
    """What `load` was given does not fit the file, which is sound."""


def read_object(
    path: PathLike,
    find_kind: Callable[[str], type[Persistent]],
    *,
    mmap: bool,
    given: Mapping[str, Any],
) -> Any:
    with Path(path).open("rb") as file:
        try:
            archive = ArchiveReader(file, mmap)
            decoder = _Decoder(archive, find_kind, given)
            loaded = decoder.decode({"object": archive.content["object"]})
        except (ImportError, MemoryError):
            raise
        except BadArgument as error:
            raise ValueError(f"{path}: {error}") from None
        except NewerFormat as error:
            raise ValueError(
                f"{path} has {error}, which this release does not know; upgrade semvec_fast"
            ) from None
        except Exception as error:  # zip, JSON and NumPy each fail in their own ways
            file.seek(0)
            if file.read(2) != b"PK":
                raise ValueError(
                    f"{path} is not a file that `save` wrote; for word2vec, GloVe and .vec files, "
                    "use WordVectors.read"
                ) from None
            raise ValueError(
                f"{path} is damaged, or is not a file that `save` wrote: {error}"
            ) from error
    if unused := given.keys() - decoder.wanted:
        wanted = ", ".join(sorted(decoder.wanted)) or "nothing"
        raise TypeError(f"{path} has no use for {min(unused)}=; it needs {wanted}")
    return loaded


class _Encoder:
    """A scalar stands as itself, anything else as {tag: body}."""

    def __init__(self) -> None:
        self.arrays: list[np.ndarray] = []
        self._callable_names: dict[int, str] = {}

    def encode(self, value: Any, name: str) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or isinstance(value, int | float | str):
            return value
        if isinstance(value, Persistent):
            return {"object": self._object(value)}
        if isinstance(value, Withheld):
            return {"withheld": value.name}
        if isinstance(value, np.ndarray):
            return self._array(value, name)
        if type(value) in _COLLECTIONS.values():
            return {type(value).__name__: self._items(value, name)}
        if "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(value):
            csr = value.tocsr()
            return {"csr": self._items([csr.data, csr.indices, csr.indptr, csr.shape], name)}
        if isinstance(value, Mapping):
            return {"dict": [self._items(value.keys(), name), self._items(value.values(), name)]}
        if isinstance(value, Collection) and not isinstance(value, bytes):
            return {"list": self._items(list(value), name)}
        return self._option(value, name)

    def _option(self, value: Any, name: str) -> Any:
        if isinstance(value, np.dtype) or value in (int, float, bool) or _is_number_type(value):
            return {"dtype": np.dtype(value).name}
        if isinstance(value, re.Pattern):
            return {"pattern": [value.pattern, value.flags]}
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if isinstance(value, np.random.Generator | np.random.RandomState):
            return None  # a model keeps the seed that it drew
        if callable(value):
            name = value.name if isinstance(value, MissingCallable) else name
            return {"callable": self._callable_names.setdefault(id(value), name)}
        raise TypeError(f"{name} is a {type(value).__name__}, which cannot be saved")

    def _items(self, values: Any, name: str) -> list[Any]:
        if set(map(type, values)) <= _JSON_SCALARS:
            return sorted(values, key=repr) if isinstance(values, set | frozenset) else list(values)
        return [self.encode(value, name) for value in values]

    def _array(self, array: np.ndarray, name: str) -> Any:
        if array.dtype.kind not in "biuf":
            return {"labels": [array.dtype.kind == "O", self._items(array.tolist(), name)]}
        self.arrays.append(array)
        return {"array": len(self.arrays) - 1}

    def _object(self, value: Persistent) -> dict[str, Any]:
        kind = next(cls for cls in type(value).__mro__ if SAVED_KINDS.get(cls.__name__) is cls)
        options, fields = value._saved_options(), value._saved_values()
        if fields is not None:
            _check_loadable(kind, fields)
        return {
            "kind": kind.__name__,
            "options": {name: self.encode(item, name) for name, item in options.items()},
            "fields": fields and {name: self.encode(item, name) for name, item in fields.items()},
        }


def _check_loadable(kind: type[Persistent], fields: dict[str, Any]) -> None:
    """Or a file that `load` refuses could take the place of a sound one."""
    try:
        check_fields(kind._saved_fields, fields)
    except ValueError as error:
        raise ValueError(f"this {kind.__name__} was changed and cannot be saved: {error}") from None


def _is_number_type(value: Any) -> bool:
    return isinstance(value, type) and issubclass(value, np.number | np.bool_)


class _Decoder:
    def __init__(
        self,
        archive: ArchiveReader,
        find_kind: Callable[[str], type[Persistent]],
        given: Mapping[str, Any],
    ) -> None:
        self.wanted: set[str] = set()
        self._archive = archive
        self._find_kind = find_kind
        self._given = dict(given)

    def decode(self, encoded: Any) -> Any:
        if type(encoded) in _JSON_SCALARS:
            return encoded
        [(tag, body)] = encoded.items()
        match tag:
            case "object":
                return self._object(body)
            case "array":
                return self._archive.array(body)
            case "labels":
                return np.array(self._items(body[1]), object if body[0] else None)
            case "csr":
                return _checked_csr(*self._items(body))
            case "dict":
                return dict(zip(*map(self._items, body), strict=True))
            case "dtype":
                return np.dtype(body).type
            case "pattern":
                return re.compile(*body)
            case "callable":
                self.wanted.add(body)
                return self._given.setdefault(body, MissingCallable(body))
            case "withheld":
                return self._withheld(body)
        return _COLLECTIONS[tag](self._items(body))

    def _items(self, items: list[Any]) -> list[Any]:
        return items if set(map(type, items)) <= _JSON_SCALARS else list(map(self.decode, items))

    def _withheld(self, name: str) -> Any:
        self.wanted.add(name)
        if name not in self._given:
            raise BadArgument(
                "it holds no documents; pass those that it was fitted on: "
                f"semvec_fast.load(path, {name}=...)"
            )
        return self._given[name]

    def _object(self, body: dict[str, Any]) -> Persistent:
        kind = self._find_kind(body["kind"])
        loaded = kind._from_options({k: self.decode(v) for k, v in body["options"].items()})
        if body["fields"] is not None or loaded._saved_values() is not None:
            values = {name: self.decode(item) for name, item in body["fields"].items()}
            check_fields(kind._saved_fields, values)
            loaded._restore(values)
        return loaded


def _checked_csr(data: Any, indices: Any, indptr: Any, shape: tuple[int, int]) -> Any:
    from scipy import sparse

    from semvec_fast._core.matrices import as_csr

    return as_csr(sparse.csr_matrix((data, indices, indptr), shape=shape), "a matrix")
