"""The peer for incidents: TF-IDF and logistic regression."""

from collections.abc import Callable, Sequence

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline


def fit(queries: Sequence[str], labels: Sequence[str]) -> Callable[[Sequence[str]], list[str]]:
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    model = make_pipeline(words, LogisticRegression(C=100, max_iter=1000)).fit(queries, labels)
    return lambda asked: list(model.predict(asked))
