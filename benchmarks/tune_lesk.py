"""Fits the weights of the default Lesk: python -m benchmarks.tune_lesk SEMCOR.jsonl [VECTORS]

WordNet's sense frequencies were counted on SemCor, so each tuning document's own tags are taken
out of them. Each sentence is scored with its document and alone, so that the weights serve both.
"""

import json
import sys
from collections import Counter, defaultdict

import numpy as np
from scipy import optimize

import semvec_fast as sv
from semvec_fast._core.files import read_bytes
from semvec_fast.senses.choices import Candidates
from semvec_fast.senses.ragged import row_numbers, take_rows
from semvec_fast.senses.scoring import FEATURES
from semvec_fast.senses.targets import read_targets


def split_semcor(path):
    """Every third fully tagged document for tuning; the other such; and those with verbs only."""
    documents = defaultdict(list)
    with read_bytes(path) as file:
        for record in map(json.loads, file):
            documents[record["document"]].append(record)
    parts, n_full = ([], [], []), 0
    for _, records in sorted(documents.items()):
        if all(target["pos"] == "v" for record in records for target in record["targets"]):
            parts[2].extend(records)
        else:
            parts[n_full % 3 > 0].extend(records)
            n_full += 1
    return parts


def alone(records):
    return [{**record, "document": None} for record in records]


def unflattered_priors(candidates, keys, rows):
    """Log priors without the counts from a target's own document. Ties get a random order."""
    targets, frequencies = candidates.targets, candidates.inventory._frequencies
    documents = np.array(targets.documents)[
        np.searchsorted(targets.sentence_offsets, targets.positions, "right") - 1
    ]
    own = Counter(
        (d, key) for d, right in zip(documents, targets.answers(), strict=True) for key in right
    )
    pairs = zip(documents[rows].tolist(), keys, strict=True)
    counts = np.array([max(frequencies.get(key, 0) - own[d, key], 0) for d, key in pairs])
    order = np.lexsort((np.random.default_rng(0).random(len(rows)), -counts, rows))
    return np.log(counts + (order.argsort() - candidates.offsets[rows] + 1) ** -0.5)


def features(model, candidates):
    """A column for each of FEATURES: the logits when it alone has a weight."""
    columns = []
    for model.weights in np.eye(len(FEATURES)).tolist():
        columns.append(model.logits(candidates))
    return np.column_stack(columns)


def fit_weights(columns, right, rows):
    """Maximises the probability of the right senses, under a softmax for each target."""
    scale = columns.std(axis=0) + 1e-9
    scaled = columns / scale

    def loss(weights):
        odds = np.exp(scaled @ weights)
        total, won = np.bincount(rows, odds), np.bincount(rows, odds * right)
        gradient = (odds / total[rows] - odds * right / won[rows]) @ scaled
        return np.log(total / won).mean(), gradient / len(total)

    fitted = optimize.minimize(loss, np.zeros(len(scale)), jac=True, method="L-BFGS-B")
    return fitted.x / scale


def main(semcor, vectors=None):
    records, _, _ = split_semcor(semcor)
    lesk = sv.Lesk(sv.WordNet(), vectors and sv.load(vectors))
    whole, single = (Candidates(lesk.inventory, read_targets(r)) for r in (records, alone(records)))
    senses, _ = take_rows(whole.senses, whole.group_offsets, whole.groups)
    keys, rows = lesk.inventory._keys_of(senses.tolist()), row_numbers(whole.offsets)
    answers, priors = whole.targets.answers(), unflattered_priors(whole, keys, rows)
    right = np.array([key in answers[row] for key, row in zip(keys, rows.tolist(), strict=True)])
    columns = np.vstack([features(lesk._model(), candidates) for candidates in (whole, single)])
    columns[:, FEATURES.index("prior")] = np.tile(priors, 2)
    free = [name != "pos" for name in FEATURES]  # equal for all candidates once the pos is given
    weights = np.ones(len(FEATURES))
    weights[free] = fit_weights(
        columns[:, free], np.tile(right, 2), np.r_[rows, rows + len(answers)]
    )
    print(dict(zip(FEATURES, weights.round(2).tolist(), strict=True)))


if __name__ == "__main__":
    main(*sys.argv[1:])
