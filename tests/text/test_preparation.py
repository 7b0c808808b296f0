import semvec_fast as sv


def test_a_model_finds_sentences_in_new_text_as_in_its_own(tmp_path):
    corpus = sv.Corpus.from_texts(["New York is big. I like it."] * 9, sentences=True)
    sv.Cooccurrence(1).partial_fit(corpus).save(tmp_path / "model")
    model = sv.load(tmp_path / "model").partial_fit(["It is big. I go."])
    assert (model.count("is", "big"), model.count("big", "i")) == (10, 0)

    merged = sv.Phrases().fit_transform(corpus)
    assert merged.preparation("All is new. York? New York!")[-3:] == ["new", "york", "new_york"]
