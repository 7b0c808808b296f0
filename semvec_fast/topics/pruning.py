"""The words that would only blur topics: function words, numbers, rare and ubiquitous words."""

import re
from functools import cache
from importlib.resources import files

import numpy as np

from semvec_fast.text.corpus import Corpus
from semvec_fast.text.stop_words import ENGLISH
from semvec_fast.text.tokenizer import Tokenizer

# Numbers, single letters of alphabets, and Japanese particles and endings, which are in hiragana.
_NOT_CONTENT = re.compile(r"[\d_]+|[^\u2e80-\U0003ffff]|[\u3041-\u309f]+")
_FEW_DOCUMENTS = 20


def uninformative_words(corpus: Corpus) -> np.ndarray:
    """A mask over `corpus.words`."""
    counts, spread, n_documents = corpus.word_counts, corpus.document_frequencies, len(corpus)
    unwanted = _listed_function_words(corpus)
    # Once stop words are gone, the commonest short words are content words.
    has_stop_list = corpus.preparation and corpus.preparation.tokenizer.stop_words is not None
    if not has_stop_list and counts[unwanted].sum() < 0.1 * corpus.n_tokens:
        unwanted |= _short_common_words(corpus)
    symbols = np.fromiter(map(bool, map(_NOT_CONTENT.fullmatch, corpus.words)), bool, len(counts))
    rules = [(symbols, 0.9)]
    if n_documents >= _FEW_DOCUMENTS:
        min_documents = 2 if n_documents < 1000 else 3 if n_documents < 5000 else 5
        rules += [(spread > n_documents / 2, 1 / 3), (spread < min_documents, 2 / 3)]
    for matches, limit in rules:  # a rule that would take too much does not suit this corpus
        if counts[matches & ~unwanted].sum() <= limit * counts[~unwanted].sum():
            unwanted |= matches
    return unwanted


def _listed_function_words(corpus: Corpus) -> np.ndarray:
    """The function words of each language that the corpus is written in, and of no other.

    A language counts if its words, less those already taken and its four most frequent, make up 1%
    of the tokens. So English keeps "war" and "die", which are function words in German.
    A few short texts have few distinct words, so from a fifth of the tokens only two are left out,
    or for English none.
    """
    tokenize = corpus.preparation.tokenizer if corpus.preparation else Tokenizer()
    lists = [{*words, *tokenize(" ".join(words))} for words in _function_word_lists()]
    listed = set().union(*lists)
    found = {i: word for i, word in enumerate(map(str.lower, corpus.words)) if word in listed}
    languages = [[i for i, word in found.items() if word in words] for words in lists]
    taken = np.zeros(len(corpus.words), bool)

    def evidence(ids: list[int]) -> int:
        counts = np.sort(corpus.word_counts[ids][~taken[ids]])[::-1]
        n_doubted = 4 if 5 * counts.sum() < corpus.n_tokens else 0 if ids is languages[0] else 2
        return int(counts[n_doubted:].sum())

    while evidence(best := max(languages, key=evidence)) >= 0.01 * corpus.n_tokens:
        taken[best] = True
    return taken


def _short_common_words(corpus: Corpus) -> np.ndarray:
    """Function words in a language without a list, where the commonest words are very short."""
    lengths = np.fromiter(map(len, corpus.words), np.int64, len(corpus.words))
    usual_length = lengths[corpus.word_counts > 0].clip(max=20).mean()  # a blob counts as a word
    commonest = np.argsort(-corpus.word_counts, kind="stable")[:10]
    if np.median(lengths[commonest]) > 0.55 * usual_length:
        return np.zeros(len(lengths), bool)
    is_common = corpus.word_counts >= max(5, corpus.n_tokens / 1000)
    return is_common & (lengths <= 0.55 * usual_length)


@cache
def _function_word_lists() -> list[list[str]]:
    text = files(__package__).joinpath("function_words.txt").read_text("utf-8")
    paragraphs = [paragraph.partition("\n")[2].split() for paragraph in text.split("\n\n")]
    return [sorted({word.partition("'")[0] for word in ENGLISH} - {"won", "haven"}), *paragraphs]
