"""Each argument and option in turn gets each odd value. It must give a result or a clear error."""

import ast
import inspect
import pickle
import re

import pytest

import semvec_fast as sv
from tests.safety.isolation import CLEAR_ERRORS, assert_all_pass, attempt, needs_fork
from tests.safety.specimens import FUNCTIONS, SPECIMENS, ask, assert_finite, specimens

pytestmark = [needs_fork, pytest.mark.usefixtures("empty_folder")]

ODD_VALUES = r"""
    0; -1; 1; 2**31 - 1; 2**31; 2**63; -(2**63); 10**400; True; np.int8(127)
    0.5; 1e-320; 1e-40; 1e30; 1e308; np.nan; np.inf
    None; ''; 'a\0b'; '\ud800'; b'tin'; []; [[]]; [None]; [-1, 2**40]; {'tin': np.nan}
    ['\ud800', 'a\0', ''] * 9; [['\ud800', 'a\0', '']] * 9; (1, 2**31 - 1); (2**31 - 1,) * 2
    np.ones(3); np.ones((0, 24)); np.full((30, 24), 3e38); np.full((30, 24), 2**62); COUNTS.T
"""
REPEATS = {"epochs", "n_iter", "n_seeds"}  # a large value rightly asks for a long run


def changes(function):
    """Each (parameter, odd value)."""
    return [
        (name, value)
        for name, parameter in inspect.signature(function).parameters.items()
        for value in re.split(r"[;\n] +", ODD_VALUES.strip())
        if parameter.kind != parameter.VAR_KEYWORD
        and not (name in REPEATS and value.startswith("2**"))
    ]


def check_calls(model, uses):
    """Changes the arguments of each use that is a call of a function of ours."""
    calls, pickled = {}, pickle.dumps(model)
    for use in uses:
        node = ast.parse(use, mode="eval").body
        if isinstance(node, ast.Call) and re.fullmatch(r"(m|sv)[\w.]*", ast.unparse(node.func)):
            calls[use] = ast.unparse(node.func)

    def check(case):
        use, name, value = case
        trains = re.search("fit|resume|merge|add_", use)
        function = ask(pickle.loads(pickled) if trains else model, calls[use])
        bound = ask(model, "bind" + use[len(calls[use]) :], bind=inspect.signature(function).bind)
        bound.apply_defaults()
        bound.arguments[name] = ask(model, value)
        assert_finite(attempt(lambda: function(*bound.args, **bound.kwargs), CLEAR_ERRORS))

    cases = [(use, *change) for use in calls for change in changes(ask(model, calls[use]))]
    assert_all_pass(check, cases)


@specimens()
def test_arguments_of_methods(specimen):
    check_calls(specimen.make(), specimen.every_use)


@pytest.mark.parametrize("use", FUNCTIONS, ids=lambda use: use.partition("(")[0])
def test_arguments_of_functions(use):
    check_calls(None, [use])


@specimens(lambda specimen: specimen.has_options)
def test_options(specimen):
    def check(change):
        name, value = change
        model = specimen.new().set_params(**{name: ask(None, value)})
        if attempt(lambda: specimen.train(model), CLEAR_ERRORS) is not None:
            for use in specimen.queries:
                assert_finite(attempt(lambda use=use: ask(model, use), CLEAR_ERRORS))

    assert_all_pass(check, changes(type(specimen.new())))


def test_every_public_name_is_covered():
    uses = " ".join([*FUNCTIONS, *(use for s in SPECIMENS.values() for use in s.every_use)])
    assert [n for n in sv.__all__ if n not in SPECIMENS and f"sv.{n}(" not in uses] == ["load"]
