"""Writes word2vec's text and binary formats."""

import gzip
import re
import reprlib
from pathlib import Path

import numpy as np

from semvec_fast._core.arrays import all_finite
from semvec_fast._core.files import PathLike, replace_file, write_bytes
from semvec_fast._core.progress import Progress
from semvec_fast._core.threads import Workers
from semvec_fast._kernels.nearest import NOT_FINITE
from semvec_fast._kernels.vector_printing import print_rows

_VALUES_PER_TASK = 2**17
_UNREADABLE = re.compile(r"[ \t-\r\ud800-\udfff]")


def write_vectors(
    path: PathLike,
    words: list[str],
    matrix: np.ndarray,
    binary: bool,
    n_threads: int,
    progress: bool | None,
) -> None:
    size = 1 + _VALUES_PER_TASK // matrix.shape[1]
    # A gzip file may be a series of members, so threads can compress their own rows. Higher
    # levels take many times longer on digits, and gain about a tenth.
    is_gzip = Path(path).suffix.lower() == ".gz"

    def packed(data: bytes | memoryview) -> bytes | memoryview:
        return gzip.compress(data, 1, mtime=0) if is_gzip else data

    def encode(start: int) -> bytes | memoryview:
        rows = matrix[start : start + size]
        if not all_finite(rows):
            raise ValueError(NOT_FINITE)
        return packed(print_rows(_joined(words[start : start + size]), rows, binary).data)

    with (
        (replace_file if is_gzip else write_bytes)(path) as file,
        Workers(n_threads) as workers,
        Progress("Writing vectors", len(words), "words", progress) as bar,
    ):
        file.write(packed(b"%d %d\n" % matrix.shape))
        starts = range(0, len(words), size)
        for start, block in zip(starts, workers.stream(encode, starts), strict=True):
            file.write(block)
            bar.advance(min(size, len(words) - start))


def _joined(words: list[str]) -> bytes:
    if not all(words) or _UNREADABLE.search("".join(words)):
        word = next(word for word in words if not word or _UNREADABLE.search(word))
        raise ValueError(
            f"the word {reprlib.repr(word)} could not be read back from a word2vec file, where a "
            "word is UTF-8 with no space, tab or line end; rename it, or use save"
        )
    return " ".join([*words, ""]).encode()
