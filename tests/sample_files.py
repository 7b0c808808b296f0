"""The small files that the manual's examples name, made of random sentences on six themes."""

import csv
import gzip
import random
import shutil
from importlib import import_module

import semvec_fast as sv

THEMES = [
    "king queen man woman prince princess crown castle palace throne",
    "invoice refund payment bank money loan interest price fee account",
    "nurse doctor ward patient hospital clinic medicine surgeon bed visit",
    "cat dog mouse bird goose horse cow sheep fox owl",
    "apple pear plum cherry tea coffee bread wine cheese soup",
    "train bus ticket station road driver journey port ship river",
]
FRAMES = ["The {} and the {} were near a {}.", "A {} is no {} in New York, nor a {}."]
REGIONS = ["north", "south", "west"]


def documents(count, seed):
    generator = random.Random(seed)
    for number in range(count):
        words = THEMES[number % len(THEMES)].split()
        yield " ".join(frame.format(*generator.sample(words, 3)) for frame in FRAMES)


def write_table(path, header, rows, delimiter=","):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([header, *rows])


def write_sample_files(folder):
    texts = list(documents(300, seed=0))
    lines = "".join(f"{text}\n" for text in texts)
    (folder / "corpus.txt").write_text(lines)
    (folder / "crawl.txt.gz").write_bytes(gzip.compress(lines.encode()))
    (folder / "crawl").mkdir()
    for part in (1, 2):
        (folder / f"crawl/{part}.txt").write_text("\n".join(documents(100, seed=part)))

    for name, answers in (("answers.csv", texts), ("new-answers.csv", documents(12, seed=3))):
        rows = [(i, REGIONS[i % len(REGIONS)], text) for i, text in enumerate(answers)]
        write_table(folder / name, ["id", "region", "answer"], rows)
    reviews = [("good" if i % len(THEMES) < 3 else "bad", text) for i, text in enumerate(texts)]
    write_table(folder / "reviews.tsv", ["label", "text"], reviews, "\t")

    (folder / "ratings.txt").write_text("king queen 9\ncat dog 7\ntea bank 1\nbus owl 0.5\n")
    (folder / "analogies.txt").write_text(
        ": royal\nman king woman queen\nman prince woman princess\n"
    )
    (folder / "stop-words.txt").write_text("near\nnor\n")

    (folder / "library").mkdir()  # the demo's text, cut down
    for module in ("random", "shutil", "socket", "socketserver", "statistics", "threading"):
        shutil.copy(import_module(module).__file__, folder / "library")

    corpus = sv.Corpus.from_texts(texts)
    corpus.save(folder / "corpus.semvec")
    vectors = sv.Word2Vec(dim=20, epochs=20, random_state=0).fit(corpus).vectors_
    vectors.save(folder / "vectors.semvec")
    vectors.write(folder / "vectors.bin")
    vectors.write(folder / "vectors.txt")
