"""Documents as one flat array of word ids."""

import hashlib
import json
import reprlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from functools import cached_property, partial
from itertools import compress
from numbers import Integral
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from semvec_fast._core.checks import check_int, check_real
from semvec_fast._core.files import PathLike, check_writable
from semvec_fast._core.schema import Array, Words, check_fields
from semvec_fast._core.storage import SAVED_KINDS, Persistent, read_object
from semvec_fast._kernels import terms
from semvec_fast._kernels.spans import from_token_lists
from semvec_fast.text import id_arrays
from semvec_fast.text.batches import token_batches
from semvec_fast.text.encoder import encode
from semvec_fast.text.file_batches import file_batches
from semvec_fast.text.id_arrays import Encoded, number_words
from semvec_fast.text.preparation import Preparation
from semvec_fast.text.tokenizer import Tokenizer, as_tokenizer


class Corpus(Persistent):
    """Tokenised documents, which every model takes. Make one with a `from_` method.

    Document i is `ids[offsets[i]:offsets[i + 1]]`, and each id is a position in `words`.
    `sentence_offsets` is None, or the like for sentences, some of which may be empty. The
    constructor takes those, as int32 and int64 arrays, and checks copies of them.

    `preparation` is how the text became tokens, or None if it came as tokens. `is_filtered` tells
    whether words were then taken out, so that their neighbours meet.

    `corpus[i]` is a list of tokens. A slice, indices or a mask give a Corpus with the same words.
    """

    _saved_fields: ClassVar[dict[str, Any]] = {
        "ids": Array(np.int32, None, below="words"),
        "offsets": Array(np.int64, None),
        "words": Words("words"),
        "sentence_offsets": Array(np.int64, None, optional=True),
        "preparation": Preparation | None,
        "is_filtered": bool,
    }
    words: list[str]
    preparation: Preparation | None
    is_filtered: bool = False
    _n_jobs: int | None = None

    def __init__(
        self,
        ids: np.ndarray,
        offsets: np.ndarray,
        words: list[str],
        sentence_offsets: np.ndarray | None = None,
        preparation: Preparation | None = None,
    ) -> None:
        given = (ids, offsets, words, sentence_offsets, preparation, False)
        values = dict(zip(self._saved_fields, given, strict=True))
        for name, value in values.items():  # so that later changes to them cannot undo the checks
            values[name] = value if isinstance(value, np.memmap | Preparation) else copy(value)
        check_fields(self._saved_fields, values)
        self._restore(values)

    @classmethod
    def from_texts(
        cls,
        texts: Iterable[str],
        tokenizer: Tokenizer | None = None,
        *,
        sentences: bool = False,
        min_count: int = 1,
        save_to: PathLike | None = None,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> Self:
        """Tokenise an iterable or a column of strings, which is read once.

        `sentences=True` also records where sentences end, so that word windows stop there.
        Tokens seen fewer than `min_count` times, before stemming, are left out; however many there
        are, they take little memory.
        With `save_to`, the corpus is written to that file as it is read, and memory-mapped.
        """
        preparation = Preparation(as_tokenizer(tokenizer), sentences=sentences)
        read = partial(preparation.encode, preparation.batches(texts))
        return cls._build(read, preparation, min_count, save_to, n_jobs, progress)

    @classmethod
    def from_file(
        cls,
        path: PathLike,
        text_column: str | None = None,
        encoding: str = "utf-8",
        tokenizer: Tokenizer | None = None,
        *,
        sentences: bool = False,
        min_count: int = 1,
        save_to: PathLike | None = None,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> Self:
        """Tokenise a file with one document per line, a folder of text files, or a table.

        `text_column` names the column of a CSV, TSV, JSON Lines or Parquet file. Text files may end
        in .gz, .bz2 or .xz. The other options are those of `from_texts`.
        """
        if save_to is not None and Path(save_to).resolve() == Path(path).resolve():
            raise ValueError(f"save_to would replace the text in {path}; name another file")
        preparation = Preparation(as_tokenizer(tokenizer), sentences=sentences)
        batches = file_batches(
            path, text_column, encoding, preparation.tokenizer._scanner().find_cut
        )
        read = partial(preparation.encode, batches)
        return cls._build(read, preparation, min_count, save_to, n_jobs, progress)

    @classmethod
    def from_tokens(
        cls,
        token_lists: Iterable[Iterable[str]],
        *,
        min_count: int = 1,
        save_to: PathLike | None = None,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> Self:
        """Take each document's tokens as they are. The options are those of `from_texts`."""
        read = partial(encode, token_batches(token_lists), None)
        return cls._build(read, None, min_count, save_to, n_jobs, progress)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[list[str]]:
        return map(self._tokens, range(len(self)))

    def __repr__(self) -> str:
        return (
            f"<Corpus of {len(self):,} documents, {self.n_tokens:,} tokens "
            f"and {len(self.words):,} words>"
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._hold(self._text)  # unpickled arrays can be written to

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, tuple) and len(key) == 2 and key[1] is Ellipsis:
            key = key[0]  # as scikit-learn's splitters ask
        if isinstance(key, Integral):
            if not -len(self) <= int(key) < len(self):
                raise IndexError(f"there is no document {key} in a corpus of {len(self):,}")
            return self._tokens(int(key) % len(self))
        if isinstance(key, slice):
            return self._take(np.arange(*key.indices(len(self))))
        chosen = np.asarray(key)
        if chosen.ndim != 1 or (chosen.size and chosen.dtype.kind not in "biu"):
            raise TypeError(
                f"index a Corpus with a number, a slice, numbers or a mask, not {reprlib.repr(key)}"
            )
        return self._take(np.arange(len(self))[chosen if chosen.size else []])

    @property
    def ids(self) -> np.ndarray:
        if len(self.words) != self._n_words:  # the kernels trust each id to be a word's
            raise ValueError("this Corpus's words were changed; use with_vocabulary or filter")
        return self._ids

    @property
    def offsets(self) -> np.ndarray:
        return self._offsets

    @property
    def sentence_offsets(self) -> np.ndarray | None:
        return self._sentence_offsets

    @property
    def shape(self) -> tuple[int]:  # for scikit-learn's splitters
        return (len(self),)

    @property
    def n_tokens(self) -> int:
        """The number of tokens in all documents."""
        return len(self.ids)

    @property
    def word_counts(self) -> np.ndarray:
        """How often each of `words` occurs."""
        return _read_only(self._word_counts)  # kernels size their arrays by it

    @property
    def document_frequencies(self) -> np.ndarray:
        """In how many documents each of `words` occurs."""
        return _read_only(self._document_frequencies)

    def filter(
        self,
        min_count: int = 1,
        min_df: float = 1,
        max_df: float = 1.0,
        max_words: int | None = None,
    ) -> Self:
        """Every document, without the words that are too rare or too common.

        `min_df` and `max_df` are numbers of documents if whole, and shares if floats. `max_words`
        then keeps the most frequent. Words are ordered by falling count, and ties by spelling.
        """
        kept = self.select_words(min_count, min_df, max_df, max_words)
        mapping = np.full(len(self.words), -1, np.int32)
        mapping[kept] = np.arange(len(kept))
        words = list(map(self.words.__getitem__, kept.tolist()))
        filtered = self._derive(id_arrays.renumber(self._text, mapping, words, self._n_jobs))
        filtered._word_counts = self.word_counts[kept]
        filtered.is_filtered |= filtered.n_tokens < self.n_tokens
        return filtered

    def select_words(
        self,
        min_count: int = 1,
        min_df: float = 1,
        max_df: float = 1.0,
        max_words: int | None = None,
    ) -> np.ndarray:
        # The ids of the words that `filter` keeps, in its order.
        low, high = self._n_documents("min_df", min_df), self._n_documents("max_df", max_df)
        limit = None if max_words is None else check_int("max_words", max_words)
        keep = self.word_counts >= check_int("min_count", min_count)
        if low > 1 or high < len(self):
            keep &= (self.document_frequencies >= low) & (self.document_frequencies <= high)
        table, _ = number_words(list(compress(self.words, keep.tolist())))
        by_spelling = terms.merge(*table.packed(), np.zeros((table.n_words, 2), np.int64))[0]
        kept = np.flatnonzero(keep)[by_spelling]
        return kept[np.argsort(-self.word_counts[kept], kind="stable")][:limit]

    def with_vocabulary(self, words: Sequence[str]) -> Self:
        """The same documents with ids that index `words`. Other tokens are dropped."""
        if isinstance(words, str):
            raise TypeError(f"words must be a list of words, not the string {reprlib.repr(words)}")
        words = words.tolist() if isinstance(words, np.ndarray) else list(words)
        table, ids = number_words(words)
        if table.n_words < len(words):
            repeated = words[np.flatnonzero(ids != np.arange(len(ids)))[0]]
            raise ValueError(f"words holds {repeated!r} more than once")
        mapping = table.find(from_token_lists([self.words]))
        return self._derive(id_arrays.renumber(self._text, mapping, words, self._n_jobs), True)

    def count_matrix(self, dtype: Any = np.int64, *, n_jobs: int | None = None) -> Any:
        """A CSR matrix with a row for each document and a column for each of `words`."""
        from semvec_fast._core.matrices import build_csr

        n_jobs = self._n_jobs if n_jobs is None else n_jobs
        offsets, columns, counts = id_arrays.count_matrix(self._text, dtype, n_jobs)
        return build_csr(offsets, columns, counts, len(self.words))

    def fingerprint(self) -> str:
        # A digest of the words, ids and document bounds, which tells one corpus from another.
        digest = hashlib.sha256(json.dumps([len(self), self.words]).encode())
        for array in (self.offsets, self.ids):
            for block in id_arrays.token_blocks(len(array)):
                digest.update(array[block].data)
        return digest.hexdigest()

    @property
    def _text(self) -> Encoded:
        return Encoded(self.ids, self.offsets, self.words, self.sentence_offsets)

    @cached_property
    def _word_counts(self) -> np.ndarray:
        return id_arrays.count_words(self.ids, len(self.words), self._n_jobs)

    @cached_property
    def _document_frequencies(self) -> np.ndarray:
        return id_arrays.count_documents(self._text, self._n_jobs)

    @classmethod
    def _build(
        cls,
        read: Callable[..., Encoded],
        preparation: Preparation | None,
        min_count: int,
        save_to: PathLike | None,
        n_jobs: int | None,
        progress: bool | None,
    ) -> Self:
        min_count = check_int("min_count", min_count)
        read = partial(read, min_count=min_count, n_jobs=n_jobs, progress=progress)
        if save_to is not None:
            check_writable(save_to)
        folder = None if save_to is None else Path(save_to).parent
        corpus = cls._wrap(read(folder=folder), preparation, n_jobs, min_count > 1)
        if save_to is None:
            return corpus
        corpus.save(save_to)
        del corpus
        saved = read_object(save_to, SAVED_KINDS.__getitem__, mmap=True, given={})
        return cls._wrap(saved._text, preparation, n_jobs, min_count > 1)

    @classmethod
    def _wrap(
        cls,
        text: Encoded,
        preparation: Preparation | None,
        n_jobs: int | None,
        is_filtered: bool = False,
    ) -> Self:
        """Takes arrays that need no checking."""
        corpus = object.__new__(cls)
        corpus._hold(text)
        corpus.preparation, corpus._n_jobs, corpus.is_filtered = preparation, n_jobs, is_filtered
        return corpus

    def _hold(self, text: Encoded) -> None:
        self._ids, self._offsets = _read_only(text.ids), _read_only(text.offsets)
        sentences = text.sentence_offsets
        self._sentence_offsets = None if sentences is None else _read_only(sentences)
        self.words, self._n_words = text.words, len(text.words)

    def _derive(self, text: Encoded, filters: bool = False) -> Self:
        return self._wrap(text, self.preparation, self._n_jobs, self.is_filtered or filters)

    def _take(self, rows: np.ndarray) -> Self:
        return self._derive(id_arrays.take_documents(self._text, rows, self._n_jobs))

    def _tokens(self, row: int) -> list[str]:
        ids = self.ids[self.offsets[row] : self.offsets[row + 1]]
        return list(map(self.words.__getitem__, ids.tolist()))

    def _n_documents(self, name: str, value: float) -> float:
        if isinstance(value, Integral):
            return check_int(name, value, 0, 2**63 - 1)
        return check_real(name, value, 0, 1) * len(self)

    def _saved_options(self) -> dict[str, Any]:
        return {}

    @classmethod
    def _from_options(cls, options: dict[str, Any]) -> Self:
        return cls(np.zeros(0, np.int32), np.zeros(1, np.int64), [])

    def _restore(self, values: dict[str, Any]) -> None:
        self._hold(Encoded(*map(values.__getitem__, Encoded._fields)))
        self.preparation, self.is_filtered = values["preparation"], values["is_filtered"]
        self._text.check()


def _read_only(array: np.ndarray) -> np.ndarray:
    view = (array if array.flags.carray else np.require(array, requirements=["C", "A"])).view()
    view.flags.writeable = False
    return view
