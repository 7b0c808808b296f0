"""The tokenizer against its twin, and the vectorizers' exact mode against scikit-learn."""

from unittest.mock import patch

from sklearn.feature_extraction import text as peers

import semvec_fast as sv
from semvec_fast.reference import tokens as twin
from semvec_fast.text import batches
from tests.safety.fuzz.mutation import random_text
from tests.safety.isolation import attempt


def check(random, folder):
    texts = [random_text(random) for _ in range(random.randint(1, 6))]
    if random.random() < 0.1:
        texts.append(" ".join(texts * 6))
    with patch.object(batches, "BATCH_SIZE", random.choice([400, batches.BATCH_SIZE])):
        random.choice([check_tokens, check_tokens, check_tokens, check_terms])(random, texts)


def check_tokens(random, texts):
    lowercase, min_length = random.random() < 0.7, random.choice([1, 1, 2, 3, 9])
    starts = [random.randint(0, len(texts[0])) for _ in range(random.choice([0, 0, 1, 4]))]
    stops = [texts[0][start : start + random.randint(1, 9)] for start in starts]
    sequences = {tuple(twin.tokenize(entry, lowercase)) for entry in stops}
    expected = [
        twin.drop_unwanted(twin.tokenize(text, lowercase), sequences, min_length) for text in texts
    ]
    tokenizer = sv.Tokenizer(lowercase, stop_words=stops, min_length=min_length)
    assert list(map(tokenizer, texts)) == expected
    assert list(sv.Corpus.from_tokens(expected)) == expected

    # Where there is no twin, a batch must still give what its documents give one by one.
    tokenizer.set_params(strip_accents=random.random() < 0.3)
    options = {"sentences": not stops and random.random() < 0.3, "n_jobs": random.choice([1, 1, 3])}
    assert list(sv.Corpus.from_texts(texts, tokenizer, **options)) == list(map(tokenizer, texts))


def check_terms(random, texts):
    shortest = random.randint(1, 3)
    options = {
        "analyzer": random.choice(["word", "word", "char", "char_wb"]),
        "ngram_range": (shortest, shortest + random.randint(0, 2)),
        "lowercase": random.random() < 0.7,
        "strip_accents": random.choice([None, None, "ascii", "unicode"]),
    }
    name = random.choice(["CountVectorizer", "HashingVectorizer"])
    if name == "HashingVectorizer":
        options |= {"n_features": random.choice([1, 7, 2**10]), "norm": None}
    ours = getattr(sv, name)(sklearn_exact=True, **options)
    found = attempt(lambda: ours.fit_transform(texts), ValueError)
    # scikit-learn refuses an empty vocabulary, and cannot hash a lone surrogate.
    expected = attempt(lambda: getattr(peers, name)(**options).fit_transform(texts), ValueError)
    if expected is not None:
        assert found.shape == expected.shape
        assert (found != expected).nnz == 0
