"""GloVe's AdaGrad pass, in plain NumPy."""

import numpy as np


def train_pairs(
    slots: np.ndarray,
    counts: np.ndarray,
    vectors: np.ndarray,
    states: np.ndarray,
    x_max: float,
    alpha: float,
    rate: float,
    bias_rate: float,
    batch_size: int,
) -> float:
    """Updates `vectors` and `states` in place, and returns the loss.

    A pair has two `slots`. A state is a bias, the sums of squared gradients of the bias and of the
    vector, and 1 if the vector may move. The steps of a batch are sized before any is taken.
    """
    biases, bias_squares, vector_squares, movable = states.T
    loss = 0.0
    for start in range(0, len(slots), batch_size):
        both, count = slots[start : start + batch_size], counts[start : start + batch_size]
        rows = vectors[both]
        error = rows.prod(axis=1).sum(axis=1) + biases[both].sum(axis=1) - np.log(count)
        gradient = (np.minimum(1, count / x_max) ** alpha * error)[:, None]
        loss += float(gradient[:, 0] @ error) / 2
        squares = gradient**2 * (rows[:, ::-1] ** 2).mean(axis=2)
        steps = rate * gradient / np.sqrt(vector_squares[both] + squares) * movable[both]
        np.subtract.at(
            biases, both, bias_rate * gradient / np.sqrt(bias_squares[both] + gradient**2)
        )
        np.add.at(bias_squares, both, gradient**2)
        np.add.at(vector_squares, both, squares)
        for pair, step in zip(both, steps, strict=True):
            vectors[pair] -= step[:, None] * vectors[pair[::-1]]
    return loss
