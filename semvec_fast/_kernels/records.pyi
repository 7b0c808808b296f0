from collections.abc import Callable, Iterable
from typing import Any

from numpy import ndarray

def encode(
    tokens: list[str], known: dict[str, tuple[int, ...]], ids_of: Callable[[str], Iterable[int]]
) -> tuple[ndarray, ndarray]: ...
def group(
    tokens: list[str], positions: list[int], fields: list[Any]
) -> tuple[list[tuple[str, str | None, str | None]], ndarray]: ...
def add_targets(
    targets: Iterable[Any],
    start: int,
    n_tokens: int,
    positions: list[int],
    fields: list[Any],
    check: Callable[[Any, int], int],
) -> None: ...
