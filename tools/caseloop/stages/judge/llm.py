"""Judging with a language model. It scores the five dimensions, and the composite is worked out here."""

from collections.abc import Sequence
from statistics import median
from typing import Annotated

import msgspec

from caseloop.errors import StageError
from caseloop.formats import verdict as rubric
from caseloop.formats.case import Case
from caseloop.formats.document import dump_json
from caseloop.formats.verdict import Dimension, Verdict
from caseloop.reader.agent_report import read_agent_report
from caseloop.services.llm.client import Client
from caseloop.services.llm.reading import read_in_parts
from caseloop.services.llm.schema import Name, Sentence, at_most, whole_number
from caseloop.services.llm.transport import Overflow
from caseloop.stages.judge.result import Judged
from caseloop.text.comments import without_comments
from caseloop.text.quotes import Source, gist, passages

_SHORT = 1000  # characters
_Names = Annotated[tuple[Name, ...], at_most(maxItems=6)]


class Mark(msgspec.Struct, frozen=True, kw_only=True):
    explanation: Sentence = ""
    matched: _Names = ()
    missing: _Names = ()
    score: Annotated[float, whole_number(0, 10)]


class Marks(msgspec.Struct, frozen=True):
    root_cause_accuracy: Mark
    causal_chain_completeness: Mark
    metric_precision: Mark
    reasoning_quality: Mark
    actionability: Mark
    wrong_causes: _Names = ()
    summary: Sentence = ""

    def dimensions(self) -> list[Dimension]:
        marks = {name: getattr(self, name.lower().replace(" ", "_")) for name in rubric.WEIGHTS}
        return [rubric.dimension(n, m.score, m.explanation, m.matched, m.missing) for n, m in marks.items()]


class Excerpts(msgspec.Struct, frozen=True):
    quotes: Annotated[tuple[Sentence, ...], at_most(maxItems=24)]


def judge(client: Client, case: Case, agent_report: str) -> Judged:
    """Return a model's verdict, in which each dimension's score is the median of the samples."""
    samples, remark = _samples(client, case, agent_report)
    scored = [sample.dimensions() for sample in samples]
    dimensions = tuple(map(_median, zip(*scored, strict=True)))
    composite, composites = rubric.composite(dimensions), [rubric.composite(each) for each in scored]
    typical = min(samples, key=lambda sample: abs(sample.root_cause_accuracy.score - dimensions[0].score))
    spread = round(max(composites) - min(composites), 2)
    if len(samples) > 1:
        remark += f" Median of {len(samples)} samples, whose composites run from {min(composites):g}"
        remark += f" to {max(composites):g} (spread {spread:g})."
    verdict = Verdict(
        case_name=case.id,
        composite_score=composite,
        grade=rubric.grade(composite),
        summary=(typical.summary + remark).strip(),
        dimensions=dimensions,
        wrong_causes=_claimed(typical.wrong_causes, agent_report),
    )
    if len(samples) == 1:
        return Judged(verdict)
    return Judged(
        verdict, dump_json(msgspec.to_builtins(verdict) | {"samples": composites, "spread": spread})
    )


def _samples(client: Client, case: Case, agent_report: str) -> tuple[list[Marks], str]:
    def ask(report: str) -> list[Marks]:
        material: dict[str, object] = {"expert_report": report}
        material |= {"expert_root_causes": case.root_causes} if case.root_causes else {}
        material |= {"observations": case.query, "agent_report": agent_report}
        return [client.ask("judge", material, Marks, number) for number in range(client.parameters.samples)]

    if len(case.report) <= client.parameters.max_input_chars:
        try:
            return ask(case.report), ""
        except Overflow:
            if len(case.report) < max(len(agent_report) + len(case.query), _SHORT):
                raise  # excerpts would win little room
    return ask(_excerpts(client, case.report)), " The expert's report is long, so it was judged by excerpts."


def _excerpts(client: Client, report: str) -> str:
    """Return the sentences that matter, from every part of the report."""
    found: list[str | None] = []
    earlier = len(client.answered)
    for part in filter(str.strip, passages(without_comments(report), client.parameters.max_input_chars)):
        source = Source(part)
        for answer in read_in_parts(client, "excerpt", part, Excerpts):
            found += map(source.find, answer.quotes)
    if not any(found):
        client.forget(client.answered[earlier:])
        raise StageError(
            "the expert's report is too long to judge whole, and the model quoted nothing from it. "
            "Raise max_input_chars, or choose a stronger model."
        )
    return "\n".join(dict.fromkeys(filter(None, found)))


def _median(samples: Sequence[Dimension]) -> Dimension:
    """Return the median score, with the comments of the sample that is nearest to it."""
    score = round(median(each.score for each in samples), 6)
    near = min(samples, key=lambda each: abs(each.score - score))
    return rubric.dimension(near.name, score, near.explanation, near.matched_elements, near.missing_elements)


def _claimed(names: Sequence[str], agent_report: str) -> tuple[str, ...]:
    """Return the named claims in the agent's own words, as feedback finds a cause by its label."""
    claims = {gist(claim.text): claim.text for claim in read_agent_report(agent_report).claims}
    found = (
        claims.get(name) or next((text for key, text in claims.items() if name in key or key in name), None)
        for name in filter(None, map(gist, names))
    )
    return tuple(dict.fromkeys(filter(None, found)))
