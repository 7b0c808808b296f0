"""The estimators that the contract suite runs. Each module here lists its own in CASES."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from tests.planted import themed_texts


@dataclass
class Case:
    name: str
    make: Callable[[], Any]  # a quick, seeded, unfitted estimator
    learned: Callable[[Any], Any]  # a dense or sparse array that depends on all that fit learned
    check_planted: Callable[[Any], None]  # asserts that the fitted model found the planted answer
    data: Callable[[], Any] = themed_texts
    labels: Callable[[], Any] = lambda: None
    takes_token_lists: bool = True
    needs_fit: bool = True
    same_at_any_n_jobs: bool = True
    load_options: Callable[[], dict[str, Any]] = dict  # what `load` has to be given
    bad_options: list[dict[str, Any]] = field(default_factory=list)  # fit names the first key


def all_cases():
    modules = [import_module(f"{__name__}.{m.name}") for m in pkgutil.iter_modules(__path__)]
    return [case for module in modules for case in module.CASES]
