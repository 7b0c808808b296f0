import pytest

import semvec_fast as sv
from semvec_fast.reference import phrases, tokens

both = pytest.mark.parametrize("compiled", [True, False], ids=["kernel", "reference"])


@both
def test_tokenize_and_number(benchmark, zipf_tokens, compiled):
    texts = list(map(" ".join, zipf_tokens))
    if compiled:
        benchmark(sv.Corpus.from_texts, texts, n_jobs=1)
    else:
        benchmark(lambda: tokens.number_words(map(tokens.tokenize, texts)))


@both
def test_find_phrases(benchmark, zipf_tokens, compiled):
    if compiled:
        benchmark(sv.Phrases(n_jobs=1).fit, sv.Corpus.from_tokens(zipf_tokens))
    else:
        benchmark(phrases.score_pairs, zipf_tokens, 5, 0.5)
