import threading

import semvec_fast as sv


def test_a_model_finds_sentences_in_new_text_as_in_its_own(tmp_path):
    corpus = sv.Corpus.from_texts(["New York is big. I like it."] * 9, sentences=True)
    sv.Cooccurrence(1).partial_fit(corpus).save(tmp_path / "model")
    model = sv.load(tmp_path / "model").partial_fit(["It is big. I go."])
    assert (model.count("is", "big"), model.count("big", "i")) == (10, 0)

    merged = sv.Phrases().fit_transform(corpus)
    assert merged.preparation("All is new. York? New York!")[-3:] == ["new", "york", "new_york"]


def test_marking_sentences_changes_no_token():
    text, tokenizer = '(See above.) "Go!" Next', sv.Tokenizer(pattern=str.split)
    corpus = sv.Corpus.from_texts([text], tokenizer, sentences=True)
    assert corpus[0] == tokenizer(text)
    assert sorted(set(corpus.sentence_offsets)) == [0, 2, 3, 4]


def test_indented_lines_of_a_long_document_are_one_sentence():
    corpus = sv.Corpus.from_texts(["word\n " * 600_000], sentences=True)
    assert set(corpus.sentence_offsets) == {0, 600_000}


def test_a_users_tokenizer_runs_on_one_thread():
    threads = set()

    def split(text):
        threads.add(threading.get_ident())
        return [text[:3]]

    sv.Corpus.from_texts(["abc" * 1000] * 2000, split, n_jobs=4)
    assert threads == {threading.get_ident()}


def test_a_new_vocabulary_keeps_a_vectorizers_preparation():
    model = sv.CountVectorizer().fit(
        sv.Corpus.from_texts(["ponies"], sv.Tokenizer(stemmer="english"))
    )
    model.vocabulary_ = {"cat": 0, "poni": 1}
    assert model.transform(["Ponies and cats"]).toarray().tolist() == [[1, 1]]
