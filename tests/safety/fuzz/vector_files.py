"""word2vec and GloVe files: a whole one gives its numbers, a damaged one vectors or an error."""

import gzip
import re
from unittest.mock import patch

import numpy as np

import semvec_fast as sv
from semvec_fast.vectors import reading
from tests.safety.fuzz.mutation import damage, random_text
from tests.safety.isolation import attempt

_PIECES = [b"-", b"+", b".", b"e", b"E-", b"0", b"9", b"nan", b"inf", b"1e39", b" 0.5", b"e99999"]
_STYLES = ["{:.6f}", "{!r}", "{:.3e}", "{:+.17E}", "{:.16f}", "{:.25f}", "{:.0f}", "{:g}"]


def check(random, folder):
    dim, binary = random.choice([1, 2, 3, 7, 8, 16, 17, 50]), random.random() < 0.3
    words = [
        f"w{number}_" + re.sub(r"[\0- \ud800-\udfff]", "", random_text(random)[:70])
        for number in range(random.randint(1, 12))
    ]
    style, scale = random.choice(_STYLES), 10.0 ** random.choice([0, 0, -3, 4, -44, 37])
    fields = [[style.format(random.uniform(-3, 3) * scale) for _ in range(dim)] for _ in words]
    matrix = np.array([list(map(float, row)) for row in fields], np.float32)
    content = write(random, words, fields, matrix, binary)

    def read(content, **options):
        path = folder / random.choice(["vectors"] * 9 + ["vectors.gz"])
        path.write_bytes(gzip.compress(content) if path.suffix else content)
        return sv.WordVectors.read(path, n_jobs=random.choice([1, 1, 1, 3]), **options)

    with patch.object(reading, "_CHUNK", random.choice([64, 300, reading._CHUNK])):
        vectors = read(content, binary=binary)
        assert vectors.words == words
        np.testing.assert_allclose(vectors.matrix, matrix, rtol=2e-7, atol=2e-45)
        vectors.write(folder / "copy", binary=binary)
        assert (sv.WordVectors.read(folder / "copy", binary=binary).matrix == vectors.matrix).all()
        for _ in range(8):
            check_damaged(random, read, damage(random, content, _PIECES))


def write(random, words, fields, matrix, binary):
    header = b"%d %d\n" % matrix.shape if binary or random.random() < 0.5 else b""
    if binary:
        end, rows = random.choice([b"", b"\n"]), [row.tobytes() for row in matrix]
    else:
        end, rows = random.choice([b"\n", b" \n", b"\r\n"]), [" ".join(f).encode() for f in fields]
    pairs = zip(words, rows, strict=True)
    return header + b"".join(word.encode() + b" " + row + end for word, row in pairs)


def check_damaged(random, read, content):
    options = {
        "limit": random.choice([None, None, 1, 3]),
        "binary": random.choice([None, None, True, False]),
        "errors": random.choice(["strict", "replace"]),
    }
    vectors = attempt(lambda: read(content, **options), (ValueError, MemoryError))
    if vectors is not None:
        assert len(vectors.matrix) == len(set(vectors.words)) == len(vectors.words)
        assert np.isfinite(vectors.matrix).all()
        # A search refuses a vector whose length is beyond float32.
        is_short = np.linalg.norm(vectors.matrix.astype(float), axis=1).max(initial=0) < 3e38
        for word in vectors.words[:1] if is_short else []:
            assert all(abs(cosine) < 1.001 for _, cosine in vectors.most_similar(word, 3))
