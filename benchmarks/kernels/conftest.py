"""`pytest benchmarks/kernels` times each kernel beside its NumPy reference, on synthetic text."""

import numpy as np
import pytest


@pytest.fixture(scope="session")
def zipf_tokens():
    """2,000 documents of 50 words, drawn from 5,000 words with Zipf's frequencies."""
    rng = np.random.default_rng(0)
    words = np.array(["".join(rng.choice(list("etaoinshrdlu"), 3 + n % 7)) for n in range(5000)])
    weights = 1 / np.arange(1, len(words) + 1)
    return rng.choice(words, (2000, 50), p=weights / weights.sum()).tolist()
