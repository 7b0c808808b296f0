"""A user may replace or edit what a model learned. No kernel may then leave its arrays."""

import pickle

import numpy as np
import pytest
from scipy import sparse

from tests.safety.isolation import assert_all_pass, attempt, needs_fork
from tests.safety.specimens import SPECIMENS, ask, specimens

pytestmark = [needs_fork, pytest.mark.usefixtures("empty_folder")]

# Each gives the new value from the old, `v`, or edits it in place and gives None.
CHANGES = {
    np.ndarray: [
        *("v[:1]", "v[..., :1]", "v[:0]", "np.tile(v, 40)", "np.concatenate([v] * 40)", "v.T"),
        *("v[::-1]", "v.astype('f2')", "v.astype('i8')", "v + 10**6", "-v", "v * np.nan"),
        *("v.fill(10**4)", "v.fill(-7)"),
    ],
    list: ["v[:1]", "v + [f'w{i}' for i in range(999)]", "v[::-1]", "v.clear()", "v.extend(v * 9)"],
    dict: ["{key: 10**6 for key in v}", "v.update(tin=10**6)", "v.clear()"],
    sparse.csr_matrix: ["v[:1]", "v[:, :1]", "v.resize(99, 99)", "v.resize(1, 1)"],
    int: ["0", "-1", "v + 999"],
    float: ["0.0", "-1.0", "np.nan"],
}


def public_attributes(model, path="m"):
    """(owner, name, value) for all that a model, and each of our objects in it, shows."""
    for name in dir(model):
        value = None if name.startswith("_") else attempt(lambda name=name: getattr(model, name))
        if hasattr(value, "_saved_fields"):
            yield from public_attributes(value, f"{path}.{name}")
        elif value is not None:
            yield path, name, value


@specimens(lambda specimen: specimen is not SPECIMENS["WordNet"])
def test_changed_attributes_crash_nothing(specimen):
    pickled = pickle.dumps(specimen.make())

    def check(case):
        owner, name, change, is_used = case
        model = pickle.loads(pickled)
        for use in specimen.queries * is_used:  # so that what it derived is out of date
            ask(model, use)

        def apply():
            if (new := ask(model, change, v=getattr(ask(model, owner), name))) is not None:
                setattr(ask(model, owner), name, new)
            return True

        for use in specimen.queries + specimen.others if attempt(apply) else []:
            attempt(lambda use=use: ask(model, use))

    cases = [
        (owner, name, change, is_used)
        for owner, name, value in public_attributes(pickle.loads(pickled))
        for kind, changes in CHANGES.items()
        for change in changes * (isinstance(value, kind) and not isinstance(value, bool))
        for is_used in (False, True)
    ]
    assert_all_pass(check, cases)
