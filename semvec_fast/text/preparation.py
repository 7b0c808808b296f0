"""How a corpus was made from raw text, so that new text can be treated alike."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from semvec_fast._core.checks import check_bool
from semvec_fast._core.parameters import Parameterised
from semvec_fast.text.batches import Batch, text_batches
from semvec_fast.text.encoder import encode
from semvec_fast.text.id_arrays import Encoded, renumber
from semvec_fast.text.merges import Merges
from semvec_fast.text.tokenizer import Tokenizer


class Preparation(Parameterised):
    """A tokenizer, the phrases that are merged after it, and whether sentences are marked.

    Call it on a string for its tokens.
    """

    def __init__(
        self, tokenizer: Tokenizer, phrases: tuple[Merges, ...] = (), sentences: bool = False
    ) -> None:
        if not isinstance(tokenizer, Tokenizer) or not all(isinstance(m, Merges) for m in phrases):
            raise TypeError("a Preparation holds a Tokenizer and the merges that Phrases found")
        self.tokenizer = tokenizer
        self.phrases = phrases
        self.sentences = check_bool("sentences", sentences)

    def __call__(self, text: str) -> list[str]:
        if not self.phrases:
            return self.tokenizer(text)
        encoded = self.encode(self.batches([text]), n_jobs=1)
        return [encoded.words[i] for i in encoded.ids.tolist()]

    def batches(self, texts: Any) -> Iterator[Batch]:
        return text_batches(texts, self.tokenizer._scanner().find_cut)

    def encode(self, batches: Iterator[Batch], n_jobs: int | None, **options: Any) -> Encoded:
        scanner = self.tokenizer._scanner()
        text = encode(batches, scanner, n_jobs=n_jobs, sentences=self.sentences, **options)
        if self.tokenizer.stemmer is not None:
            index: dict[str, int] = {}
            stems = self.tokenizer._stems(text.words)
            mapping = [index.setdefault(stem, len(index)) if stem else -1 for stem in stems]
            text = renumber(text, np.array(mapping, np.int32), list(index), n_jobs)
        for merges in self.phrases:
            text = merges.apply(text, n_jobs)
        return text
