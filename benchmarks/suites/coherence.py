"""Topic coherence beside gensim's."""

from functools import partial

import numpy as np

import semvec_fast as sv
from benchmarks.harness import Data, Table, timed
from semvec_fast.topics.coherence import coherence


def score(data: Data) -> Table:
    from gensim.corpora import Dictionary
    from gensim.models import CoherenceModel

    texts = data.texts("reuters.tsv") + data.texts("reviews.tsv")
    tokenizer = sv.Tokenizer(stop_words="english", min_length=2)
    corpus = sv.Corpus.from_texts(texts, tokenizer).filter(min_df=5)
    topics = sv.LDA(50, n_iter=50, random_state=0).fit(corpus).top_words(10)
    tokens = list(corpus)
    dictionary = Dictionary(tokens)
    bags = list(map(dictionary.doc2bow, tokens))

    def peer(**options):
        model = CoherenceModel(topics=topics, dictionary=dictionary, processes=2, **options)
        return model.get_coherence_per_topic()

    rows = []
    for measure, options in [
        ("npmi", {"texts": tokens, "coherence": "c_npmi"}),
        ("umass", {"corpus": bags, "coherence": "u_mass"}),
    ]:
        peer_seconds, peer_scores = timed(partial(peer, **options))
        for name, source in (("`Corpus`", corpus), ("token lists", tokens)):
            seconds, scores = timed(partial(coherence, source, topics, measure, n_jobs=2), 5)
            times = [f"{1000 * each:,.1f}" for each in (seconds, peer_seconds)]
            means = [f"{np.mean(each):.4f}" for each in (scores, peer_scores)]
            rows.append([measure, name, *times, f"{peer_seconds / seconds:.0f}×", *means])
    return Table(
        "Topic coherence",
        f"50 topics of 10 words against Reuters and the reviews ({corpus.n_tokens:,} tokens), two "
        "threads. gensim gets token lists for NPMI and ready-made bags of words for UMass. Its "
        "NPMI differs because it loses a repeated word when the first copy leaves the window.",
        ["gensim"],
        ["Measure", "Our input", "Ours, ms", "gensim, ms", "Speed-up", "Our mean", "gensim's mean"],
        rows,
    )


TABLES = {"score": score}
