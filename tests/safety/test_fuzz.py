import pytest

from tests.safety.fuzz import TARGETS, checker
from tests.safety.isolation import assert_all_pass, needs_fork


@needs_fork
@pytest.mark.parametrize("target", TARGETS)
def test_the_first_seeds(target):
    assert_all_pass(checker(target), range(60 if target.endswith("files") else 200))
