"""Building a Corpus from each kind of input, and Phrases beside gensim's."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import partial
from itertools import chain
from pathlib import Path

import semvec_fast as sv
from benchmarks.harness import Data, Table, isolated, timed
from benchmarks.wide import SHAPES, Job, Text, wide_table
from semvec_fast.reference.tokens import number_words
from semvec_fast.text.inputs import as_corpus


def _from_file(path: Path, n_jobs: int) -> dict[str, float]:
    return {"seconds": timed(partial(sv.Corpus.from_file, path, n_jobs=n_jobs), 5)[0]}


def _plain_python(path: Path) -> dict[str, float]:
    with path.open(encoding="utf-8") as lines:
        token_lists = (re.findall(r"\w+", line.lower()) for line in lines)
        return {"seconds": timed(partial(number_words, token_lists))[0]}


def corpus(data: Data) -> Table:
    import pyarrow as pa

    path, texts = data.path("english.txt"), data.texts("english.txt")
    size = path.stat().st_size / 1e6
    rows = []
    for name, run in [
        ("File", isolated(_from_file, path, 2)),
        ("File, one thread", isolated(_from_file, path, 1)),
        ("File, `re` and a dict in plain Python", isolated(_plain_python, path)),
    ]:
        seconds = run["seconds"]
        rows.append([name, f"{seconds:.2f}", f"{size / seconds:.0f}", f"{run['peak_mb']:.0f}"])

    def add(name: str, documents: object, megabytes: float, **options: object) -> None:
        seconds, _ = timed(partial(sv.Corpus.from_texts, documents, n_jobs=2, **options), 3)
        rows.append([name, f"{seconds:.2f}", f"{megabytes / seconds:.0f}", ""])

    add("List of strings", texts, size)
    add("Arrow column", pa.array(texts), size)
    add("All in one string", [" ".join(texts)], size)
    add("List, stop words", texts, size, tokenizer=sv.Tokenizer(stop_words="english"))
    add("List, `sentences=True`", texts, size, sentences=True)
    add("5 million documents of three words", ["the cat sat"] * 5_000_000, 55)
    udhr = [line.split("\t") for line in data.path("udhr.tsv").read_text("utf-8").splitlines()]
    for name, code in [("Russian", "rus"), ("Hindi", "hin"), ("Chinese", "cmn_hans")]:
        paragraphs = [text for language, text in udhr if language == code]
        n_bytes = len("".join(paragraphs).encode())
        copies = 50_000_000 // n_bytes
        add(f"{name}, the UDHR repeated", paragraphs * copies, n_bytes * copies / 1e6)
    return Table(
        "Text to `Corpus`",
        "`english.txt` on two threads unless stated, the best of several runs. Repeated text has a "
        "small vocabulary, which makes it faster than real text of that size.",
        [],
        ["Input", "Seconds", "MB/s", "Peak MB"],
        rows,
    )


def phrases(data: Data) -> Table:
    from gensim.models.phrases import Phrases

    texts = data.texts("english.txt")
    built = sv.Corpus.from_texts(texts, n_jobs=2)
    tokens = list(built)
    peer_learn, peer = timed(partial(Phrases, tokens, 5, 0.5, scoring="npmi"))
    freeze, frozen = timed(peer.freeze)
    peer_apply, expected = timed(lambda: [frozen[document] for document in tokens])
    rows = []
    for name, source in (("`Corpus`", built), ("token lists", tokens), ("strings", texts)):
        learn, model = timed(partial(sv.Phrases(n_jobs=2).fit, source), 2)
        apply, merged = timed(partial(model.transform, source), 2)
        same = sum(ours == theirs for ours, theirs in zip(merged, expected, strict=True))
        pairs = ((learn, peer_learn + freeze), (apply, peer_apply))
        cells = [cell for ours, its in pairs for cell in (f"{ours:.2f}", f"{its / ours:.0f}×")]
        rows.append([name, *cells, f"{len(model.scores_):,}", f"{same / len(texts):.3%}"])
    some = tokens[::50]
    one_by_one = [timed(partial(list, map(m, some)))[0] for m in (model.merge, frozen.__getitem__)]
    return Table(
        "Phrases",
        "`english.txt`, NPMI above 0.5, minimum count 5, two threads. gensim has one thread and "
        f"gets token lists: it takes {peer_learn:.1f} s to count, {freeze:.1f} s to score and "
        f"{peer_apply:.1f} s to apply its {len(frozen.phrasegrams):,} phrases. One document at a "
        f"time, `merge` is {one_by_one[1] / one_by_one[0]:.1f}× as fast.",
        ["gensim"],
        ["Our input", "Learn, s", "Speed-up", "Apply, s", "Speed-up", "Phrases", "Same documents"],
        rows,
    )


def wide(data: Data) -> Table:
    from gensim.models.phrases import Phrases

    def split(text: Text) -> list[list[str]]:
        return [re.findall(r"\w+", line.lower()) for line in text.lines]

    def merge(text: Text) -> list[list[str]]:
        frozen = Phrases(text.tokens, 5, 0.5, scoring="npmi").freeze()
        return [frozen[document] for document in text.tokens]

    def same_ids(text: Text, ours: sv.Corpus, theirs: tuple) -> str:
        return "same" if ours.words == theirs[2] and (ours.ids == theirs[0]).all() else "differs"

    def same_tokens(text: Text, ours: Iterable[list[str]], theirs: list[list[str]]) -> str:
        mine, its = (Counter(chain.from_iterable(lists)) for lists in (ours, theirs))
        return f"{(mine & its).total() / (mine | its).total():.2%} of tokens the same"

    texts = ("list", "generator", "file")
    jobs = [
        Job(
            "`Tokenizer`",
            lambda X: [*map(sv.Tokenizer(), X)],
            split,
            same_tokens,
            interfaces=texts[:1],
        ),
        Job(
            "`Corpus`",
            as_corpus,
            lambda text: number_words(split(text)),
            same_ids,
            tuple(SHAPES),
            texts,
        ),
        Job(
            "`Corpus`",
            as_corpus,
            lambda text: number_words(text.tokens),
            same_ids,
            tuple(SHAPES),
            ["token lists"],
        ),
        Job("`Phrases.fit_transform`", sv.Phrases().fit_transform, merge, same_tokens),
    ]
    method = (
        "Two threads. The peer of `Tokenizer` and `Corpus` is plain Python, with `re` and a dict. "
        'That of `Phrases` is gensim, on token lists; the table "Phrases" has `english.txt`.'
    )
    return wide_table(data, "Text of many shapes", method, ["gensim"], jobs)


TABLES = {"corpus": corpus, "phrases": phrases, "wide": wide}
