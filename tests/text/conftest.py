import pytest

from semvec_fast.text import batches, encoder, id_arrays


@pytest.fixture
def small_batches(monkeypatch):
    """Makes a few kilobytes of text cross every kind of boundary."""
    monkeypatch.setattr(batches, "BATCH_SIZE", 400)
    monkeypatch.setattr(encoder, "FULL_VOCABULARY", 30)
    monkeypatch.setattr(id_arrays, "BLOCK_TOKENS", 50)
