"""The steps from cause to effect that one sentence states."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from caseloop.reader.cues import Cue, cues_in, folded, has, pattern, search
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
from caseloop.text.terms import Vocabulary

# How the writer stands to a step. What is "unreal" did not happen, or was a first guess that was given up.
Mood = Literal["denied", "unreal", "guessed", "stated", "confirmed"]

_KINDS = ("backward", "made", "forward", "making", "consequent", "preventing")
_LONGEST_MEMBER = 5  # words; past that, "and" more likely joins clauses than names


class CausalStep(NamedTuple):
    """An empty `effect` is the incident itself, and an empty `cause` is what the sentence before said.

    `source` is all the text on the cause's side of the cue, and `kind` is the kind of that cue.
    """

    cause: str
    effect: str
    source: str
    mood: Mood = "stated"
    kind: str = "forward"

    @property
    def is_real(self) -> bool:
        return self.mood not in ("denied", "unreal")

    @property
    def is_backward(self) -> bool:
        return self.kind in ("backward", "made")

    @property
    def blames(self) -> bool:
        """Whether it may name a root cause. "Produces" and its like tell of ordinary work as often."""
        return self.is_real and self.kind not in ("made", "making", "preventing")


def read_steps(sentence: str, vocabulary: Vocabulary) -> list[CausalStep]:
    found = list(_connectives(sentence)) if has(sentence, *_KINDS) else []
    steps: list[CausalStep] = []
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
    if not steps and (stated := search("effect_then_cause", sentence)):
        effect, source = (sentence[slice(*stated.span(group))] for group in (1, 2))
        cause = _name(_first_clause(tidy(source)), vocabulary)
        mood = _mood(sentence[: stated.start(2)], "")
        steps += [CausalStep(cause, _name(effect, vocabulary), source, mood, "backward")] if cause else []
    return [step for step in steps if step.cause != step.effect or not step.cause]


def _connectives(sentence: str) -> Iterator[tuple[Cue, str]]:
    """Yield the cues that do join a cause to an effect here, in order, each with its kind."""
    cues, lower = cues_in(sentence), folded(sentence)
    found = [(cue, kind) for kind in _KINDS for cue in cues.get(kind, ())]
    position = 0
    for cue, kind in sorted(found, key=lambda each: (each[0].start, -each[0].end)):
        before, after = lower[max(0, cue.start - 60) : cue.start], lower[cue.end :]
        if cue.start < position or pattern("no_connective", sentence).match(lower, cue.start):
            continue
        if not cue.phrase.isascii():
            verb = next((each for each in cues.get("forward", ()) if each.start > cue.start), None)
            if kind == "backward" and verb and "," not in lower[cue.end : verb.start].strip(", "):
                continue  # "由于 X 导致 Y" is one statement, which its verb carries
        elif kind == "consequent":
            if not re.search(r"(?:^|[,;] ?|\band )$", before) or search("excluded", after):
                continue
        elif kind not in ("backward", "made"):
            if cue.phrase.endswith(" of"):
                if not (role := search("before_cause_of", before)):
                    continue
                cue = cue if " not " in role[0] else cue._replace(start=cue.start - len(role[0]))
            elif cue.phrase.endswith("ed") and (agent := re.match(r"(?: \w+ly| in part)? by\b", after)):
                cue = cue._replace(end=cue.end + agent.end())
                kind = "made" if kind == "making" else "backward"
            elif (
                search("before_noun", before)
                or (cue.phrase.endswith("ed") and search("before_passive", before))
                or not re.match(" (?!to )", after)
            ):
                continue
        position = cue.end
        yield cue, kind


def _steps(
    sentence: str,
    cue: Cue,
    kind: str,
    left: str,
    right: str,
    earlier: CausalStep | None,
    vocabulary: Vocabulary,
) -> list[CausalStep]:
    """Return the steps of one connective. `left` and `right` reach as far as its neighbours."""
    backward, near = kind in ("backward", "made"), folded(left)
    before, after = _last_clause(left, vocabulary), _first_clause(right)
    source = sentence[cue.end :] if backward else left
    relative = search("before_relative", left)
    if not cue.phrase.isascii() and not backward:
        effect, after = "", after[: comment.start()] if (comment := search("comment", after)) else after
        while opener := search("cause_opener", before):  # "EFFECT 是由 CAUSE 造成"
            effect, before = before[: opener.start()], before[opener.end() :]
            near, source = folded(effect), before
        after = after if tidy(after) else "" if has(effect[-4:], "confirming") else effect
    elif backward and not tidy(left) and not has(left, "pronoun") and not earlier and len(clauses(right)) > 1:
        source, _, rest = right.replace("，", ",").partition(",")  # "Because X, Y"
        before, after = _first_clause(rest), source
    elif (relative and not relative[0].startswith(",")) or (
        cue.phrase.endswith(" by") and not has(left[-12:], "auxiliary") and not search("before_passive", left)
    ):  # in "we fixed the noise caused by a panel", the effect is only the noun before the cue
        before = pattern("before_last_noun", before).sub("", before)
        after = pattern("verb", after).split(after)[0]
    is_setting = not backward and search("setting", before.strip()) and not is_amiss(before)
    subject = "" if is_setting else _name(before, vocabulary)
    is_joined = near.endswith(" and ")  # "X caused Y and led to Z"
    if earlier and (not subject or is_joined or (relative and not earlier.is_backward)):
        subject = earlier.cause if is_joined and not earlier.is_backward else earlier.effect
    elif (
        earlier
        and earlier.is_backward
        and tidy(left) == earlier.cause
        and not relative
        and "ing" not in cue.phrase
    ):
        subject = earlier.effect  # "wear caused by grit leads to…"
    mood = _mood(sentence[: cue.start], near)
    if earlier and earlier.mood == "unreal" and not has(left, "joint"):
        mood = "unreal"
    if not cue.phrase.isascii() and kind != "forward" and has(before if backward else after, "guessing"):
        return []  # it is the writer's reason for a guess
    if (
        kind == "preventing" and is_amiss(left) and tidy(after).isascii()
    ):  # a fault hinders, and prevents nothing
        thing, joint, doing = _name(after, vocabulary).partition(" from ")
        return [
            CausalStep(subject, f"{thing} not {doing}" if joint else thing and f"no {thing}", source, mood)
        ]
    if backward:
        names = (_name(member, vocabulary) for member in _members(after))
        return [CausalStep(name, subject, source, mood, kind) for name in names if name]
    names = (_name(member, vocabulary) for member in _members(_as_state(after, cue)))
    return [CausalStep(subject, name, source, mood, kind) for name in dict.fromkeys(names)]


def _as_state(effect: str, cue: Cue) -> str:
    """Return "the tank filling up" for what was caused "the tank to fill up"."""
    for verb in cues_in(effect).get("happening", ()) if cue.phrase.startswith("caus") else ():
        thing = effect[: verb.start].removesuffix(" to ")
        if len(thing) < verb.start and not has(thing.rpartition(" ")[2], "fault"):
            doubled = verb.phrase[-1] * bool(re.fullmatch("[^aeiou]+[aeiou][mnp]", verb.phrase))
            stem = verb.phrase if verb.phrase == "be" else verb.phrase.removesuffix("e")
            return f"{thing} {stem}{doubled}ing{effect[verb.end :]}"
    return effect


def _mood(before: str, near: str) -> Mood:
    """Return the mood that all the text `before` a cue, and the words `near` it, give its step."""
    if search("denied", near):
        return "denied"
    turn = max((mark.end() for mark in re.finditer(r"\bbut\b|;|但", folded(before))), default=0)
    cues = cues_in(before[turn:])
    if "unreal" in cues or ("planning" in cues and folded(before).startswith("if ")):
        return "unreal"
    guess, proof = (cues[kind][-1].end if kind in cues else 0 for kind in ("guessing", "confirming"))
    if guess > proof:
        return "unreal" if has(before, "at_first") else "guessed"
    return "confirmed" if proof else "stated"


def _last_clause(text: str, vocabulary: Vocabulary) -> str:
    text = without_brackets(text)
    parts = [part for part in clauses(text) if has_words(part, vocabulary) or has(part, "pronoun")]
    is_inserted = len(parts) == 2 and text.endswith(", ") and re.match(" (?:an?|the) ", parts[1])
    return parts[0] if is_inserted else parts[-1] if parts else ""  # "the fan, a cheap one, caused…"


def _first_clause(text: str) -> str:
    """Return the text up to its first clause's end. A list's commas do not end it."""
    text = without_brackets(text)
    listed = re.match(r"\s*(?:[\w-]+(?: [\w-]+){0,2} ?, ){1,6}[\w-]+(?: [\w-]+){0,3} ?,? (?:and|or) ", text)
    start = listed.end() if listed and not has(listed[0], "joint") else 0
    return text[: start + next((end for _, end in clause_spans(text[start:])), 0)]


def _members(text: str) -> list[str]:
    parts = [part for part in pattern("listing", text).split(text) if part.strip()]
    is_list = parts and all(len(part.split()) <= _LONGEST_MEMBER for part in parts)
    if not is_list or re.search(" (?:of|to) ", parts[0]):
        return [text]
    return parts[:1] + [part for part in parts[1:] if not has(part, "auxiliary", "pronoun")]


def _name(text: str, vocabulary: Vocabulary) -> str:
    """Return a phrase fit to label a node, without one incident's readings, or nothing if it only points."""
    name = shortened(tidy(without_readings(tidy(news(text)), vocabulary)))
    if search("pointing", name):
        return ""
    is_new = text.isascii() and has(name, "fault") and not re.search(r"\bth(?:e|is|at|ese)\b", folded(text))
    return name if is_new or is_specific(name, vocabulary) else ""
