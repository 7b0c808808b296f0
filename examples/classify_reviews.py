"""Tells good reviews from bad with the line between the two centroids.

python examples/classify_reviews.py reviews.tsv

The file has a header, then a label, a tab and a text on each line.
"""

import argparse
from pathlib import Path

import numpy as np

import semvec_fast as sv

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("file", type=Path)
lines = parser.parse_args().file.read_text("utf-8").split("\n")[1:]
labels, texts = np.array([line.split("\t", 1) for line in lines if line.strip()], dtype=object).T

order = np.random.default_rng(0).permutation(len(texts))
test, train = np.split(order, [len(texts) // 5])
vectorizer = sv.TfidfVectorizer(min_df=3, sublinear_tf=True)
model = sv.CentroidDiscriminant().fit(vectorizer.fit_transform(texts[train]), labels[train])

accuracy = model.score(vectorizer.transform(texts[test]), labels[test])
print(f"Accuracy on {len(test)} held-out reviews: {accuracy:.1%}")
for label, words in model.top_words(12, words=vectorizer.get_feature_names_out()).items():
    print(f"{label}: {', '.join(words)}")
