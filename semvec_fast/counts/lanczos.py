"""The largest eigenpairs of a positive semi-definite operator, by block Lanczos iteration.

A Krylov method needs several times fewer products than the power iteration of a randomized SVD,
and a block of 16 vectors lets each pass over the matrix fill the vector units.
"""

from typing import Any

import numpy as np

from semvec_fast._core.threads import Workers
from semvec_fast._kernels.products import BLOCK_WIDTH as WIDTH
from semvec_fast.counts.products import (
    Operator,
    combine,
    empty_blocks,
    from_blocks,
    inner_products,
    to_blocks,
)

MAX_RESTARTS = 1000
IDENTITY = np.eye(WIDTH)


def basis_size(count: int) -> int:
    """How many vectors are held while `count` are sought."""
    return (4 * count // WIDTH + 12) * WIDTH


def fills_the_space(length: int, count: int) -> bool:
    """Whether the basis could fill the whole space, so that iterating would gain nothing."""
    return length <= basis_size(count) + 2 * WIDTH


def all_eigenpairs(operator: Operator, known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every eigenpair orthogonal to the columns of `known`, largest first."""
    length, n_known = known.shape
    space = np.linalg.qr(known, "complete")[0][:, n_known:] if n_known else np.eye(length)
    blocks = to_blocks(space, empty_blocks(space.shape[1], length, known.dtype))
    images = np.zeros_like(blocks)
    for block, image in zip(blocks, images, strict=True):
        operator(block[:length], image[:length])
    values, mixes = np.linalg.eigh(space.T @ from_blocks(images, space.shape[1], length))
    return values[::-1], space @ mixes[:, ::-1]


class Lanczos:
    """An orthonormal basis V of a Krylov space of the operator G, and the projection V'GV.

    The basis is kept orthogonal to the columns of `known`, whose type sets the precision.
    """

    def __init__(
        self,
        operator: Operator,
        known: np.ndarray,
        count: int,
        rng: np.random.Generator,
        workers: Workers,
    ) -> None:
        self._operator, self._count, self._rng, self._workers = operator, count, rng, workers
        self._length, n_known = known.shape
        self._eps = float(np.finfo(known.dtype).eps)
        self._capacity = basis_size(count)
        n_vectors = n_known + self._capacity + WIDTH
        self._blocks = to_blocks(known, empty_blocks(n_vectors, self._length, known.dtype))
        self._first = -(-n_known // WIDTH)  # V is blocks[first:next], and blocks[next] follows it
        self._next = self._first
        self._projection = np.zeros((self._capacity, self._capacity))
        self._blocks[self._next, : self._length] = self._noise()
        self._orthonormalise()

    def solve(self, tolerance: float, floor: float) -> tuple[np.ndarray, np.ndarray]:
        """Pairs with |Gv - value v| <= tolerance * value + floor, largest first."""
        size = 5 * self._count // 2 + 2 * WIDTH
        for _ in range(MAX_RESTARTS):
            while self._size < self._capacity:
                while self._size < min(size, self._capacity):
                    remainder = self._extend()
                values, mixes = np.linalg.eigh(self._projection[: self._size, : self._size], "U")
                values, mixes = values[::-1], mixes[:, ::-1]
                residuals = np.linalg.norm(remainder @ mixes[-WIDTH:], axis=0)
                if self._converged(abs(values), residuals, tolerance, floor):
                    blocks = self._rotate(mixes[:, : self._count])
                    return values[: self._count], from_blocks(blocks, self._count, self._length)
                size = self._size * 9 // 8
            self._restart(values, mixes)
            size = (self._size + self._capacity) // 2
        raise RuntimeError("the SVD did not converge; use a larger tol")

    @property
    def _size(self) -> int:
        return (self._next - self._first) * WIDTH

    def _converged(
        self, values: np.ndarray, residuals: np.ndarray, tolerance: float, floor: float
    ) -> bool:
        """Where values crowd together, a mixture has a small residual too, so the rule tightens."""
        wanted, later = values[: self._count], values[2 * WIDTH :][: self._count]
        allowed = np.clip((wanted - later) / 8, tolerance * wanted / 4, tolerance * wanted)
        return bool(np.all(residuals[: self._count] <= allowed + self._eps * values[0] + floor))

    def _noise(self) -> Any:
        return self._rng.random((self._length, WIDTH), np.float32) - np.float32(0.5)

    def _extend(self) -> np.ndarray:
        """Takes the next block into V. Returns R, where G block = V V'G block + new block R."""
        self._next += 1
        block, image = self._blocks[self._next - 1 : self._next + 1, : self._length]
        self._operator(block, image)
        overlaps, remainder = self._orthonormalise()
        size = self._size
        self._projection[:size, size - WIDTH : size] = overlaps[self._first * WIDTH :]
        return remainder

    def _orthonormalise(self) -> tuple[np.ndarray, np.ndarray]:
        """Makes the next block orthonormal: old = earlier blocks @ overlaps + new @ remainder.

        The first pass covers two earlier blocks, which is all that exact arithmetic would need.
        Full passes follow until one of them finds the block nearly right.
        """
        overlaps, remainder = np.zeros((self._next * WIDTH, WIDTH)), IDENTITY
        start, n_passes = max(0, self._next - 2), 0
        while True:
            blocks = self._blocks[start : self._next + 1]
            inner = inner_products(blocks, blocks[-1], self._workers)
            shared, own = inner[:-WIDTH], inner[-WIDTH:]
            least, root, inverse = self._square_root(own - shared.T @ shared, own.trace())
            combine(blocks, np.vstack([-shared @ inverse, inverse]), blocks[-1:], self._workers)
            overlaps[start * WIDTH :] += shared @ remainder
            remainder = root @ remainder * own.any()
            if n_passes and least > 0.25 * own.diagonal().max():
                return overlaps, remainder
            if n_passes > 1:  # the Krylov space is exhausted, and rounding gave no new direction
                blocks[-1, : self._length] += self._noise() * (self._eps / self._length**0.5)
            start, n_passes = 0, n_passes + 1

    def _square_root(self, gram: np.ndarray, scale: float) -> tuple[float, np.ndarray, np.ndarray]:
        """The least eigenvalue, R with R'R = gram to rounding at this scale, and R's inverse."""
        half = (gram - IDENTITY) / 2
        if np.vdot(half, half) < self._eps / 4:  # sqrt(1 + 2h) = 1 + h - h²/2 ...
            return 1, IDENTITY + half, IDENTITY - half
        squares, axes = np.linalg.eigh(gram)
        lengths = np.sqrt(np.maximum(squares, self._eps * scale or self._eps))
        return squares[0], (axes * lengths).T, axes / lengths

    def _rotate(self, mixes: np.ndarray) -> np.ndarray:
        """Overwrites the leading blocks of V with V @ mixes, and returns them."""
        basis = self._blocks[self._first : self._next]
        leading = basis[: -(-mixes.shape[1] // WIDTH)]
        combine(basis, mixes, leading, self._workers)
        return leading

    def _restart(self, values: np.ndarray, mixes: np.ndarray) -> None:
        """Shrinks V to its best approximate eigenvectors (Wu and Simon's thick restart)."""
        kept = (3 * self._count // 2 // WIDTH + 4) * WIDTH
        following = self._first + len(self._rotate(mixes[:, :kept]))
        self._blocks[following] = self._blocks[self._next]
        self._next = following
        self._projection[:kept, :kept] = np.diag(values[:kept])
