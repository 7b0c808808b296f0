"""How a corpus was made from raw text, so that new text can be treated alike."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from semvec_fast._core.storage import Persistent
from semvec_fast.text.batches import Batch
from semvec_fast.text.encoder import encode
from semvec_fast.text.id_arrays import Encoded, renumber
from semvec_fast.text.tokenizer import Tokenizer


class Preparation(Persistent):
    """A tokenizer and the phrases that are merged after it. Call it on a string for its tokens."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer

    def __call__(self, text: str) -> list[str]:
        return self.tokenizer(text)

    def encode(self, batches: Iterator[Batch], n_jobs: int | None, **options: Any) -> Encoded:
        text = encode(batches, self.tokenizer._scanner(), n_jobs=n_jobs, **options)
        if self.tokenizer.stemmer is not None:
            index: dict[str, int] = {}
            stems = self.tokenizer._stems(text.words)
            mapping = [index.setdefault(stem, len(index)) if stem else -1 for stem in stems]
            text = renumber(text, np.array(mapping, np.int32), list(index), n_jobs)
        return text
