"""Argument checks. Each error names the argument, its value and what would be accepted."""

import math
import os
import reprlib
from collections.abc import Collection
from contextlib import suppress
from importlib import import_module
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np

INT32_MAX = 2**31 - 1


def check_int(name: str, value: Any, minimum: int = 1, maximum: int = INT32_MAX) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be a whole number, not {reprlib.repr(value)}")
    number = int(value)
    if not minimum <= number <= maximum:
        bound = f"at least {minimum:,}" if number < minimum else f"at most {maximum:,}"
        raise ValueError(f"{name} must be {bound}, not {number}")
    return number


def check_real(
    name: str,
    value: Any,
    minimum: float = -math.inf,
    maximum: float = math.inf,
    *,
    above: float = -math.inf,
) -> float:
    """A finite number within the inclusive bounds, and strictly over `above`."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {reprlib.repr(value)}")
    try:
        number = float(value)
    except OverflowError:
        number = math.inf
    for holds, rule in (
        (math.isfinite(number), "finite"),
        (number > above, f"above {above:g}"),
        (number >= minimum, f"at least {minimum:g}"),
        (number <= maximum, f"at most {maximum:g}"),
    ):
        if not holds:
            raise ValueError(f"{name} must be {rule}, not {value}")
    return number


def check_bool(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {reprlib.repr(value)}")
    return bool(value)


def check_choice(name: str, value: Any, choices: Collection[str | None]) -> Any:
    if not isinstance(value, str | None) or value not in choices:
        listed = ", ".join(map(repr, choices))
        raise ValueError(f"{name} must be one of {listed}, not {reprlib.repr(value)}")
    return value


def check_seed(random_state: Any) -> int:
    """A 63-bit seed from `random_state`: None, a whole number or a NumPy generator."""
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**63))
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**63, dtype=np.int64))
    return check_int("random_state", random_state, 0, 2**63 - 1)


def check_memory(n_bytes: float, purpose: str, remedy: str) -> None:
    """Refuses, before anything is allocated, a request that could never fit."""
    limit = memory_limit() if n_bytes > 2**26 else math.inf  # looking it up outlasts a small job
    if n_bytes > limit:
        raise MemoryError(
            f"{purpose} would need {n_bytes / 1e9:,.1f} GB, and this process may use "
            f"{limit / 1e9:,.1f} GB; {remedy}"
        )


def memory_limit() -> float:
    """The smaller of physical memory and the container's limit, in bytes."""
    limits = [math.inf]
    with suppress(AttributeError, OSError, ValueError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            limits.append(int(Path("/sys/fs/cgroup", name).read_text()))
    return min(limits)


def import_optional(module: str, purpose: str, package: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(f"{purpose} needs {package}: run `pip install {package}`") from error
