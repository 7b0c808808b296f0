"""Progress bars and callbacks for long work."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self


@dataclass(frozen=True)
class Step:
    """What a `callback` is given after each epoch or sweep. Returning True stops the training."""

    model: Any
    number: int
    total: int
    metrics: dict[str, float]


Callback = Callable[[Step], bool | None]


def check_callback(callback: Any) -> None:
    if callback is not None and not callable(callback):
        raise TypeError(f"callback must be one function that takes a step, not {callback!r:.60}")


class Progress:
    """A bar on standard error. With `show=None` it appears in a terminal or notebook, if slow."""

    def __init__(self, label: str, total: int | None, unit: str, show: bool | None) -> None:
        self._bar = None
        if show or (show is None and _is_interactive()):
            from tqdm.auto import tqdm

            self._bar = tqdm(
                desc=label,
                total=total,
                unit=f" {unit}",
                unit_scale=total is None or total >= 10_000,
                delay=0 if show else 0.5,
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def advance(self, amount: int = 1) -> None:
        if self._bar is not None:
            self._bar.update(amount)

    def finish_step(self, step: Step, callback: Callback | None) -> bool:
        """Shows the step's metrics and tells whether the callback asks to stop."""
        if self._bar is not None and step.metrics:
            self._bar.set_postfix(step.metrics, refresh=False)
        return callback is not None and bool(callback(step))


def _is_interactive() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
