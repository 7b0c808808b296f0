import pytest

import semvec_fast as sv
from tests.get_wordnet import get_wordnet


@pytest.fixture(scope="session")
def wordnet():
    """The real database, installed if need be."""
    return sv.WordNet(get_wordnet())


@pytest.fixture(scope="session")
def lesk(wordnet):
    return sv.Lesk(wordnet)


@pytest.fixture(scope="session")
def simplified(wordnet):
    return sv.Lesk(wordnet, simplified=True)
