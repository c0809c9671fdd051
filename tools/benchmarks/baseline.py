"""The peer for incidents: TF-IDF and logistic regression. As a script, it fits one JSON Lines file."""

import json
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline


def fit(queries: Sequence[str], labels: Sequence[str]) -> Callable[[Sequence[str]], list[str]]:
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    model = make_pipeline(words, LogisticRegression(C=100, max_iter=1000)).fit(queries, labels)
    return lambda asked: list(model.predict(asked))


if __name__ == "__main__":
    records = [json.loads(line) for line in Path(sys.argv[1]).read_bytes().splitlines()]
    fit([each["query"] for each in records], [each["root_causes"][0] for each in records])
