"""The documents with the largest share of each topic, from a table that is read in parts."""

from collections.abc import Callable

import numpy as np

from semvec_fast.counts.linear_model import largest

_CELLS_AT_ONCE = 1 << 22


def leading_documents(
    read_shares: Callable[[slice], np.ndarray], lengths: np.ndarray, k: int
) -> list[np.ndarray]:
    """For each topic, up to `k` documents that are not empty, by falling share."""
    n_topics = read_shares(slice(0)).shape[1]
    numbers, values = [np.zeros(0, np.int64)] * n_topics, [np.zeros(0)] * n_topics
    floors = np.full(n_topics, -1, np.float32)  # the share that a newcomer has to beat
    step = max(1, _CELLS_AT_ONCE // n_topics)
    for start in range(0, len(lengths) if k else 0, step):
        shares = read_shares(slice(start, start + step))
        beats = shares > floors
        beats[lengths[start : start + step] == 0] = False
        for topic in np.flatnonzero(beats.any(axis=0)):
            rows = np.flatnonzero(beats[:, topic])
            pool = np.append(values[topic], shares[rows, topic])
            best = largest(pool, k)
            numbers[topic] = np.append(numbers[topic], rows + start)[best]
            values[topic] = pool[best]
            if len(best) == k:
                floors[topic] = values[topic][-1]
    return numbers
