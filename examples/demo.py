"""Every model, trained on the docstrings and comments of this Python's standard library."""

import argparse
import re
import sysconfig
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import semvec_fast as sv

DOCSTRING_OR_COMMENTS = re.compile(r'""".*?"""|(?:^[ \t]*#[^\n]*\n)+', re.DOTALL | re.MULTILINE)
NOT_LIBRARY = {"site-packages", "dist-packages", "encodings", "pydoc_data"}
QUERIES = ["socket", "thread", "directory", "integer"]


def library_prose(root: Path) -> dict[str, str]:
    """Each distinct passage of eight words or more, with the name of its file."""
    passages = {}
    folders = [path for path in root.iterdir() if path.is_dir() and path.name not in NOT_LIBRARY]
    for path in sorted([*root.glob("*.py"), *(p for f in folders for p in f.rglob("*.py"))]):
        for passage in DOCSTRING_OR_COMMENTS.findall(path.read_text("utf-8", "replace")):
            words = re.findall(r"[A-Za-z]{2,}", passage)
            if len(words) >= 8:
                passages[" ".join(words)] = path.relative_to(root).as_posix()
    return passages


@contextmanager
def section(title: str) -> Iterator[None]:
    print(f"\n{title}")
    start = time.perf_counter()
    yield
    print(f"  ({time.perf_counter() - start:.2f} s)")


def show_vectors(corpus: sv.Corpus) -> None:
    for model in (sv.Word2Vec(epochs=20), sv.GloVe(), sv.PpmiSvd()):
        with section(f"{model}: nearest words"):
            vectors = model.fit(corpus).vectors_
            for word in QUERIES:
                print(f"  {word:10}", *(near for near, _ in vectors.most_similar(word, k=6)))


def show_counts(corpus: sv.Corpus) -> None:
    with section("Cooccurrence: strongest associates"):
        counts = sv.Cooccurrence(window=2).fit(corpus)
        for word in QUERIES:
            print(
                f"  {word:10}", *(near for near, _ in counts.associates(word, 6, min_pair_count=5))
            )
    with section("Phrases"):
        print(" ", *map("_".join, list(sv.Phrases(min_count=50).fit(corpus).phrases_)[:8]))


def show_topics(texts: list[str], files: list[str]) -> None:
    for model in (sv.LDA(20, n_iter=300), sv.VariationalLDA(20)):
        with section(f"{model}: five of the topics"):
            for words in model.fit(texts).top_words(8, relevance=0.6)[:5]:
                print(" ", *words)
    with section("tf-idf and LSA: files nearest to 'compress a zip archive'"):
        tfidf = sv.TfidfVectorizer(stop_words="english", min_df=3)
        lsa = sv.LSA(100)
        documents = sv.WordVectors(
            map(str, range(len(texts))), lsa.fit_transform(tfidf.fit_transform(texts))
        )
        [query] = lsa.transform(tfidf.transform(["compress a zip archive"]))
        print(" ", *dict.fromkeys(files[int(row)] for row, _ in documents.most_similar(query)))


def show_senses() -> None:
    senses = {
        "tcp": "a numbered endpoint on a network host",
        "code": "software moved to a platform",
    }
    lesk = sv.Lesk({"port": senses})
    with section("Lesk, with a glossary of two senses"):
        for sentence in ("connect to the host on this port", "a port to another platform"):
            tokens = sentence.split()
            print(f"  {sentence}: {lesk.disambiguate(tokens, tokens.index('port')).gloss}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--library", type=Path, default=sysconfig.get_path("stdlib"))
    passages = library_prose(parser.parse_args().library)
    with section("Corpus"):
        corpus = sv.Corpus.from_texts(list(passages))
        print(" ", corpus)
    show_vectors(corpus)
    show_counts(corpus)
    show_topics(list(passages), list(passages.values()))
    show_senses()


if __name__ == "__main__":
    main()
