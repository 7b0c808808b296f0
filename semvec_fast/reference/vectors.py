"""Plain twins of the kernels that search, average, read and write word vectors."""

import numpy as np


def cosines(queries: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Queries x rows. A zero vector has cosine 0 with everything."""

    def unit(rows: np.ndarray) -> np.ndarray:
        norms = np.linalg.norm(rows.astype(np.float64), axis=1, keepdims=True)
        return rows / np.where(norms > 0, norms, 1)

    return unit(queries) @ unit(matrix).T


def analogy_scores(matrix: np.ndarray, questions: np.ndarray, multiply: bool) -> np.ndarray:
    """Questions x rows, by 3CosMul or 3CosAdd (Levy and Goldberg, 2014)."""
    a, b, c = (cosines(matrix[rows], matrix) for rows in questions.T)
    return (1 + b) / 2 * (1 + c) / 2 / ((1 + a) / 2 + 1e-6) if multiply else b - a + c


def best(scores: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's k highest columns and their scores. Ties go to the earlier column."""
    columns = np.argsort(-scores, kind="stable")[:, :k]
    return columns, np.take_along_axis(scores, columns, axis=1)


def weighted_mean(matrix: np.ndarray, rows: list[int], weights: np.ndarray) -> np.ndarray:
    if not rows:
        return np.zeros(matrix.shape[1])
    return np.average(matrix[rows].astype(np.float64), axis=0, weights=weights[rows])


def parse_text(text: str, dim: int) -> tuple[list[str], np.ndarray]:
    lines = [line.rstrip(" \r").rsplit(" ", dim) for line in text.split("\n") if line]
    values = [[float(field) for field in fields[1:]] for fields in lines]
    return [fields[0] for fields in lines], np.array(values, np.float32)


def print_text(words: list[str], matrix: np.ndarray) -> str:
    rows = zip(words, matrix, strict=True)
    return "".join(f"{word} {' '.join(map(str, row))}\n" for word, row in rows)
