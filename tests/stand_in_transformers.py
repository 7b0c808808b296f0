"""As much of `transformers` as examples/contextual_senses.py calls.

The real one needs torch and a download. Here a word has a piece for each four letters, and each
piece has a fixed random vector.
"""

import zlib
from types import SimpleNamespace

import numpy as np


class Pieces(dict):
    def __init__(self, texts, **options):
        self.owners = [
            [None] + [i for i, word in enumerate(words) for _ in word[::4]] for words in texts
        ]
        ids = np.zeros((len(texts), max(map(len, self.owners))), dtype=int)
        for row, words, owners in zip(ids, texts, self.owners, strict=True):
            row[1 : len(owners)] = [zlib.crc32(words[i].encode()) % 100 for i in owners[1:]]
            owners += [None] * (len(row) - len(owners))
        super().__init__(input_ids=ids)

    def word_ids(self, number):
        return self.owners[number]


class AutoModel:
    @classmethod
    def from_pretrained(cls, name):
        return cls()

    def requires_grad_(self, wanted):
        return self

    def __call__(self, input_ids, output_hidden_states):
        states = np.random.default_rng(0).normal(size=(100, 8))[input_ids]
        return SimpleNamespace(hidden_states=[states] * 6)


AutoTokenizer = SimpleNamespace(from_pretrained=lambda name: Pieces)
