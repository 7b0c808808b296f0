"""Word senses: accuracy beside the first sense, and speed beside NLTK."""

import inspect
import json
import shutil
import subprocess
import sys
import tempfile
import time
from functools import cache, partial
from pathlib import Path

import semvec_fast as sv
from benchmarks.harness import Data, Table, isolated, timed
from benchmarks.tune_lesk import alone, split_semcor
from benchmarks.wide import best_time, duration

SENTENCE = "He walked along the port of the steamer"


def semcor(data: Data) -> tuple[list, list, list]:
    return split_semcor(data.path("wsd/semcor.jsonl"))


def english(data: Data) -> sv.Corpus:
    return sv.Corpus.from_file(data.path("english.txt"))


def vectors(data: Data) -> sv.WordVectors:
    def train(path):
        sv.Word2Vec(random_state=0).fit(english(data)).vectors_.save(path)

    return sv.load(data.cached("skipgram.sv", train))


def development(data: Data) -> list:
    return [record for part in split_semcor(data.path("wsd/semeval2007.jsonl")) for record in part]


def accuracy(data: Data) -> Table:
    wordnet, (_, held_out, _) = sv.WordNet(), semcor(data)
    sets = [development(data), alone(development(data)), held_out, alone(held_out)]
    models = {
        "`Lesk(simplified=True)`": sv.Lesk(wordnet, simplified=True),
        "`Selectors`": sv.Selectors(wordnet).fit(english(data)),
        "`Lesk`": sv.Lesk(wordnet),
        "`Lesk` with vectors": sv.Lesk(wordnet, vectors(data)),
    }
    rows = []
    for name, model in models.items():
        uses_documents = name.startswith("`Lesk`")
        reports = [sv.evaluate_senses(model, s) for s in (sets if uses_documents else sets[::2])]
        reports = reports if uses_documents else [reports[0]] * 2 + [reports[1]] * 2
        rows.append([name, *(f"{report.accuracy:.1%}" for report in reports)])
    return Table(
        "Word senses without training",
        f"Accuracy, with lemmas and parts of speech given, on SemEval-2007 ({reports[0].n_targets} "
        f"targets) and on the fully tagged SemCor documents that no weight was fitted on "
        f"({reports[2].n_targets:,}). WordNet's frequencies were counted on SemCor, which flatters "
        "the first sense there. The selectors and the default skip-gram vectors come from "
        "`english.txt`, which includes SemCor's text without its tags.",
        [],
        ["", "SemEval, by document", "by sentence", "SemCor, by document", "by sentence"],
        [["First sense", *(f"{report.first_sense:.1%}" for report in reports)], *rows],
    )


def classifier(data: Data) -> Table:
    wordnet, test, embedded = sv.WordNet(), development(data), vectors(data)
    wanted = {(target["lemma"], target["pos"]) for record in test for target in record["targets"]}
    training = [
        {**record, "targets": [t for t in record["targets"] if (t["lemma"], t["pos"]) in wanted]}
        for part in semcor(data)
        for record in part
    ]
    selectors, rows = sv.Selectors(wordnet).fit(english(data)), []
    for name, options in {
        "Words and positions": {},
        "With selectors": {"selectors": selectors},
        "With vectors": {"vectors": embedded},
        "With both": {"vectors": embedded, "selectors": selectors},
    }.items():
        model = sv.SenseClassifier(wordnet, **options).fit(training)
        rows.append([name, *(f"{model.score(s):.1%}" for s in (test, alone(test)))])
    return Table(
        "SenseClassifier",
        "Trained on SemCor, without contextual embeddings; accuracy on SemEval-2007, where one "
        "target is 0.2 points. Lemmas are learned apart, so only those of the test are trained.",
        ["scikit-learn"],
        ["Features", "By document", "By sentence"],
        rows,
    )


def nltk_copy(folder) -> None:
    """NLTK's reader also wants a list of the categories' names, which Debian leaves out."""
    source = sv.WordNet().path
    if source.is_file():
        shutil.unpack_archive(source, folder)
    else:
        shutil.copytree(source, folder / "wordnet")
    (folder / "wordnet/lexnames").write_text("".join(f"{n} category{n} 0\n" for n in range(45)))


def open_nltk(folder):
    import nltk
    from nltk.corpus.reader.wordnet import WordNetCorpusReader

    class EnglishOnly(WordNetCorpusReader):
        def map_wn(self, version="wordnet"):  # seconds of work, which only other languages need
            return None

    nltk.data.path.append(str(folder))
    return EnglishOnly(str(folder / "wordnet"), None)


def time_nltk(data: Data, keep_candidates: bool) -> dict:
    from nltk.wsd import lesk

    reader = open_nltk(data.cached("nltk-wordnet", nltk_copy))
    targets = [(r["tokens"], t) for part in semcor(data) for r in part for t in r["targets"]]
    synsets = cache(reader.synsets)

    def tag():
        if keep_candidates:
            return [lesk(s, t["lemma"], synsets=synsets(t["lemma"], t["pos"])) for s, t in targets]
        # This is lesk(tokens, lemma, pos), on the reader opened here.
        return [lesk(s, t["lemma"], t["pos"], reader.synsets(t["lemma"])) for s, t in targets]

    (first, chosen), (again, _) = timed(tag), timed(tag)
    keys = cache(lambda synset: {lemma.key() for lemma in synset.lemmas()})
    right = sum(
        synset is not None and not keys(synset).isdisjoint(t["senses"])
        for synset, (_, t) in zip(chosen, targets, strict=True)
    )
    return {"first": first, "again": again, "accuracy": right / len(targets)}


def time_ours(data: Data, simplified: bool, n_jobs: int = 1) -> dict:
    records, embedded = (
        [r for part in semcor(data) for r in part],
        None if simplified else vectors(data),
    )
    model = sv.Lesk(sv.WordNet(), embedded, simplified=simplified, n_jobs=n_jobs)
    first, again = (timed(lambda: model.disambiguate_batch(records).keys)[0] for _ in range(2))
    return {"first": first, "again": again, "accuracy": sv.evaluate_senses(model, records).accuracy}


def time_calls(data: Data, kind: str) -> dict:
    """One target at a time, from every 40th sentence."""
    records = [r for part in semcor(data) for r in part][::40]
    calls = [(r["tokens"], t["index"], t["lemma"], t["pos"]) for r in records for t in r["targets"]]
    embedded = vectors(data) if kind == "Default with vectors" else None
    if kind == "NLTK":
        from nltk.wsd import lesk

        began = time.perf_counter()
        synsets = open_nltk(data.cached("nltk-wordnet", nltk_copy)).synsets

        def call(tokens, _, lemma, pos):
            return lesk(tokens, lemma, pos, synsets(lemma))
    else:
        began = time.perf_counter()
        call = sv.Lesk(sv.WordNet(), embedded, simplified=kind == "Simplified").disambiguate

    def each():
        for arguments in calls:
            call(*arguments)

    call(*calls[0])
    start, first, again = time.perf_counter() - began, timed(each)[0], timed(each, 3)[0]
    return {"start": start, "first": first / len(calls), "again": again / len(calls)}


def single(data: Data) -> Table:
    kinds = ("NLTK", "Simplified", "Default", "Default with vectors")
    runs = {kind: isolated(time_calls, data, kind) for kind in kinds}
    return Table(
        "Lesk, one call at a time",
        "The targets of every 40th sentence of SemCor. Our first call prepares "
        "all the glosses; NLTK reads each synset when it is first needed.",
        ["nltk"],
        ["", "Opening and the first call", "Each later call", "Each call, in a second pass"],
        [
            [
                name,
                duration(run["start"]),
                *(
                    f"{duration(run[k])} ({runs['NLTK'][k] / run[k]:.1f}×)"
                    for k in ("first", "again")
                ),
            ]
            for name, run in runs.items()
        ],
    )


def speed(data: Data) -> Table:
    runs = {
        "NLTK": isolated(time_nltk, data, False),
        "NLTK, with each lemma's synsets cached": isolated(time_nltk, data, True),
        "Simplified": isolated(time_ours, data, True),
        "Simplified, 2 threads": isolated(time_ours, data, True, 2),
        "Default with vectors, 2 threads": isolated(time_ours, data, False, 2),
    }
    return Table(
        "Lesk over SemCor",
        "From token lists to the senses of 216,674 targets, on one thread unless stated, with "
        "WordNet open. The first pass includes each side's preparation and caching.",
        ["nltk"],
        ["", "First pass", "Second pass", "Accuracy"],
        [
            [
                name,
                *(f"{run[k]:.2f} s ({runs['NLTK'][k] / run[k]:.1f}×)" for k in ("first", "again")),
                f"{run['accuracy']:.1%}",
            ]
            for name, run in runs.items()
        ],
    )


def as_one_sentence(records: list) -> list:
    tokens, targets = [], []
    for record in records:
        targets += [t | {"index": t["index"] + len(tokens)} for t in record["targets"]]
        tokens += record["tokens"]
    return [{"tokens": tokens, "targets": targets}]


def time_interfaces(model: sv.Lesk, records: list, file: Path) -> list[float]:
    def one_by_one(record):
        call = partial(model.disambiguate, record["tokens"])
        return [call(t["index"], t["lemma"], t["pos"]).key for t in record["targets"]]

    def by_sentence(record):
        tags = map(
            {t["index"]: t["pos"] for t in record["targets"]}.get, range(len(record["tokens"]))
        )
        return [c.key for c in model.disambiguate_all(record["tokens"], list(tags)) if c]

    file.write_text("\n".join(map(json.dumps, records)))
    interfaces = [
        lambda: model.disambiguate_batch(records).keys,
        lambda: model.disambiguate_batch(file).keys,
        lambda: list(map(by_sentence, records)),
        lambda: list(map(one_by_one, records)),
    ]
    for work in interfaces:
        work()
    return [best_time(work)[0] for work in interfaces]


def wide(data: Data) -> Table:
    from nltk.wsd import lesk

    synsets = cache(open_nltk(data.cached("nltk-wordnet", nltk_copy)).synsets)
    wordnet, sentences, rows = sv.WordNet(), semcor(data)[1], []
    sentences = [
        r | {"targets": [t for t in r["targets"] if wordnet.senses(t["lemma"], t["pos"])]}
        for r in sentences[:1000]
    ]
    models = {"Simplified": sv.Lesk(wordnet, simplified=True), "Default": sv.Lesk(wordnet)}

    def peer(records):
        return [
            lesk(r["tokens"], t["lemma"], synsets=synsets(t["lemma"], t["pos"]))
            for r in records
            for t in r["targets"]
        ]

    for shape, records in {
        "1 sentence": sentences[:1],
        "100 sentences": sentences[:100],
        "1,000 sentences": sentences,
        "100 sentences as one": as_one_sentence(sentences[:100]),
    }.items():
        peer(records)
        theirs = best_time(partial(peer, records))[0]
        for name, model in models.items():
            with tempfile.TemporaryDirectory() as folder:
                times = time_interfaces(model, records, Path(folder, "sentences.jsonl"))
            rows.append(
                [name, shape, *map(duration, (theirs, *times)), f"{theirs / max(times):.1f}×"]
            )
    return Table(
        "Lesk through each interface",
        "Tagged sentences of SemCor, after a first pass has filled each side's caches. NLTK has "
        "only the simplified algorithm, and gets each lemma's synsets from a cache.",
        ["nltk"],
        [
            "",
            "Text",
            "NLTK",
            "Batch",
            "From a file",
            "`disambiguate_all`",
            "`disambiguate`",
            "Least",
        ],
        rows,
    )


def opening(data: Data) -> Table:
    folder = data.cached("nltk-wordnet", nltk_copy)
    nltk = f"import pathlib\n{inspect.getsource(open_nltk)}open_nltk(pathlib.Path({str(folder)!r}))"
    commands = {
        "NLTK, a word's synsets": ["-c", f"{nltk}.synsets('ports')"],
        "`WordNet().senses`": ["-c", "import semvec_fast as sv; sv.WordNet().senses('ports')"],
        "`semvec sense`": ["-m", "semvec_fast", "sense", SENTENCE, "port"],
    }
    run = partial(subprocess.run, check=True, capture_output=True)
    return Table(
        "Opening WordNet",
        "A whole process, from Python's start to the first answer; the best of two.",
        ["nltk"],
        ["", "Time"],
        [
            [name, f"{timed(partial(run, [sys.executable, *words]), 2)[0]:.2f} s"]
            for name, words in commands.items()
        ],
    )


TABLES = {table.__name__: table for table in (accuracy, classifier, speed, single, wide, opening)}
