"""Fitting reader/weights.qa.toml, for `reader: qa`. It needs the "qa" extra, and takes some minutes."""

from functools import cache
from pathlib import Path

from benchmarks import fit_reader
from caseloop.reader.features import Answerer
from caseloop.services.question_answering import answer_strengths, check_installed


def refit(data: Path) -> None:
    fit_reader.refit(data, remembering_answerer())


def remembering_answerer() -> Answerer:
    """Return the model with a memory, since each write-up is read once for each fit."""
    check_installed()
    return cache(answer_strengths)
