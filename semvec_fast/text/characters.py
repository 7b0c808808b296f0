"""What each character is, and the normal form of text, for one choice of options."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from itertools import groupby
from typing import Literal

from semvec_fast._kernels.alphabet import Alphabet, Bit

_HAN = re.compile("[\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]")
_SENTENCE_ENDS = "。｡！？।॥؟۔։።။"
# The diacritics that scripts share, and the optional vowel points of Hebrew and Arabic.
_ACCENTS = re.compile(
    "[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff\ufe20-\ufe2f"
    "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u064b-\u0652\u0670]"
)
_DECOMPOSABLE = re.compile("[^\u0e33\u0eb3]+")  # NFKD would respell the Thai and Lao vowel am
_MANY_MARKS = re.compile(r"(?:[^\w\x00-\x7f]|[\uff9e\uff9f]){100,}")  # no mark is a \w


@dataclass(frozen=True)
class NormalForm:
    """Lower-cases, strips accents ("unicode" or "ascii"), then applies NFC.

    With `exact` it is scikit-learn's preprocessing: no NFC, and every combining mark is an accent.
    """

    lowercase: bool
    strip_accents: str | None
    exact: bool

    def __call__(self, text: str) -> str:
        text = text.lower() if self.lowercase else text
        if text.isascii():
            return text
        if self.strip_accents == "ascii":
            return _decompose(text).encode("ascii", "ignore").decode()
        if self.strip_accents and self.exact:
            return "".join(c for c in _decompose(text) if not unicodedata.combining(c))
        if self.strip_accents:
            text = _ACCENTS.sub("", _DECOMPOSABLE.sub(lambda run: _decompose(run[0]), text))
        return text if self.exact else _normalize("NFC", text)


@cache
def alphabet_for(form: NormalForm) -> Alphabet:
    def describe_page(page: int) -> list[int]:
        return [_describe(character, form) for character in _page_characters(page)]

    @lru_cache(maxsize=8192)
    def normalize_short(stretch: bytes) -> bytes:
        return utf8(form(stretch.decode("utf-8", "surrogatepass")))

    def normalize_bytes(stretch: bytes) -> bytes:
        return (normalize_short if len(stretch) < 100 else normalize_short.__wrapped__)(stretch)

    return Alphabet(form.lowercase, bool(form.strip_accents), describe_page, normalize_bytes)


def _describe(character: str, form: NormalForm) -> int:
    """The entry that `_kernels/alphabet.pxd` lays out."""
    is_word = character.isalnum() or character == "_"
    if is_word and not form.exact and _HAN.match(character):
        return 1 << Bit.KNOWN | 1 << Bit.HAN | (form(character) != character) << Bit.HARD
    entry = 1 << Bit.KNOWN | is_word << Bit.WORD
    entry |= (character in _SENTENCE_ENDS) << Bit.ENDS_SENTENCE
    if not form.exact:
        first = unicodedata.normalize("NFKD" if form.strip_accents else "NFD", character)[0]
        composes = first in _composing_characters(ord(first) >> 8)
        entry |= unicodedata.combining(character) << Bit.COMBINING_CLASS | composes << Bit.HARD
        entry |= (composes or unicodedata.combining(first) > 0) << Bit.JOINS
        entry |= unicodedata.category(character).startswith("M") << Bit.MARK
    if character == "Σ" and form.lowercase:
        return entry | 1 << Bit.HARD | 1 << Bit.SIGMA
    lower = character.lower() if form.lowercase else character
    if form(character) != lower:
        return entry | 1 << Bit.HARD
    if lower == character:
        return entry
    before, after = utf8(character), utf8(lower)
    if len(before) != len(after) or len(lower) > 1:
        return entry | 1 << Bit.HARD
    return entry | int.from_bytes(before, "little") ^ int.from_bytes(after, "little")


@cache
def _composing_characters(page: int) -> frozenset[str]:
    """Includes every character of the page that NFC can merge into the one before it.

    Outside the shared diacritics and Hangul's vowels and finals, the result lies on the same page.
    """
    shared = map(chr, [*range(0x300, 0x370), *range(0x1161, 0x11C3)])
    tails = (unicodedata.normalize("NFD", character)[1:] for character in _page_characters(page))
    return frozenset([*shared, *"".join(tails)])


def _page_characters(page: int) -> list[str]:
    return list(map(chr, range(page << 8, (page + 1) << 8)))


def _decompose(text: str) -> str:
    return _normalize("NFKD", text)


def _normalize(form: Literal["NFC", "NFKD"], text: str) -> str:
    """Python orders marks by insertion, which is quadratic, so long runs are sorted first."""

    def ordered(run: re.Match[str]) -> str:
        decompose = partial(unicodedata.normalize, "NFD" if form == "NFC" else form)
        groups = groupby("".join(map(decompose, run[0])), lambda c: unicodedata.combining(c) > 0)
        return "".join("".join(sorted(group, key=unicodedata.combining)) for _, group in groups)

    return unicodedata.normalize(form, _MANY_MARKS.sub(ordered, text) if len(text) > 999 else text)


def utf8(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")
