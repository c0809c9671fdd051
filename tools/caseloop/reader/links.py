"""The steps from cause to effect that one sentence states."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from caseloop.reader.cues import Cue, cues_in, folded, has, pattern, search, without
from caseloop.reader.labels import (
    clause_spans,
    clauses,
    has_words,
    is_amiss,
    is_specific,
    news,
    shortened,
    tidy,
    without_brackets,
)
from caseloop.text.measurements import without_readings
from caseloop.text.names import is_unknown
from caseloop.text.terms import Vocabulary

Certainty = Literal["denied", "unreal", "dropped", "guessed", "stated", "confirmed"]

_KINDS = (
    "backward",
    "made",
    "related",
    "forward",
    "making",
    "consequent",
    "preventing",
    "enabling",
    "harming",
)
_BACKWARD = ("backward", "made", "related")
_LONGEST_MEMBER = 5  # words; past that, "and" more likely joins clauses than names


class Step(NamedTuple):
    """An empty `effect` is the incident itself, and an empty `cause` is what the sentence before said.

    `source` is all the text on the cause's side of the cue. A `weak` step is too loosely worded to name a
    root cause.
    """

    cause: str
    effect: str
    source: str
    certainty: Certainty = "stated"
    kind: Literal["CAUSES", "PREVENTS", "ENABLES"] = "CAUSES"
    weak: bool = False
    backward: bool = False

    @property
    def is_real(self) -> bool:
        return self.certainty in ("guessed", "stated", "confirmed")

    @property
    def is_firm(self) -> bool:
        """Whether it may name a root cause."""
        return self.is_real and not self.weak and self.kind == "CAUSES"


def read_steps(sentence: str, vocabulary: Vocabulary) -> list[Step]:
    found = list(_connectives(sentence)) if has(sentence, *_KINDS) else []
    steps: list[Step] = []
    for index, (cue, kind) in enumerate(found):
        start = found[index - 1][0].end if index else 0
        end = found[index + 1][0].start if index + 1 < len(found) else len(sentence)
        left, right = sentence[start : cue.start], sentence[cue.end : end]
        if end < len(sentence) and " and " in right and not has(right.rpartition(" and ")[2], "joint"):
            right = right.rpartition(" and ")[0]  # in "A caused B and C caused D", C is no effect of A
        if index and " and " in left and tidy(left.rpartition(" and ")[2]):
            left = left.rpartition(" and ")[2]
        stop = next((each.start for each, own in found[index + 1 :] if own == "forward"), None)
        steps += _steps(sentence[:stop], cue, kind, left, right, steps[-1] if steps else None, vocabulary)
    if has(sentence, "naming") and not steps and (stated := search("cause_of", sentence)):
        effect, source = (sentence[slice(*stated.span(group))] for group in (1, 2))
        cause = "" if is_unknown(source) else _name(_first_clause(source.removeprefix("that ")), vocabulary)
        certainty: Certainty = "guessed" if has(sentence, "guessing") else "stated"
        steps += [Step(cause, _name(effect, vocabulary), source, certainty, backward=True)] if cause else []
    if not sentence.isascii() and (related := search("related", sentence)):
        effect, cause = (_name(sentence[slice(*related.span(group))], vocabulary) for group in (1, 2))
        steps += [Step(cause, effect, cause, "confirmed", backward=True)] if cause else []
    return [step for step in steps if step.cause != step.effect or not step.cause]


def hinted_steps(sentence: str, vocabulary: Vocabulary) -> Iterator[tuple[str, str]]:
    """The causes and effects in "heat-induced warping" and "a leak after the upgrade".

    "From" and "after" mostly give a place or a time, so they count only from a fault or a change to a fault.
    """
    if "-" in sentence and (compound := search("compound", sentence)):
        yield sentence[slice(*compound.span(1))], tidy(sentence[slice(*compound.span(2))])
    for start, end, _ in cues_in(sentence).get("hinting", ()) if has(sentence, "fault") else ():
        left, right = (without(side, *_KINDS, mark=";") for side in (sentence[:start], sentence[end:]))
        effect, cause = (clauses(left) or [""])[-1], pattern("verb").split(_first_clause(right))[0]
        is_told = not has(effect, "negating", "unreal", "planning") and not pattern("noun").search(left)
        if is_told and has(effect, "fault") and has(cause, "changing", "fault"):
            yield _name(cause, vocabulary), _name(effect, vocabulary)


def _connectives(sentence: str) -> Iterator[tuple[Cue, str]]:
    """The cues that do join a cause to an effect here, in order."""
    cues, lower = cues_in(sentence), folded(sentence)
    found = [(cue, kind) for kind in _KINDS for cue in cues.get(kind, ())]
    position = 0
    for cue, kind in sorted(found, key=lambda each: (each[0].start, -each[0].end)):
        before, after = lower[max(0, cue.start - 60) : cue.start], lower[cue.end :]
        if cue.start < position:
            continue
        if not cue.phrase.isascii():
            # "由于 X 导致 Y" is one statement, which its verb carries.
            verb = next((each for each in cues.get("forward", ()) if each.start > cue.start), None)
            if kind == "backward" and verb and "," not in lower[cue.end : verb.start].strip(", "):
                continue
            if cue.phrase == ",使" and after.startswith(("用", "能")):
                continue
        elif kind == "related":
            if not has(before, "confirming", "revealing"):
                continue
        elif kind == "consequent":
            if (
                search("excluded", sentence[cue.end :])
                or not re.search(r"(?:^|[,;] ?|\band )$", before)
                or re.match(r" (?:we|i|far|that|on|m\w+|long|\w+ would)\b", after)
            ):
                continue
        elif kind == "harming":
            subject = (clauses(before) or [""])[-1]
            acts = re.search(r"(?:, which|^this) $", before) or (
                is_amiss(subject) and not has(subject, "auxiliary")
            )
            if (
                not acts
                or not re.match(" (?:the|an?|all|our|its) ", after)
                or before.endswith(("and ", "that "))
            ):
                continue
        elif kind not in _BACKWARD:
            if cue.phrase.endswith(" of"):  # "X is a common cause of Y"
                if not (role := pattern("role").search(before)):
                    continue
                cue = cue if " not " in role[0] else cue._replace(start=cue.start - len(role[0]))
            elif cue.phrase.endswith("ed") and (agent := pattern("agent").match(after)):
                cue, kind = (
                    cue._replace(end=cue.end + agent.end()),
                    "backward" if kind == "forward" else "made",
                )
            elif (
                pattern("noun").search(before)
                or (cue.phrase.endswith("ed") and pattern("passive").search(before))
                or not after.startswith(" ")
                or after.startswith(" to ")
                or not before.strip()
            ):
                continue
        position = cue.end
        yield cue, kind


def _steps(
    sentence: str, cue: Cue, kind: str, left: str, right: str, earlier: Step | None, vocabulary: Vocabulary
) -> list[Step]:
    backward, near = kind in _BACKWARD, folded(left)
    before, after = _last_clause(left, vocabulary), _first_clause(right)
    source = sentence[cue.end :] if backward else left
    if not cue.phrase.isascii() and not backward:
        clause = before
        before, after, near = _around_opener(clause, after)
        source = left if before == clause and has(left.replace(clause, ""), "fault") else before
    elif backward and not tidy(left) and not has(left, "pronoun") and not earlier and len(clauses(right)) > 1:
        after, _, rest = right.replace("，", ",").partition(",")  # "Because X, Y"
        before, source = _first_clause(rest), after
    elif (
        backward
        and cue.phrase.endswith(" by")
        and not pattern("passive").search(near)
        and not has(left[-12:], "auxiliary")
    ):
        before, after = (
            pattern("object").sub("", before),
            pattern("verb").split(after)[0],
        )  # "we fixed the noise caused by…"
    elif (relative := pattern("relative").search(near)) and not relative[0].startswith(","):
        before, after = pattern("object").sub("", before), pattern("verb").split(after)[0]
    if cue.phrase.startswith("caus") and not backward:
        after = _as_state(after)
    if kind == "harming":
        after = f"{re.split(' (?:and|to|with|in|on|by|for|at) ', after)[0].rstrip('. ')} {cue.phrase}"
        after = after.replace(" broke", " broken")
    subject = (
        ""
        if not backward and search("setting", before.strip()) and not is_amiss(before)
        else _name(before, vocabulary)
    )
    is_joined = near.endswith(" and ")  # "X caused Y and led to Z"
    if earlier and (not subject or is_joined or (pattern("relative").search(near) and not earlier.backward)):
        subject = earlier.cause if is_joined and not earlier.backward else earlier.effect
    elif (
        earlier
        and earlier.backward
        and tidy(left) == earlier.cause
        and not cue.phrase.split()[0].endswith("ing")
        and not pattern("relative").search(near)
    ):
        subject = earlier.effect  # "wear caused by grit leads to…"
    objects = [
        _name(member, vocabulary) for member in (_members(after) if "," in after or not backward else [after])
    ]
    certainty = _certainty(sentence[: cue.start], near, cue)
    if backward and certainty == "stated" and has(after, "guessing"):
        certainty = "guessed"
    if has(before if backward else after, "guessing") and kind != "forward" and not cue.phrase.isascii():
        return []  # the writer's reason for a guess
    if earlier and earlier.certainty in ("unreal", "dropped") and not has(left, "joint"):
        certainty = earlier.certainty
    is_idle = kind == "consequent" and not objects[0] and not is_amiss(after)  # "…, so it ran again"
    weak = is_idle or kind in ("made", "making", "enabling")
    step = Step("", "", source, certainty, weak=weak, backward=backward)
    step = step._replace(
        kind="PREVENTS" if kind == "preventing" else "ENABLES" if kind == "enabling" else "CAUSES"
    )
    if backward:
        step = step._replace(
            weak=step.weak or not (subject or left.strip())
        )  # "Due to X" with its effect unread
        return [step._replace(cause=name, effect=subject) for name in objects if name]
    if step.kind == "PREVENTS" and objects[0] and (is_amiss(left) or re.search(r" from \w+ing\b", after)):
        thing, joint, doing = objects[0].partition(" from ")  # a fault hinders, where a safeguard prevents
        absence = f"{thing} not {doing}" if joint else f"no {thing}" if thing.isascii() else f"{thing}受阻"
        return [step._replace(cause=subject, effect=absence, kind="CAUSES")]
    return [step._replace(cause=subject, effect=name) for name in dict.fromkeys(objects)]


def _as_state(effect: str) -> str:
    """What was caused "to fill up" is "filling up"."""
    for verb in cues_in(effect).get("happening", ()):
        thing = effect[: verb.start].removesuffix(" to ")
        if len(thing) < verb.start and not has(thing.rpartition(" ")[2], "fault"):
            doubled = verb.phrase[-1] * bool(re.fullmatch("[^aeiou]+[aeiou][mnp]", verb.phrase))
            return f"{thing} {verb.phrase.removesuffix('e')}{doubled}ing{effect[verb.end :]}"
    return effect


def _around_opener(before: str, after: str) -> tuple[str, str, str]:
    """The cause, the effect and the words that may deny them, in "EFFECT 是由 CAUSE 造成"."""
    if comment := search("comment", after):
        after = after[: comment.start()]
    effect, near = "", folded(before)
    while opener := search("opener", before):
        near = folded(before[: opener.start()])
        effect, before = before[: opener.start()], before[opener.end() :]
    return before, after if tidy(after) else "" if has(effect[-4:], "confirming") else effect, near


def _certainty(before: str, near: str, cue: Cue) -> Certainty:
    if pattern("denied").search(near) or pattern("denied_subject").match(near):
        return "dropped" if cue.phrase == "because" and not pattern("passive").search(near) else "denied"
    cues = cues_in(before)
    last = {
        kind: cues[kind][-1].end if kind in cues else 0 for kind in ("guessing", "confirming", "revealing")
    }
    turn = max((mark.end() for mark in re.finditer(r"\bbut\b|;|但", folded(before))), default=0)
    is_foreseen = folded(before).startswith("if ") and "planning" in cues
    if is_foreseen or any(each.start >= turn for each in cues_in(before + cue.phrase).get("unreal", ())):
        return "unreal"
    if max(last["confirming"], last["revealing"]) > last["guessing"]:
        return "confirmed"
    if last["guessing"] > turn:
        return "dropped" if has(before, "at_first") else "guessed"
    return (
        "dropped" if re.search(r"\b(?:initially|at first|originally|wrongly) (?:\w+ )?$", near) else "stated"
    )


def _last_clause(text: str, vocabulary: Vocabulary) -> str:
    text = without_brackets(text)
    parts = [part for part in clauses(text) if has_words(part, vocabulary) or has(part, "pronoun")]
    is_inserted = len(parts) == 2 and text.endswith(", ") and re.match(" (?:an?|the) ", parts[1])
    return parts[0] if is_inserted else parts[-1] if parts else ""  # "the fan, a cheap one, caused…"


def _first_clause(text: str) -> str:
    """A list's commas do not end it."""
    text = without_brackets(text)
    listed = re.match(r"\s*(?:[\w-]+(?: [\w-]+){0,2} ?, ){1,6}[\w-]+(?: [\w-]+){0,3} ?,? (?:and|or) ", text)
    start = listed.end() if listed and not has(listed[0], "joint") else 0
    return text[: start + next((end for _, end in clause_spans(text[start:])), 0)]


def _members(text: str) -> list[str]:
    parts = [part for part in pattern("listing").split(text) if part.strip()]
    if (
        not parts
        or any(len(part.split()) > _LONGEST_MEMBER for part in parts)
        or re.search(" (?:of|to) ", parts[0])
    ):
        return [text]
    return parts[:1] + [part for part in parts[1:] if not has(part, "auxiliary", "pronoun")]


def _name(text: str, vocabulary: Vocabulary) -> str:
    """A phrase fit to label a node, without one incident's readings. Empty if it only points elsewhere."""
    name = shortened(tidy(without_readings(tidy(news(text)), vocabulary)))
    if search("pointing", name) and not has(name, "handling"):
        return ""
    if is_specific(name, vocabulary):
        return name
    is_new = (
        text.isascii()
        and (has(name, "fault") or folded(text).lstrip().startswith(("a ", "an ")))
        and not re.search(r"\bth(?:e|is|at|ese)\b", folded(text))
    )
    return name if is_new else ""
