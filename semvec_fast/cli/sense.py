"""`semvec sense`: which sense of a word a sentence means."""

import argparse
import re
from pathlib import Path

from semvec_fast.senses.choices import Choice
from semvec_fast.senses.inventory import as_lemma
from semvec_fast.senses.lesk import Lesk
from semvec_fast.senses.wordnet import WordNet


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sentence", help="the text, in quotes")
    parser.add_argument(
        "word", nargs="?", help="a word or phrase of it, or its lemma (default: every content word)"
    )
    parser.add_argument("--pos", help="the word's part of speech: n, v, a or r (default: any)")
    parser.add_argument("--all", action="store_true", help="list the other senses too")
    parser.add_argument("--vectors", type=Path, metavar="FILE", help="word vectors, for accuracy")
    parser.add_argument("--simplified", action="store_true", help="use the textbook algorithm")
    parser.add_argument("--wordnet", type=Path, metavar="FOLDER", help="default: the installed one")


def run(arguments: argparse.Namespace) -> None:
    if arguments.word is None and arguments.pos is not None:
        raise ValueError("--pos describes one word; name the word after the sentence")
    wordnet, vectors = WordNet(arguments.wordnet), None
    if arguments.vectors is not None:
        from semvec_fast.cli._vectors import open_vectors

        vectors = open_vectors(arguments.vectors)
    lesk = Lesk(wordnet, vectors, simplified=arguments.simplified)
    tokens = _split(arguments.sentence)
    if arguments.word is None:
        choices = [*zip(tokens, lesk.disambiguate_all(tokens), strict=True)]
    else:
        choices = []
        for text, i in _places(wordnet, tokens, arguments.word):
            lemma = None if as_lemma(arguments.word) == as_lemma(text[i]) else arguments.word
            choices.append((text[i], lesk.disambiguate(text, i, lemma, arguments.pos)))
    if not any(choice for _, choice in choices):
        raise ValueError("the sentence has no content word that WordNet lists")
    print("\n\n".join(_describe(word, choice, arguments.all) for word, choice in choices if choice))


def _split(text: str) -> list[str]:
    """Words and punctuation marks. "won't" and "o'clock" stay whole; "bank's" does not."""
    return re.findall(r"(?i)\w+(?:(?:-|'(?!(?:s|d|ll|m|re|ve)\b))\w+)*|\S", text.replace("’", "'"))


def _places(wordnet: WordNet, tokens: list[str], word: str) -> list[tuple[list[str], int]]:
    """For each use of the word, the sentence with it as one token, and that token's index."""
    parts, places = _split(word.replace("_", " ")), []
    for start in range(len(tokens) - len(parts) + 1 if parts else 0):
        phrase = " ".join(tokens[start : start + len(parts)])
        if as_lemma(" ".join(parts)) in (as_lemma(phrase), *wordnet.lemmas(phrase)):
            places.append(([*tokens[:start], phrase, *tokens[start + len(parts) :]], start))
    if not places:
        raise ValueError(f"{word!r} is not in the sentence; give the sentence first, in quotes")
    return places


def _describe(word: str, choice: Choice, others: bool) -> str:
    lines = [f"{word}: {choice.name} ({choice.key}), score {choice.score:.2g}", choice.gloss]
    if choice.evidence:
        lines.append("evidence: " + ", ".join(f"{w} {weight:.2f}" for w, weight in choice.evidence))
    for sense, score in choice.ranking[1:] if others else ():
        lines.append(f"{score:.2f} {sense.name}: {sense.gloss}")
    return "\n  ".join(lines)
