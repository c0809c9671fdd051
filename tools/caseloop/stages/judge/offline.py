"""The offline judge: five scores, from what the two reports state."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from caseloop.errors import InputError
from caseloop.formats import verdict as rubric
from caseloop.formats.case import Case
from caseloop.formats.glossary import Glossary
from caseloop.formats.reading import Reading
from caseloop.formats.verdict import Dimension, Verdict, dimension
from caseloop.reader.agent_report import Report, read_agent_report
from caseloop.reader.report import read_report
from caseloop.stages.judge.accuracy import Accuracy, score_accuracy
from caseloop.stages.judge.expert import Expert, Terms, covered
from caseloop.stages.judge.numbers import Numbers, check_numbers
from caseloop.text.names import Key
from caseloop.text.terms import HAN, Vocabulary

_ARROW = re.compile("→|->")
_MENTIONED = 0.5  # the share of a name's terms that counts as mentioning it
_UNGROUNDED = 7.0  # the best accuracy of a conclusion that rests on invented readings
_NOTHING_TO_CHECK = 8.0
_SHOWN = 8
_REMEMBERED_CASES = 2048


class Judge:
    """Keep one for a whole run: it reads each expert's report once, and scores a repeated answer once."""

    def __init__(self, glossary: Glossary = Glossary()) -> None:
        self._glossary, self._vocabulary = glossary, Vocabulary(glossary.groups)
        self._terms = {loose: Terms(glossary, loose=loose) for loose in (False, True)}
        self._expert = lru_cache(_REMEMBERED_CASES)(self._read)
        self._score = lru_cache(_REMEMBERED_CASES)(_score)

    def judge(self, case: Case, agent_report: str, reading: Reading | None = None) -> Verdict:
        """`reading` is that of the case's report, if the caller has one."""
        if not agent_report.strip():
            raise InputError(f"{case.id}: the agent's report is empty, so there is nothing to score.")
        return self._score(self._expert(case, reading), agent_report)

    def _read(self, case: Case, reading: Reading | None) -> Expert:
        reading = reading or read_report(case.report, self._vocabulary)
        return Expert(case, reading, self._terms[not case.root_causes], self._glossary)


_shared = lru_cache(maxsize=2)(Judge)


def judge(
    case: Case, agent_report: str, glossary: Glossary = Glossary(), reading: Reading | None = None
) -> Verdict:
    return _shared(glossary).judge(case, agent_report, reading)


def _score(expert: Expert, agent_report: str) -> Verdict:
    case, report = expert.case, read_agent_report(agent_report)
    if not expert.causes:
        raise InputError(f"{case.id}: the expert's report has no words to judge by.")
    accuracy, numbers = score_accuracy(expert, report), check_numbers(expert, report)
    told = report.lines("cause", "conclusion", "chain", "body", "excluded")
    dimensions = (
        _accuracy(accuracy, numbers),
        _chain(expert, report, accuracy),
        _metrics(numbers, bool(told)),
        _reasoning(expert, report, accuracy, numbers),
        _actionability(expert, report, accuracy),
    )
    composite = rubric.composite(dimensions)
    weakest = min(dimensions[1:], key=lambda each: each.score)
    advice = (
        f" Weakest besides: {weakest.name}. {weakest.explanation}"
        if weakest.score < _NOTHING_TO_CHECK
        else ""
    )
    return Verdict(
        case_name=case.id,
        composite_score=composite,
        grade=rubric.grade(composite),
        summary=dimensions[0].explanation + advice,
        dimensions=dimensions,
        wrong_causes=tuple(accuracy.wrong),
    )


def _accuracy(accuracy: Accuracy, numbers: Numbers) -> Dimension:
    score, comment = accuracy.score, accuracy.comment
    if numbers.invented and score > _UNGROUNDED:
        score, comment = _UNGROUNDED, f"{comment} But it rests on readings that nobody observed."
    found, missed = ([cause.label for cause in causes] for causes in (accuracy.found, accuracy.missed))
    return dimension(rubric.ACCURACY, score, comment, found, missed)


def _chain(expert: Expert, report: Report, accuracy: Accuracy) -> Dimension:
    lines = report.lines("chain") + report.lines("cause", "conclusion", "body") * bool(report.claims)
    steps = list(expert.steps)
    if steps and not any(map(HAN.search, lines)):  # a step with no identifier cannot be found in translation
        steps = [step for step in steps if not all(map(HAN.match, expert.key(step)))]
    matched, missing = _mentioned(expert, steps, lines)
    if steps:
        loose = [step for step in matched if not _is_tied(expert, step, lines)]
        score = 3 + 7 * (len(matched) - len(loose) / 2) / len(steps) - 2 * (not report.lines("chain"))
        comment = (
            f"Has {len(matched)} of the {len(steps)} steps that the expert traces from cause to symptom."
        )
        comment += f" Say what leads to: {', '.join(loose[:_SHOWN])}." if loose else ""
    else:
        score, comment = (
            _NOTHING_TO_CHECK + bool(report.lines("chain")),
            "The expert traces no steps to compare.",
        )
    if accuracy.missed:
        score *= 0.4 + 0.6 * len(accuracy.found) / len(expert.causes)
        comment += " A chain has to start from each of the expert's causes."
    return dimension(rubric.CHAIN, _bounded(score), comment, matched[:_SHOWN], missing[:_SHOWN])


def _is_tied(expert: Expert, step: str, lines: Sequence[str]) -> bool:
    """Whether the step stands with what leads to it: in one line, or in the next of a list of steps."""
    return any(
        _mentioned(expert, expert.steps[step], [line] if _ARROW.search(line, 1) else [before, line])[0]
        for before, line in pairwise(["", *lines])
        if _mentioned(expert, [step], [line])[0]
    )


def _metrics(numbers: Numbers, has_diagnosis: bool) -> Dimension:
    total = len(numbers.quoted) + len(numbers.omitted)
    if total:
        score = 5 + 2 * bool(numbers.quoted) + 3 * len(numbers.quoted) / total
        comment = f"Quotes {len(numbers.quoted)} of the {total} readings that the expert relies on."
    else:
        score, comment = _NOTHING_TO_CHECK + 1 if has_diagnosis else 5, "The expert relies on no readings."
    if numbers.invented:
        score = min(score, 5) - len(numbers.invented)
        comment += f" Nobody observed {', '.join(numbers.invented[:_SHOWN])}. Quote only the query."
    if numbers.unchecked:
        score -= min(len(numbers.unchecked), 2)
        comment += (
            f" The expert does not give {', '.join(numbers.unchecked[:_SHOWN])}."
            " Judge with the whole case file, to check against the query."
        )
    return dimension(
        rubric.METRICS, _bounded(score), comment, numbers.quoted[:_SHOWN], numbers.omitted[:_SHOWN]
    )


def _reasoning(expert: Expert, report: Report, accuracy: Accuracy, numbers: Numbers) -> Dimension:
    reasons = report.lines("body", "chain", "excluded")
    hypotheses = list(dict.fromkeys(each.hypothesis for each in expert.reading.exclusions))
    weighed, ignored = _mentioned(expert, hypotheses, reasons)
    observed = expert.observed or list(expert.lines)
    cites = not set(observed).isdisjoint(reasons) or bool(
        numbers.quoted or _mentioned(expert, observed, reasons)[0]
    )
    score = 3 + 2 * cites + 3 * len(accuracy.found) / len(expert.causes)
    score += 2 * len(weighed) / len(hypotheses) if hypotheses else 1
    score -= 2 * bool(numbers.invented) + 2 * bool(accuracy.wrong)
    comment = (
        "Ties its conclusion to the observations." if cites else "Cites no observation. Quote the evidence."
    )
    comment += f" Say why these are not the cause: {', '.join(ignored)}." if ignored else ""
    comment += (
        " The evidence given does not lead to the expert's conclusion." if accuracy.missed and cites else ""
    )
    matched, missing = ([f"{name} is ruled out" for name in names] for names in (weighed, ignored))
    return dimension(rubric.REASONING, _bounded(score), comment, matched, missing)


def _actionability(expert: Expert, report: Report, accuracy: Accuracy) -> Dimension:
    offered = [line for line in report.lines("fix") if not line.lower().startswith(("none", "no ", "n/a"))]
    matched, missing = _mentioned(expert, expert.fixes, offered)
    if matched or missing:
        score = 3 + 2 * bool(offered) + 5 * len(matched) / len(expert.fixes)
        comment = f"Remedies of the expert's that it offers: {len(matched)} of {len(expert.fixes)}."
    elif offered:
        score, comment = _NOTHING_TO_CHECK, "Offers a remedy. The expert records none to compare."
    else:
        score, comment = 6, "Offers no remedy, and the expert records none. Add the fix to the write-up."
    return dimension(
        rubric.ACTIONABILITY, _bounded(score if accuracy.found else score / 2), comment, matched, missing
    )


def _mentioned(expert: Expert, names: Sequence[str], lines: Sequence[str]) -> tuple[list[str], list[str]]:
    """The names that some line mentions, and those that none does."""
    keys: list[Key] = list(map(expert.key, lines)) if names else []
    found = [name for name in names if any(covered(expert.key(name), key) >= _MENTIONED for key in keys)]
    return found, [name for name in names if name not in found]


def _bounded(score: float) -> float:
    return round(float(min(10, max(1, score))), 1)
