"""Documents as one flat array of word ids."""

import copy
import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np

from semvec_fast._core.checks import check_int, check_real
from semvec_fast._core.files import PathLike, read_bytes
from semvec_fast._core.schema import Array, Words
from semvec_fast._core.storage import Persistent
from semvec_fast.text.preparation import Preparation
from semvec_fast.text.tokenizer import Tokenizer


class Corpus(Persistent):
    """Document i is `ids[offsets[i]:offsets[i + 1]]`, and each id is a position in `words`."""

    _saved_fields: ClassVar[dict[str, Any]] = {
        "words": Words("words"),
        "ids": Array(np.int32, None, below="words"),
        "offsets": Array(np.int64, None),
        "sentence_offsets": Array(np.int64, None, optional=True),
        "preparation": Preparation | None,
    }

    def __init__(
        self,
        ids: np.ndarray,
        offsets: np.ndarray,
        words: list[str],
        sentence_offsets: np.ndarray | None = None,
        preparation: Preparation | None = None,
    ) -> None:
        self.ids = ids
        self.offsets = offsets
        self.words = words
        self.sentence_offsets = sentence_offsets
        self.preparation = preparation

    @classmethod
    def from_texts(
        cls,
        texts: Iterable[str],
        tokenizer: Tokenizer | None = None,
        *,
        sentences: bool = False,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> Self:
        if isinstance(texts, str | bytes):
            raise TypeError("expected an iterable of documents, not one string; pass [text]")
        tokenizer = copy.copy(tokenizer or Tokenizer())
        tokenize = tokenizer._compiled()
        documents, ends = [], [0]
        for index, text in enumerate(texts):
            if not isinstance(text, str):
                raise TypeError(f"document {index} is {text!r}, not a string; drop or fill it")
            documents.append(tokenize(text))
            for sentence in re.split(r"(?<=[.!?])\s", text) if sentences else ():
                ends.append(ends[-1] + len(tokenize(sentence)))
        corpus = cls.from_tokens(documents)
        corpus.preparation = Preparation(tokenizer)
        corpus.sentence_offsets = np.unique(ends) if sentences else None
        return corpus

    @classmethod
    def from_tokens(cls, token_lists: Iterable[Sequence[str]]) -> Self:
        index: dict[str, int] = {}
        ids, offsets = [], [0]
        for number, tokens in enumerate(token_lists):
            if not isinstance(tokens, list | tuple | np.ndarray):
                raise TypeError(f"document {number} is {tokens!r}, not a list of tokens")
            ids += [index.setdefault(token, len(index)) for token in tokens]
            offsets.append(len(ids))
        return cls(np.array(ids, np.int32), np.array(offsets, np.int64), list(map(str, index)))

    @classmethod
    def from_file(
        cls,
        path: PathLike,
        text_column: str | None = None,
        encoding: str = "utf-8",
        tokenizer: Tokenizer | None = None,
        **options: Any,
    ) -> Self:
        with read_bytes(path) as file:
            return cls.from_texts((line.decode(encoding) for line in file), tokenizer, **options)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[list[str]]:
        return map(self.__getitem__, range(len(self)))

    def __repr__(self) -> str:
        return f"<Corpus of {len(self):,} documents, {self.n_tokens:,} tokens>"

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, Integral):
            row = range(len(self))[int(key)]
            return [self.words[i] for i in self.ids[self.offsets[row] : self.offsets[row + 1]]]
        rows = np.arange(len(self))[key]
        lengths = np.diff(self.offsets)[rows]
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        positions = np.repeat(self.offsets[rows] - offsets[:-1], lengths) + np.arange(offsets[-1])
        return type(self)(self.ids[positions], offsets, self.words, None, self.preparation)

    @property
    def shape(self) -> tuple[int]:
        return (len(self),)

    @property
    def n_tokens(self) -> int:
        return len(self.ids)

    @cached_property
    def word_counts(self) -> np.ndarray:
        return np.bincount(self.ids, minlength=len(self.words))

    @cached_property
    def document_frequencies(self) -> np.ndarray:
        return np.bincount(self.count_matrix().indices, minlength=len(self.words))

    def select_words(
        self, min_count: int = 1, min_df: float = 1, max_df: float = 1.0, max_words: Any = None
    ) -> np.ndarray:
        """The ids of the words that `filter` keeps: most frequent first, ties by spelling."""
        keep = self.word_counts >= check_int("min_count", min_count)
        low, high = (
            check_int(name, df)
            if isinstance(df, Integral)
            else check_real(name, df, 0, 1) * len(self)
            for name, df in (("min_df", min_df), ("max_df", max_df))
        )
        if low > 1 or high < len(self):
            keep &= (self.document_frequencies >= low) & (self.document_frequencies <= high)
        kept = np.array(sorted(np.flatnonzero(keep).tolist(), key=self.words.__getitem__), np.int64)
        return kept[np.argsort(-self.word_counts[kept], kind="stable")][:max_words]

    def filter(
        self, min_count: int = 1, min_df: float = 1, max_df: float = 1.0, max_words: Any = None
    ) -> Self:
        kept = self.select_words(min_count, min_df, max_df, max_words)
        return self.with_vocabulary([self.words[i] for i in kept.tolist()])

    def with_vocabulary(self, words: Sequence[str]) -> Self:
        index = {word: i for i, word in enumerate(words)}
        ids = np.array([index.get(word, -1) for word in self.words], np.int32)[self.ids]
        moved = np.concatenate([[0], np.cumsum(ids >= 0)])
        sentences = None if self.sentence_offsets is None else moved[self.sentence_offsets]
        return type(self)(
            ids[ids >= 0], moved[self.offsets], list(words), sentences, self.preparation
        )

    def count_matrix(self, dtype: Any = np.int64, *, n_jobs: int | None = None) -> Any:
        from scipy import sparse

        parts = (np.ones(self.n_tokens, dtype), self.ids.copy(), self.offsets.copy())
        matrix = sparse.csr_matrix(parts, shape=(len(self), len(self.words)))
        matrix.sum_duplicates()
        return matrix

    def fingerprint(self) -> str:
        digest = hashlib.sha256(ascii(self.words).encode())
        digest.update(self.offsets.data)
        digest.update(self.ids.data)
        return digest.hexdigest()

    def _saved_options(self) -> dict[str, Any]:
        return {}

    @classmethod
    def _from_options(cls, options: dict[str, Any]) -> Self:
        return cls(np.zeros(0, np.int32), np.zeros(1, np.int64), [])
