"""The peers on prose: BM25, the nearest text by TF-IDF, and a linear SVM. All use word stems."""

import re
from collections.abc import Sequence
from itertools import pairwise

import bm25s
import Stemmer
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

_STEMMER = Stemmer.Stemmer("english")


def bm25(texts: Sequence[str], queries: Sequence[str]) -> list[int]:
    """For each query, the index of the best text."""
    index = bm25s.BM25()
    index.index(list(map(_stems, texts)), show_progress=False)
    return [int(index.get_scores(_stems(query) or [""]).argmax()) for query in queries]


def nearest(texts: Sequence[str], queries: Sequence[str]) -> list[int]:
    terms = _tf_idf()
    known = terms.fit_transform(texts)
    return list(map(int, (terms.transform(queries) @ known.T).toarray().argmax(axis=1)))


def svm(texts: Sequence[str], labels: Sequence[str], queries: Sequence[str]) -> list[str]:
    return list(make_pipeline(_tf_idf(), LinearSVC(random_state=0)).fit(texts, labels).predict(queries))


def _tf_idf() -> TfidfVectorizer:
    return TfidfVectorizer(analyzer=_stems_and_pairs, sublinear_tf=True)


def _stems(text: str) -> list[str]:
    """Chinese has no spaces, so its terms are pairs of characters."""
    words = [word for word in re.findall(r"[a-z0-9]+", text.lower()) if word not in ENGLISH_STOP_WORDS]
    return [*_STEMMER.stemWords(words), *re.findall(r"(?=([\u4e00-\u9fff]{2}))", text)]


def _stems_and_pairs(text: str) -> list[str]:
    stems = _stems(text)
    return [*stems, *map(" ".join, pairwise(stems))]
