"""Opens saved files. A file names kinds of object, never modules, and only those listed here."""

from typing import Any

import semvec_fast
from semvec_fast._core.archive import NewerFormat
from semvec_fast._core.files import PathLike
from semvec_fast._core.storage import SAVED_KINDS, Persistent, read_object

# Besides the public classes: the parts that they hold, each with a name whose import defines it.
PARTS = {"Preparation": "Corpus", "Merges": "Corpus", "PairCounts": "Cooccurrence"}


def load(path: PathLike, *, mmap: bool = False, **given: Any) -> Any:
    """Open a model, `Corpus` or `WordVectors` that `save` wrote. No code in the file is run.

    With `mmap=True`, large arrays stay on disk, read-only. Functions are never saved: pass each one
    again under the name of the option that took it, as in `load(path, stemmer=lemmatise)`. Nor are
    the documents that `Selectors` searches: pass them as `corpus=`.
    """
    return read_object(path, _find_kind, mmap=mmap, given=given)


def _find_kind(name: str) -> type[Persistent]:
    home = PARTS.get(name, name)
    if home not in dir(semvec_fast):  # which lists only the public names
        raise NewerFormat(f"an object of the kind {name!r}")
    getattr(semvec_fast, home)
    return SAVED_KINDS[name]
