"""The peer for speed: bm25s indexes a JSON Lines file of reports, and answers one of queries.

With `--encode`, it also puts each distinct sentence of the reports through the default encoder.
"""

import json
import sys
from pathlib import Path

import bm25s
import Stemmer


def main(reports: str, queries: str, *flags: str) -> None:
    def tokens(path: str, key: str) -> object:
        texts = [json.loads(line)[key] for line in Path(path).read_bytes().splitlines()]
        return bm25s.tokenize(texts, stopwords="en", stemmer=Stemmer.Stemmer("english"), show_progress=False)

    index = bm25s.BM25()
    index.index(tokens(reports, "report"), show_progress=False)
    index.retrieve(tokens(queries, "query"), k=3, show_progress=False)
    if "--encode" in flags:
        from benchmarks.encoding import default_encoder
        from caseloop.text.sentences import split_sentences

        texts = (json.loads(line)["report"] for line in Path(reports).read_bytes().splitlines())
        encoder = default_encoder()
        for sentence in {
            each for text in texts for line in text.split("\n") for each in split_sentences(line)
        }:
            encoder.encode(sentence)


if __name__ == "__main__":
    main(*sys.argv[1:])
