"""A run of epochs that a callback can stop, and that `resume` can finish."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

from semvec_fast._core.checks import check_int
from semvec_fast._core.progress import Progress, Step


class Plan(NamedTuple):
    """A run over the data that has this fingerprint."""

    fingerprint: str
    seed: int
    done: int
    epochs: int

    @classmethod
    def checked(cls, saved: tuple) -> Self:
        fingerprint, seed, done, epochs = saved
        check_int("seed", seed, 0, 2**64)
        check_int("epochs", epochs, check_int("epochs done", done))
        return cls(fingerprint, seed, done, epochs)


def check_resumable(model: Any) -> None:
    model._check_fitted()
    if model.dim != model.vectors_.dim:
        raise ValueError(f"dim={model.dim}, but the model has {model.vectors_.dim}; fit it again")


def run_epochs(
    model: Any,
    epochs: range,
    progress: Progress,
    train: Callable[[int], float],
    publish: Callable[[int], None],
) -> None:
    """`train(epoch)` gives the loss. `publish(epochs done)` updates the model, when it is seen."""
    for epoch in epochs:
        loss, done = train(epoch), epoch + 1
        if model.callback is not None or done == epochs.stop:
            publish(done)
        if progress.finish_step(Step(model, done, epochs.stop, {"loss": loss}), model.callback):
            break
