"""Opens saved files. A file can name only the kinds of object that this package defines."""

from collections.abc import Callable
from typing import Any

import semvec_fast
from semvec_fast._core.files import PathLike
from semvec_fast._core.storage import SAVED_KINDS, Persistent, read_object


def load(path: PathLike, *, mmap: bool = False, **callables: Callable[..., Any]) -> Any:
    """Open a model, `Corpus` or `WordVectors` that `save` wrote. No code in the file is run.

    With `mmap=True`, large arrays stay on disk, read-only. Functions are never saved: pass each one
    again under the name of the option that took it, as in `load(path, stemmer=lemmatise)`.
    """
    return read_object(path, _find_kind, mmap=mmap, callables=callables)


def _find_kind(name: str) -> type[Persistent]:
    if name in dir(semvec_fast):
        getattr(semvec_fast, name)  # importing a model also defines the parts that it holds
    if name not in SAVED_KINDS:
        raise ValueError(f"it holds an unknown kind of object, {name!r}")
    return SAVED_KINDS[name]
