"""Opening compressed files, and replacing files atomically."""

import errno
import os
import stat
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import BinaryIO

PathLike = str | os.PathLike[str]
_COMPRESSORS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}


def content_suffix(path: PathLike) -> str:
    """The lower-cased ending under any compression: '.csv' for 'a.CSV.gz'."""
    name = Path(Path(path).name.lower())
    return name.with_suffix("").suffix if name.suffix in _COMPRESSORS else name.suffix


@contextmanager
def read_bytes(path: PathLike) -> Iterator[BinaryIO]:
    """Opens a file for reading, through the decompressor that its ending names."""
    with Path(path).open("rb") as file:
        compressor = _COMPRESSORS.get(Path(path).suffix.lower())
        if compressor is None:
            yield file
            return
        from lzma import LZMAError

        try:
            with import_module(compressor).open(file) as stream:
                yield stream
        except (EOFError, OSError, LZMAError, zlib.error) as error:
            if getattr(error, "errno", None):  # from the system, not about the data
                raise
            raise ValueError(f"{path} is cut short or is not {compressor} data: {error}") from None


@contextmanager
def write_bytes(path: PathLike) -> Iterator[BinaryIO]:
    """Like `replace_file`, through the compressor that the ending names."""
    compressor = _COMPRESSORS.get(Path(path).suffix.lower())
    with replace_file(path) as file:
        if compressor is None:
            yield file
            return
        module = import_module(compressor)
        # gzip stores a name, and would take that of the unfinished file.
        with (
            module.GzipFile("", "wb", 6, file)
            if compressor == "gzip"
            else module.open(file, "wb") as stream
        ):
            yield stream


@contextmanager
def replace_file(path: PathLike, *, durable: bool = False) -> Iterator[BinaryIO]:
    """A new file that takes the place of `path` only once it is whole.

    It is also on disk by then if it replaces an earlier file, or with `durable`.
    """
    target, mode = _writable_target(path)
    if mode and not stat.S_ISREG(mode):  # a pipe or a device is not replaced
        with Path(path).open("wb") as file:
            yield file
        return
    partial = target.with_name(f".{target.name[:50]}.{os.urandom(4).hex()}.partial")
    try:
        with partial.open("xb") as file:
            if mode:
                partial.chmod(stat.S_IMODE(mode))
            yield file
            if mode or durable:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(target)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise


def check_writable(path: PathLike) -> None:
    """Fails now, not after long work, if `path` cannot become a file."""
    _writable_target(path)


def _writable_target(path: PathLike) -> tuple[Path, int]:
    """Where `path` leads, and the mode of what is there, or 0."""
    given = Path(path)
    mode = given.stat().st_mode if given.exists() else 0
    target = given.resolve() if given.is_symlink() else given.absolute()
    if stat.S_ISDIR(mode):
        raise IsADirectoryError(errno.EISDIR, "This is a folder; name a file instead", str(path))
    if not mode and not target.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, "No such folder", str(given.parent))
    is_replaced = not mode or stat.S_ISREG(mode)
    for place in [given] * bool(mode) + [target.parent] * is_replaced:
        if not os.access(place, os.W_OK):
            raise PermissionError(errno.EACCES, "No permission to write", str(place))
    return target, mode
