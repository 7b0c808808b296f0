"""Lesk's kernels beside their twins."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, special

from semvec_fast._core.arrays import padded_copy
from semvec_fast._kernels import overlap, records, sense_cues, shared_words
from semvec_fast.reference import overlap as reference
from semvec_fast.senses.choices import Candidates
from semvec_fast.senses.cues import cue_tables
from semvec_fast.senses.lexicon import OTHER
from semvec_fast.senses.ragged import neighbours
from semvec_fast.senses.targets import Targets, sentence_targets

pytestmark = pytest.mark.simd
SENSES = {"few": (0, 1, 2), "many": (3, 4, 5, 6, 7), "none": ()}
INVENTORY = SimpleNamespace(_known_candidates={("", w, None): s for w, s in SENSES.items()})
SYNSETS = np.arange(8, dtype=np.int32)


def rows_of(matrix):
    rows = sparse.csr_matrix(matrix)
    return rows.indices, rows.indptr.astype(np.int64)


def random_batch(rng, n_words):
    """Four sentences in two documents. A token spells out its ids, of which it has up to two."""
    targets = Targets()
    for document in (0, 1, 0, 1):
        sizes = rng.choice([0, 1, 1, 1, 2], rng.integers(1, 25))
        tokens = [" ".join(map(str, rng.integers(n_words, size=size))) for size in sizes]
        fields = [
            {"index": rng.integers(len(tokens)), "lemma": rng.choice([*SENSES])} for _ in "abc"
        ]
        targets.add(tokens, fields, document)
    text = records.Encoded(targets, {}, lambda token: map(int, token.split()))
    assert text.words.tolist() == [int(word) for word in " ".join(targets.tokens).split()]
    return Candidates(INVENTORY, targets), text


@given(st.integers(0, 999), st.integers(1, 70), st.integers(0, 35), st.integers(1, 20))
def test_signatures_equal_the_reference(seed, n_words, dim, reach):
    rng = np.random.default_rng(seed)
    has_word, links = rng.random((8, n_words)) < 0.3, rng.random((8, 8)) < 0.2
    has_word[:, :2] = False  # function words
    rarity, decay = (rng.random(n, np.float32) * 9 for n in (n_words, 2 * reach))
    vectors, (candidates, text) = rng.normal(size=(n_words, dim)), random_batch(rng, n_words)
    scorer = overlap.Scorer(
        **dict(zip(("words", "word_offsets"), rows_of(has_word), strict=True)),
        **dict(zip(("links", "link_offsets"), rows_of(links), strict=True)),
        synsets=SYNSETS,
        rarity=rarity,
        vectors=padded_copy(vectors),
        decay=decay,
        spread=3,
        floor=5,
        short_document=7,
        first_content=2,
        shelf_size=rng.choice([1, 150, 9999]),  # holds no signature, a few, or all
        small_job=rng.choice([0, 99, 99]),
    )
    bags, out = scorer.bags(text, candidates.targets.documents), np.zeros((3, candidates.size))
    for weights, column in zip(np.eye(3).tolist(), out, strict=True):
        for part in candidates.parts(9):
            scorer.add(candidates, text, bags, *part, weights, column)

    mass, weights = reference.signatures(has_word * 1.0, links, rarity, 3, 5)
    sentences = [text.words[first:last] for first, _, _, last in text.spans[::3]]
    for target, (first, start, end, last) in enumerate(text.spans):
        document = np.concatenate(sentences[target // 3 % 2 :: 2])
        bag = np.sqrt(np.bincount(document[document >= 2], minlength=n_words))
        places = np.r_[start - reach : start, end : end + reach]
        inside = (places >= first) & (places < last)
        nearby = np.bincount(text.words[places[inside]], decay[inside], n_words)
        own = text.words[start:end]
        scores = reference.score(mass, weights, vectors, bag / (bag.sum() + 7), nearby, own)
        expected = scores[list(candidates.of(target))]
        np.testing.assert_allclose(out.T[candidates.span(target)], expected, 1e-4, 1e-3)


@given(st.integers(0, 999), st.integers(1, 30), st.integers(0, 12))
def test_shared_words_equal_the_reference(seed, n_words, cut):
    rng = np.random.default_rng(seed)
    has_word, (candidates, text) = rng.random((8, n_words)) < 0.3, random_batch(rng, n_words)
    words, offsets = rows_of(has_word)
    counter = shared_words.Counter(
        synsets=SYNSETS, words=words, word_offsets=offsets, n_words=n_words
    )
    out = np.empty(candidates.size)
    for part in ((0, cut), (cut, 12)):
        counter.count(candidates, text, *part, out)
    for target, (first, start, end, last) in enumerate(text.spans):
        counts = reference.shared_words(has_word, text.words[first:last], text.words[start:end])
        np.testing.assert_array_equal(
            out[candidates.span(target)], counts[list(candidates.of(target))]
        )


def test_cues_equal_the_reference(lesk, wordnet):
    tokens = ["Turkey", "is", "running", "the", "bank", ",", "Banks", "were", "run", "to", "Book"]
    targets = sentence_targets(tokens, [{"index": i} for i in (0, 2, 4, 6, 8, 10)], None)
    lexicon, candidates = lesk._model().lexicon, Candidates(wordnet, targets)
    tables, text = cue_tables(wordnet, lexicon), lexicon.encode(targets)
    weights, out = [1, 2.5, -3, 7, 11], np.zeros(candidates.size)
    sense_cues.Tables(**tables).add(candidates, text, 0, len(targets), weights, out)
    classes = np.minimum(neighbours(text.words, text.spans, (-1, 1), 0), OTHER)
    for target, (left, right) in enumerate(classes):
        senses = np.array(candidates.of(target))
        expected = reference.cues(tables, senses, left, tokens[2 * target], right) @ weights
        np.testing.assert_allclose(out[candidates.span(target)], expected)


def test_choices_within_each_targets_scores():
    fields = [{"index": 0, "lemma": lemma} for lemma in ("few", "none", "few")]
    candidates = Candidates(INVENTORY, sentence_targets(["x"], fields, None))
    values = np.array([1.0, 3, 3, 900, -900, 0])
    assert candidates.best_senses(values) == [1, -1, 0]
    expected = [*special.softmax(values[:3]), 1, 0, 0]
    candidates.softmax(values)
    np.testing.assert_allclose(values, expected)


ALIKE = ["", "\0", "a", "a\0", "é", "\xff", *("a" * n + end for n in range(14, 25) for end in "ab")]


@given(
    st.lists(
        st.tuples(
            *[st.sampled_from([None, *ALIKE[:4], *ALIKE])] * 2,
            st.sampled_from([None, "", "n", "nounx", "nounxy"]),
        )
    )
)
def test_words_that_are_nearly_alike_are_told_apart(words):
    numbers = {}
    inventory = SimpleNamespace(
        _known_candidates={},
        _remember_candidates=lambda word: (numbers.setdefault(word, len(numbers)),),
    )
    tokens = [token or "" for token, _, _ in words] * 2
    fields = [{"index": i, "lemma": w[1], "pos": w[2]} for i, w in enumerate(words * 2)]
    targets = sentence_targets(tokens, fields, None)
    candidates = Candidates(inventory, targets)
    for target, (token, (_, lemma, pos)) in enumerate(zip(tokens, words * 2, strict=True)):
        assert candidates.of(target) == (numbers[token if lemma is None else "", lemma, pos],)
    text = records.Encoded(targets, {}, lambda token: [ALIKE.index(token)])
    assert text.words.tolist() == list(map(ALIKE.index, tokens))
