"""The offline judge: five scores, from what the write-up found and what the agent answered."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from caseloop.errors import InputError
from caseloop.formats import verdict as rubric
from caseloop.formats.case import Case
from caseloop.formats.diagnosis import Diagnosis
from caseloop.formats.glossary import Glossary
from caseloop.formats.verdict import Dimension, Verdict
from caseloop.reader.explicit import ignores_explicit_line
from caseloop.reader.report import read_report
from caseloop.stages.judge.answer import Answer, read_answer
from caseloop.stages.judge.claims import Stance, read_stance
from caseloop.stages.judge.expert import Expert
from caseloop.stages.judge.findings import Findings, from_reading, with_labels
from caseloop.stages.judge.numbers import Numbers, check_numbers
from caseloop.text.terms import Vocabulary

# The scores are set against the default marks: accuracy passes at 9, and the floor for caveats is 7.
_USABLE = 8.0  # the best accuracy against a guess or with a cause missed, and the score with nothing to check
_UNGROUNDED = 7.0  # the best accuracy of a conclusion that rests on invented readings
_RIVAL = 3.0  # what each claim costs that the expert does not back
_ON_THE_WAY = 0.45  # the credit for naming an effect of the cause in its place
_SHOWN = 8
_MEND = (
    "No cause was read from the expert's report with certainty, so this cannot pass."
    ' Add a "Root cause:" line to it, or give the case "root_causes".'
)


def judge(
    case: Case,
    agent_report: str,
    glossary: Glossary = Glossary(),
    learnt: Findings | None = None,
    diagnosis: Diagnosis | None = None,
) -> Verdict:
    """Return the verdict on an answer. `learnt` is what augment read in the case, if the caller has that.

    The expert's cause is a person's label, else the report's "Root cause:" line, else what was `learnt`.
    """
    if not agent_report.strip():
        raise InputError(f"{case.id}: the agent's report is empty, so there is nothing to score.")
    read = (
        text
        for each in (learnt.causes if learnt else ())
        for text in (each.label, *each.aliases, *each.quotes)
    )
    if learnt is None or (not case.root_causes and ignores_explicit_line(case.report, read)):
        learnt = _read_offline(case, glossary)
    expert = Expert(case, with_labels(learnt, case.root_causes), glossary)
    if not expert.names:
        raise InputError(f"{case.id}: the expert's report has no words to judge by.")
    answer = read_answer(agent_report, diagnosis)
    stance, numbers = read_stance(expert, answer), check_numbers(expert, answer)
    accuracy = _accuracy(expert, answer, stance, numbers)
    share = len(accuracy.matched_elements) / len(expert.names)
    others = (
        _chain(expert, answer, share),
        _metrics(numbers, bool(answer.claims)),
        _reasoning(expert, answer, share, bool(stance.rivals or numbers.invented)),
        _actionability(expert, answer, share),
    )
    composite, weakest = rubric.composite((accuracy, *others)), min(others, key=lambda each: each.score)
    advice = f" Weakest besides: {weakest.name}. {weakest.explanation}" if weakest.score < _USABLE else ""
    return Verdict(
        case_name=case.id,
        composite_score=composite,
        grade=rubric.grade(composite),
        summary=accuracy.explanation + advice,
        dimensions=(accuracy, *others),
        wrong_causes=tuple(stance.rivals),
    )


@lru_cache(maxsize=8)
def _read_offline(case: Case, glossary: Glossary) -> Findings:
    return from_reading(case, read_report(case.report, Vocabulary(glossary.groups)))


def _accuracy(expert: Expert, answer: Answer, stance: Stance, numbers: Numbers) -> Dimension:
    found = [cause for cause in expert.names if cause in stance.asserted and cause not in stance.refused]
    missed = [cause for cause in expert.names if cause not in found]
    absent = [cause for cause in missed if cause not in stance.refused]
    is_near = any(expert.share(step, text) == 1 for step in expert.findings.effects for text in answer.claims)
    score = 1 + 9 * (len(found) or _ON_THE_WAY * (is_near and not stance.refused)) / len(expert.names)
    score -= _RIVAL * len(stance.rivals) * bool(found)
    comments = [f"Names {_quoted(found)}, as the expert does."] if found else []
    if not answer.claims:
        what = "abstained" if answer.abstained else 'names no cause under a "Root Cause" heading'
        comments.append(f"The agent {what}. The expert found {_quoted(missed)}.")
    elif absent:
        comments.append(f"Does not claim {_quoted(absent)}.")
    comments += (
        f'Denies, doubts or qualifies "{cause}", or makes it an effect, in: {words.rstrip(".。")}.'
        for cause, words in stance.refused.items()
        if answer.claims
    )
    if stance.rivals:
        comments.append(
            f"The expert does not back: {'; '.join(each.rstrip('.。') for each in stance.rivals)}."
        )
    if missed or expert.findings.is_guess:
        score = min(score, _USABLE)
    if numbers.invented and score > _UNGROUNDED:
        score = _UNGROUNDED
        comments.append("But it rests on readings that nobody observed.")
    comments += [_MEND] if expert.findings.is_guess else []
    return rubric.dimension(rubric.ACCURACY, _bounded(score), " ".join(comments), found, missed)


def _chain(expert: Expert, answer: Answer, share: float) -> Dimension:
    """Score the causal chain.

    `share`, here and below, is that of the expert's causes which the answer has.
    """
    steps = expert.findings.effects
    matched = expert.mentioned(steps, (*answer.chain, *answer.claims, *answer.prose))
    if steps:
        score = 3 + 7 * len(matched) / len(steps) - 2 * (not answer.chain)
        comment = (
            f"Has {len(matched)} of the {len(steps)} steps that the expert traces from cause to symptom."
        )
    else:
        score, comment = _USABLE + bool(answer.chain), "The expert traces no steps to compare."
    comment += " A chain has to start from each of the expert's causes." if share < 1 else ""
    return _compared(rubric.CHAIN, score * (0.4 + 0.6 * share), comment, matched, steps)


def _metrics(numbers: Numbers, has_claims: bool) -> Dimension:
    if readings := numbers.quoted + numbers.omitted:
        score = 5 + 2 * bool(numbers.quoted) + 3 * len(numbers.quoted) / len(readings)
        comment = f"Quotes {len(numbers.quoted)} of the {len(readings)} readings that the expert relies on."
    else:
        score, comment = _USABLE + 1 if has_claims else 5, "The expert relies on no readings."
    if numbers.invented:
        score = min(score, 5) - len(numbers.invented)
        comment += f" Nobody observed {', '.join(numbers.invented[:_SHOWN])}. Quote only the query."
    return _compared(rubric.METRICS, score, comment, numbers.quoted, readings)


def _reasoning(expert: Expert, answer: Answer, share: float, is_unsound: bool) -> Dimension:
    excluded, observed = expert.findings.excluded, expert.observed or expert.case.report.splitlines()
    weighed = expert.mentioned(excluded, answer.reasons)
    cites = any(expert.mentioned([line], answer.reasons) for line in observed if line.strip())
    score = 3 + 2 * cites + 3 * share + (2 * len(weighed) / len(excluded) if excluded else 1) - 2 * is_unsound
    comment = "Cites the observations." if cites else "Cites no observation. Quote the evidence."
    if ignored := [name for name in excluded if name not in weighed]:
        comment += f" Say why these are not the cause: {', '.join(ignored)}."
    matched, expected = ([f"{name} is ruled out" for name in names] for names in (weighed, excluded))
    return _compared(rubric.REASONING, score, comment, matched, expected)


def _actionability(expert: Expert, answer: Answer, share: float) -> Dimension:
    fixes = expert.findings.fixes
    matched = expert.mentioned(fixes, answer.fixes)
    if fixes:
        score = 3 + 2 * bool(answer.fixes) + 5 * len(matched) / len(fixes)
        comment = f"Remedies of the expert's that it offers: {len(matched)} of {len(fixes)}."
    elif answer.fixes:
        score, comment = _USABLE, "Offers a remedy. The expert records none to compare."
    else:
        score, comment = 6, "Offers no remedy, and the expert records none. Add the fix to the write-up."
    return _compared(rubric.ACTIONABILITY, score if share else score / 2, comment, matched, fixes)


def _compared(
    name: str, score: float, comment: str, matched: Sequence[str], expected: Sequence[str]
) -> Dimension:
    missing = [each for each in expected if each not in matched]
    return rubric.dimension(name, _bounded(score), comment, matched[:_SHOWN], missing[:_SHOWN])


def _quoted(labels: Iterable[str]) -> str:
    return " and ".join(f'"{label}"' for label in labels)


def _bounded(score: float) -> float:
    return round(float(min(10, max(1, score))), 1)
