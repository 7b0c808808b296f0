"""Finds WordNet's files and reads them into arrays."""

import io
import lzma
import os
import reprlib
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from semvec_fast._core.files import PathLike
from semvec_fast._kernels import wordnet_files

FILE_ENDINGS = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
FILES = [
    form.format(ending)
    for form in ("data.{}", "index.{}", "{}.exc")
    for ending in FILE_ENDINGS.values()
] + ["cntlist.rev"]
_INNER_PATHS = ("", "dict", "wordnet", "wordnet.zip", "corpora/wordnet", "corpora/wordnet.zip")
_HOW_TO_INSTALL = (
    "install it with `apt install wordnet-base` or `python -m nltk.downloader wordnet`, or name "
    "the folder that holds data.noun, in the call or in the variable WNSEARCHDIR"
)


def find_database(folder: PathLike | None) -> Path:
    """The folder or zip file that holds the database, at or just under the given place."""
    if not isinstance(folder, str | os.PathLike | None):
        raise TypeError(f"folder must be a path or None, not {reprlib.repr(folder)}")
    if folder is None:
        folder = os.environ.get("WNSEARCHDIR") or None
    for place in _usual_places() if folder is None else [Path(folder).expanduser()]:
        for path in (place / inner for inner in _INNER_PATHS):
            if os.access(path / "data.noun", os.F_OK) or zipfile.is_zipfile(path):
                return path.absolute()
    where = "was not found" if folder is None else f"is not in {folder}"
    raise FileNotFoundError(f"WordNet {where}; {_HOW_TO_INSTALL}")


def _usual_places() -> list[Path]:
    home = Path(os.path.expanduser("~"))  # noqa: PTH111 (Path.home fails for a user with none)
    prefixes = [Path(sys.prefix), home / ".local", Path("/usr"), Path("/usr/local")]
    nltk_parents = [home, Path(os.environ.get("APPDATA", home))]
    nltk_parents += [prefix / inner for prefix in prefixes for inner in ("", "share", "lib")]
    return [
        *(prefix / "share/wordnet" for prefix in prefixes),
        *map(Path, filter(None, os.environ.get("NLTK_DATA", "").split(os.pathsep))),
        *(parent / "nltk_data" for parent in nltk_parents),
    ]


def read_database(place: Path) -> dict[str, bytes]:
    """The content of each of FILES."""
    if place.is_dir():
        return {name: (place / name).read_bytes() for name in FILES}
    damage = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)
    content = io.BytesIO(place.read_bytes())  # so that any later OSError is about the data
    with blaming(place, *damage), zipfile.ZipFile(content) as archive:
        members = {Path(member).name: member for member in archive.namelist()}
        return {name: archive.read(members.get(name, name)) for name in FILES}


@contextmanager
def blaming(file: Path, *other_errors: type[Exception]) -> Iterator[None]:
    """Turns any failure to make sense of a file into an error that names it."""
    errors: tuple[type[Exception], ...] = (ValueError, LookupError, *other_errors)
    try:
        yield
    except errors as error:
        raise ValueError(f"{file} is damaged ({error}); {_HOW_TO_INSTALL}") from None


class Synsets(NamedTuple):
    """The lines of data files. An address is 256 * (a line's first field) + its file's letter."""

    addresses: np.ndarray
    kinds: np.ndarray  # the letter n, v, a, s or r
    categories: np.ndarray  # the number of the lexicographer's file
    frames: np.ndarray  # bit i is set if a verb fits sentence frame i
    n_names: np.ndarray
    n_texts: np.ndarray  # the names, the gloss and each example
    n_links: np.ndarray
    name_ids: np.ndarray  # what tells a name's senses apart within a category
    link_symbols: np.ndarray  # 256 * first character + second, which may be a space
    link_addresses: np.ndarray
    link_names: np.ndarray  # 256 * source + target, counting names from 1; 0 joins whole synsets


def read_synsets(content: bytes, pos: str) -> tuple[list[str], Synsets]:
    """The texts and the numbers of a data file. A synset's names are separated by tabs."""
    text, lines, name_ids, links = wordnet_files.parse_data(content, ord(pos))
    return text.decode().split("\n")[:-1], Synsets._make([*lines.T, name_ids, *links.T])


def read_index(content: bytes, pos: str) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The lemmas, their numbers of senses, and those senses' addresses, most frequent first."""
    text, n_senses, addresses = wordnet_files.parse_index(content, ord(pos))
    return text.decode().split("\n")[:-1], n_senses, addresses


def read_exceptions(content: bytes) -> dict[str, list[str]]:
    """The base forms of each irregular form."""
    bases: dict[str, list[str]] = {}
    for form, *forms in filter(None, map(str.split, content.decode().splitlines())):
        bases.setdefault(form, []).extend(forms)
    return bases


def resolve(addresses: np.ndarray, *references: np.ndarray) -> list[np.ndarray]:
    """Each array of references, as positions in `addresses`."""
    order = addresses.argsort(kind="stable").astype(np.int32)
    ordered, resolved = addresses[order], []
    for wanted in references:
        found = ordered[:-1].searchsorted(wanted)
        if len(missing := wanted[ordered[found] != wanted]):
            raise ValueError(f"synset {missing[0] // 256:08} {chr(missing[0] % 256)} is missing")
        resolved.append(order[found])
    return resolved
