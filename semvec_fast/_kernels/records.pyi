from collections.abc import Callable, Iterable
from typing import Any

from numpy import ndarray

def untracked_list() -> list[Any]: ...
def add_sentence(
    targets: Any,
    tokens: list[str],
    fields: Iterable[Any],
    document: int,
    check_index: Callable[[Any, int], int],
) -> None: ...

class Groups:
    inventory: Any
    targets: Any
    lists: list[tuple[int, ...]]
    n_targets: int
    size: int
    groups: ndarray
    offsets: ndarray
    senses: ndarray
    group_offsets: ndarray
    def __init__(self, inventory: Any, targets: Any) -> None: ...
    def of(self, target: int) -> tuple[int, ...]: ...
    def span(self, target: int) -> slice: ...
    def parts(self, size: int) -> list[tuple[int, int]]: ...
    def best_senses(self, scores: ndarray) -> list[int]: ...
    def softmax(self, scores: ndarray) -> None: ...

class Encoded:
    words: ndarray
    spans: ndarray
    def __init__(
        self, targets: Any, known: dict[str, Any], ids_of: Callable[[str], Iterable[int]]
    ) -> None: ...
