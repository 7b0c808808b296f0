"""Random text, and random damage to bytes and arrays."""

import re

import numpy as np

AWKWARD = (
    "aZ_9 .':\t\r\n\0\x7f\x85\xa0=éÉßİıẞΣΑσяЖ中。\uf900𠀀𐐀😀\ud800\udfff\U0010ffff\ufeff\u2028"
    "\u212a\u2126ﬁ½™ｶﾞか\u3099한\u1112\u1161\u11ab\u0301\u0323\u0316\u0338\u0345\u200d\ufe0fकन"
    "\u093c\u094dिक़ে\u09beก\u0e33\u0e38\u0e48\u0f73\ufdfaȺⱥǅ"
)
# Around the widths of vectors, and of words that are stored inline.
LENGTHS = [0, 1, 2, 3, 7, 8, 9, 12, 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 128, 129, 255, 256]
EDGES = [0, 1, 2, 3, 17, 255, 256, 2**16, 2**31 - 1, 2**31, 2**32, 2**63 - 1, 2**64, -1, -(2**31)]
_DTYPES = ["?", "i1", "u2", "i4", "u4", "i8", ">i4", "f2", "f4", ">f4", "f8"]
_PIECES = [b" ", b"\n", b"\r", b"\t", b"\0", b"\xff", b"\xc3", b"\xf0\x9f", b"\xef\xbb\xbf"]


def random_text(random):
    """Runs of ASCII, of awkward characters, and of neighbours anywhere in Unicode."""

    def run():
        start = random.randrange(random.choice([0x600, 0x3400, 0x20000, 0x10FF00]))
        nearby = [chr(start + random.randrange(128)) for _ in range(6)]
        pool = random.choice(["abC", "ab  C.'", AWKWARD, random.sample(AWKWARD, 3), nearby])
        length = random.choice(LENGTHS if random.random() < 0.3 else LENGTHS[:6])
        return "".join(random.choices(pool, k=length))

    return "".join(run() for _ in range(random.randrange(8)))


def damage(random, content, pieces=()):
    """`content` after a few edits, of bytes or of whole fields. `pieces` are the format's own."""
    pieces = [*_PIECES, *pieces]
    for _ in range(random.choice([1, 1, 1, 2, 3, 8])):
        start = random.randint(0, len(content))
        stop = start + random.choice([0, 1, 1, 2, random.choice(LENGTHS), len(content)])
        fields = list(re.finditer(rb"\S+", content[:5000]))
        if fields and random.random() < 0.5:
            start, stop = random.choice(fields).span()
        new = random.choice(
            [
                b"",
                random.choice(pieces),
                random.choice(pieces) * random.choice(LENGTHS),
                random.randbytes(random.randint(1, 4)),
                b"%d" % random.choice(EDGES),
                random.choice(fields)[0] if fields else b"",
                content[start:stop] * 2,
            ]
        )
        content = content[:start] + new + content[stop:]
    return content


def distort(random, array):
    """A copy of a numeric array with another shape, type or order, or with an extreme value."""
    array = np.array(array, ndmin=1)
    axis = random.randrange(array.ndim)
    with np.errstate(all="ignore"):
        match random.randrange(10):
            case 0:
                return array.astype(random.choice(_DTYPES))
            case 1 | 2:
                shape = list(array.shape)
                shape[axis] = random.choice([0, 1, shape[axis] // 2, shape[axis] + 1, 99])
                return np.resize(array, shape)
            case 3:
                return random.choice([array.T, array.ravel(), array[None], np.flip(array, axis)])
        limits = np.finfo if array.dtype.kind == "f" else np.iinfo
        low, high = (
            (0, 1)
            if array.dtype.kind == "b"
            else (limits(array.dtype).min, limits(array.dtype).max)
        )
        values = [low, high, 0, -1, 1, 30, 70_000, array.max(initial=0) + 1]
        if array.dtype.kind == "f":
            values += [np.nan, np.inf, 1e-44, 1e-12, 1e19, 1e30]
        if array.size:
            where = random.choice([0, -1, random.randrange(array.size), slice(None)])
            array.flat[where] = np.array(random.choice(values)).astype(array.dtype)
    return array
