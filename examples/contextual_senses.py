"""Gives `SenseClassifier` contextual embeddings from a small transformer.

    pip install torch transformers scikit-learn
    python examples/contextual_senses.py                        # a dozen sentences about "bank"
    python examples/contextual_senses.py train.jsonl test.jsonl  # your own sense-tagged sentences

The model is downloaded at the first run. semvec_fast itself only ever sees a NumPy array.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from transformers import AutoModel, AutoTokenizer

import semvec_fast as sv

BATCH = 32
REACH = 60  # words on each side of a target, which keeps inputs within the model's length
SHORE, INSTITUTION = "bank%1:17:01::", "bank%1:14:00::"
TRAINING = [
    (SHORE, "They pulled the canoe up on the bank"),
    (SHORE, "Willows grow along the bank of the stream"),
    (SHORE, "The flood wore away the far bank"),
    (SHORE, "We sat on the grassy bank and fished"),
    (INSTITUTION, "The bank refused her a loan"),
    (INSTITUTION, "He cashed the check at the bank"),
    (INSTITUTION, "My bank charges a monthly fee"),
    (INSTITUTION, "She manages a branch of a large bank"),
]
TEST = [
    (SHORE, "An otter slid down the bank"),
    (SHORE, "A heron waited on the opposite bank"),
    (INSTITUTION, "Regulators fined the bank"),
    (INSTITUTION, "The bank hired three analysts"),
]


def tagged(pairs):
    for key, text in pairs:
        tokens = text.split()
        target = {"index": tokens.index("bank"), "pos": "n", "senses": [key]}
        yield {"tokens": tokens, "targets": [target]}


def windows(sentences):
    """Pieces of sentences that fit the model, each with the indices of its targets, in order."""
    for sentence in sentences:
        words = [token.replace("_", " ") for token in sentence["tokens"]]
        indices = [target["index"] for target in sentence["targets"]]
        if len(words) <= 2 * REACH and indices:
            yield words, indices
        else:
            yield from ((words[max(i - REACH, 0) : i + REACH], [min(i, REACH)]) for i in indices)


def embed(sentences, tokenizer, model):
    """A row for each target: the mean of its word pieces over the last four layers."""
    pieces, rows = list(windows(sentences)), []
    for start in range(0, len(pieces), BATCH):
        texts, indices = zip(*pieces[start : start + BATCH], strict=True)
        inputs = tokenizer(list(texts), is_split_into_words=True, padding=True, return_tensors="pt")
        states = np.asarray(sum(model(**inputs, output_hidden_states=True).hidden_states[-4:]) / 4)
        for number, wanted in enumerate(indices):
            owners = np.array(inputs.word_ids(number))
            rows += [states[number, owners == index].mean(axis=0) for index in wanted]
    return np.array(rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="*", type=Path, metavar="TRAIN TEST")
    parser.add_argument("--model", default="sentence-transformers/all-MiniLM-L6-v2")
    arguments = parser.parse_args()
    if len(arguments.files) not in (0, 2):
        parser.error("give both a training file and a test file, or neither")
    files = [map(json.loads, path.read_bytes().splitlines()) for path in arguments.files]
    training, test = map(list, files or map(tagged, (TRAINING, TEST)))
    encoder = (
        AutoTokenizer.from_pretrained(arguments.model),
        AutoModel.from_pretrained(arguments.model).requires_grad_(False),
    )

    classifier = sv.SenseClassifier(sv.WordNet())
    print("Without embeddings:", sv.evaluate_senses(classifier.fit(training), test), sep="\n")
    classifier.fit(training, embeddings=embed(training, *encoder))
    report = sv.evaluate_senses(classifier, test, embeddings=embed(test, *encoder))
    print("With embeddings:", report, sep="\n")


if __name__ == "__main__":
    main()
