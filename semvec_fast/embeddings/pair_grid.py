"""Word pairs dealt into a grid, so that threads can train without locks or merges.

Word i has position i // n in group i mod n, as a word and as a context. Block (a, b) holds the
pairs of a word of group a with a context of group b. The n blocks (a, (a + shift) mod n) share no
vector, so their order does not matter: the result is the same on any number of threads.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy import sparse

from semvec_fast._core.threads import Workers
from semvec_fast._kernels.glove import deal_pairs

PAIRS_PER_BLOCK = 1 << 14  # at least; a block has up to four times as many
MAX_GROUP_SIZE = 1 << 16  # positions are 16-bit


def grouped_rows(n_words: int) -> np.ndarray:
    """A row for each word, such that each group's rows lie together if n is any power of two."""
    words = np.arange(n_words)
    reversed_bits = np.zeros(n_words, np.uint16)
    for bit in range(min(16, n_words.bit_length())):
        reversed_bits = reversed_bits << 1 | (words >> bit & 1).astype(np.uint16)
    rows = np.empty(n_words, np.int32)
    rows[reversed_bits.argsort(kind="stable")] = words
    return rows


class PairGrid:
    """Takes over the memory of float32 `counts`, whose `rows` are those of `grouped_rows`.

    `slots[0]` and `slots[1]` say where each word's two vectors lie in a table of `n_slots`.
    """

    def __init__(
        self, counts: sparse.csr_matrix, rows: np.ndarray, seed: int, workers: Workers
    ) -> None:
        self.n_pairs, n_words = counts.nnz, len(rows)
        self.n_groups = 2 ** max(
            int(math.log(max(counts.nnz / PAIRS_PER_BLOCK, 1), 4)),
            ((n_words - 1) // MAX_GROUP_SIZE).bit_length(),
        )
        self.group_size = -(-n_words // self.n_groups)
        position, group = np.divmod(np.arange(n_words), self.n_groups)
        # A group's vectors lie together, so threads share no cache line and few pages.
        self.n_slots = 2 * self.n_groups * self.group_size
        self.slots = group * self.group_size + position + np.array([[0], [self.n_slots // 2]])

        def deal(number: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            own = rows[number :: self.n_groups]
            first = own.min(initial=n_words)
            offsets = counts.indptr[first : first + len(own) + 1].astype(np.int64)
            entries = slice(offsets[0], offsets[-1])
            columns, values = np.asarray(counts.indices[entries]), np.asarray(counts.data[entries])
            old = (offsets - offsets[0], columns.astype(np.int32), values.copy(), own.argsort())
            starts = np.zeros(self.n_groups + 2, np.int64)
            pairs = columns.view(np.uint16).reshape(-1, 2)
            deal_pairs(*old, seed, number, starts, pairs, values)
            return starts, pairs, values

        self.strips = workers.map(deal, range(self.n_groups))

    def run_round(self, shift: int, train: Callable[..., float], workers: Workers) -> float:
        """Trains on each block of one diagonal, and adds up the results in a fixed order.

        `train` gets the pairs of positions, their counts, and the two slots that position 0 has.
        """
        results = np.zeros(self.n_groups)
        waiting = iter(range(self.n_groups))

        def work(_: int) -> None:
            for group in waiting:
                starts, pairs, counts = self.strips[group]
                other = (group + shift) % self.n_groups
                block = slice(starts[other], starts[other + 1])
                firsts = (group * self.group_size, (self.n_groups + other) * self.group_size)
                if block.start < block.stop:
                    results[group] = train(pairs[block], counts[block], *firsts)

        workers.map(work, range(min(workers.n_threads, self.n_groups)))
        return float(results.sum())
