"""Word pairs dealt into a grid, so that threads can train without locks or merges.

Word i belongs to group i mod n, as a word and as a context. Block (a, b) holds the pairs of a word
of group a with a context of group b. The n blocks (a, (a + shift) mod n) share no vector, so their
order does not matter: the result is the same on any number of threads.
"""

import math
from collections.abc import Callable, Iterator

import numpy as np
from scipy import sparse

from semvec_fast._core.matrices import csr_parts
from semvec_fast._core.threads import Workers
from semvec_fast._kernels.glove import deal_pairs
from semvec_fast.counts.result_storage import Storage, map_file

PAIRS_PER_BLOCK = 1 << 14  # at least; a block has up to four times as many
PAIR_BYTES = 12


class PairGrid:
    """`slots[0]` and `slots[1]` say where each word's two vectors lie in a table of `n_slots`."""

    def __init__(
        self, counts: sparse.csr_matrix, seed: int, storage: Storage, workers: Workers
    ) -> None:
        self.n_pairs, n_words = counts.nnz, counts.shape[0]
        self.n_groups = 2 ** int(math.log(max(counts.nnz / PAIRS_PER_BLOCK, 1), 4))
        group_size = -(-n_words // self.n_groups)
        position, group = np.divmod(np.arange(n_words, dtype=np.int32), self.n_groups)
        # A group's vectors lie together, so threads share no cache line and few pages.
        self.n_slots = 2 * self.n_groups * group_size
        self.slots = group * group_size + position + np.array([[0], [self.n_slots // 2]], np.int32)

        def deal(number: int) -> tuple[np.ndarray, np.ndarray]:
            rows = np.arange(number, n_words, self.n_groups)
            offsets, columns, values = csr_parts(counts[rows])
            starts = np.zeros(self.n_groups + 2, np.int64)
            pairs = np.empty((len(columns), 3), np.int32)
            entries = offsets, columns, values.astype(np.float32)
            deal_pairs(*entries, self.slots[0, rows], self.slots[1], seed, number, starts, pairs)
            return starts[:-1], pairs

        storage.check_room(counts.nnz * PAIR_BYTES, f"training on {counts.nnz:,} pairs")
        strips = workers.stream(deal, range(self.n_groups), ahead=1)
        in_memory = storage.fits(counts.nnz * PAIR_BYTES)
        self.strips = list(strips) if in_memory else _spill(strips, storage)

    def run_round(
        self, shift: int, train: Callable[[np.ndarray], float], workers: Workers
    ) -> float:
        """Trains on each block of one diagonal, and adds up the results in a fixed order."""
        results = np.zeros(self.n_groups)
        waiting = iter(range(self.n_groups))

        def work(_: int) -> None:
            for group in waiting:
                starts, pairs = self.strips[group]
                block = (group + shift) % self.n_groups
                if starts[block] < starts[block + 1]:
                    results[group] = train(pairs[starts[block] : starts[block + 1]])

        workers.map(work, range(min(workers.n_threads, self.n_groups)))
        return float(results.sum())


def _spill(
    strips: Iterator[tuple[np.ndarray, np.ndarray]], storage: Storage
) -> list[tuple[np.ndarray, np.ndarray]]:
    all_starts, written = [], 0
    with storage.temporary_file() as file:
        for starts, pairs in strips:
            all_starts.append(starts + written)
            file.write(pairs.data)
            written += len(pairs)
        mapped = np.asarray(map_file(file, np.int32)).reshape(-1, 3)
    return [(starts, mapped) for starts in all_starts]
