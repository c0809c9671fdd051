"""Statements that one thing causes, prevents or enables another."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from caseloop.text import cues
from caseloop.text.effects import VERBS, absence_of, acts, effect_of, is_unsound, without_infinitive
from caseloop.text.grammar import AUXILIARIES, is_adverb, is_outcome, tells_of_fault
from caseloop.text.measurements import without_readings
from caseloop.text.names import is_unknown
from caseloop.text.spans import (
    clauses,
    closing_noun,
    first_clause,
    items,
    last_clause,
    opening_noun,
    trim,
)
from caseloop.text.subjects import noun_before, without_helpers, without_next_subject
from caseloop.text.terms import NEGATOR, NUMBER, WORD, Vocabulary, alternation, fold

Kind = Literal["CAUSES", "PREVENTS", "ENABLES"]
Certainty = Literal["denied", "guessed", "inferred", "stated", "confirmed"]

CUE = cues.any_of(cues.FORWARD, cues.BACKWARD, cues.PREVENTING, cues.ENABLING, cues.CONSEQUENT)
_ANY_CUE = re.compile(
    rf"{CUE.pattern}|{alternation(VERBS)}|(?<=,)(?:{'|'.join(cues.ENSUING)})"
    r"(?!用|能|得|[^,]{0,20}(?:可以|确认|判断|看|排除|怀疑|建议|需要))"
)
_CONFIRMING, _GUESSING, _MEANING = map(cues.any_of, (cues.CONFIRMING, cues.GUESSING, cues.MEANING))
_OPENER = re.compile(rf"(?<![原起主根理自])(?:{alternation(cues.OPENERS)})")
_AS_NOUN = re.compile(rf"{alternation(cues.DETERMINERS)} $")
_PASSIVE = re.compile(r"\b(?:is|are|was|were|be|been|being)(?: \w+ly| not| also)? $")
_AGENT = re.compile(r"(?: \w+ly| in part| mostly)? by\b")
_ROLE = re.compile(r"\b(?:is|are|was|were|be|been|as|remains?)\b(?: [\w-]+){0,7} $")
_ANAPHOR = re.compile(rf"\W*(?:and\s+)?(?:{alternation(cues.ANAPHORS)}\s*)+")
_INCIDENT = cues.any_of(cues.INCIDENTS)
_REPORTED = re.compile(rf".*(?:{alternation(cues.CONFIRMING + cues.GUESSING + cues.MEANING)})", re.DOTALL)
_RELATED = re.compile(cues.RELATED)
_HINT = re.compile(rf"\b([a-z]+) {alternation(cues.HINTING)} ")
_CAUSE_OF = re.compile(
    r"\b(?:causes? of|reasons? for) ([^,;:]{1,80}?) (?:is|are|was|were|includes?) (?!not\b)"
)
_TIME = re.compile(r"^\W*(?:at )?(?:[\d-]{10}[ T])?\d\d?:\d\d(?::\d\d)?(?: ?(?:[ap]m|utc|z)\b)?", re.I)
_NAME_TERMS = 8
_OUTCOME_TERMS = 3
_LONGEST_SENTENCE = 2000  # characters; anything longer is pasted output, not a statement


class Link(NamedTuple):
    """An empty `effect` is the incident itself. A `weak` link is too loosely worded to name a root cause."""

    cause: str
    effect: str
    sentence: str
    certainty: Certainty = "stated"
    kind: Kind = "CAUSES"
    weak: bool = False


class _Cue(NamedTuple):
    phrase: str
    start: int
    end: int
    finite: bool = True  # whether it is its clause's verb, unlike that of "the noise caused by the fan"


def read_links(sentence: str, antecedent: str, vocabulary: Vocabulary) -> list[Link]:
    """The links in a sentence. `antecedent` is what "this" would stand for at its start."""
    if len(sentence) > _LONGEST_SENTENCE:
        return []
    folded = fold(sentence)
    found = list(_cues(folded, vocabulary))
    links: list[Link] = []
    subject, start = "", 0
    for index, cue in enumerate(found):
        end = found[index + 1].start if index + 1 < len(found) else len(sentence)
        left, right = sentence[start : cue.start], sentence[cue.end : end]
        if end < len(sentence) and found[index + 1].finite and cue.finite:
            right = without_next_subject(right)
        start = cue.end + len(right) if cue.end + len(right) < end else cue.end
        earlier = links[-1] if links else Link("", antecedent, "")
        cause, effect, near = _ends(cue, left, right, earlier, vocabulary)
        if index and _interrupts(found[index - 1], cue, left):
            cause, effect = (cause, subject) if cue.phrase in cues.BACKWARD else (subject, effect)
        if index and found[index - 1].phrase in VERBS and cause == earlier.cause:
            cause = earlier.effect  # "it drained the tank and caused…" goes on from the tank
        subject = effect
        certainty = _certainty(near, folded[: cue.start], vocabulary)
        kind: Kind = (
            "PREVENTS"
            if cue.phrase in cues.PREVENTING
            else "ENABLES"
            if cue.phrase in cues.ENABLING
            else "CAUSES"
        )
        backward = cue.phrase in cues.BACKWARD
        causes, effects = _names(cause, vocabulary, backward), _names(effect, vocabulary, not backward)
        if earlier.kind == "PREVENTS" and kind == "CAUSES" and causes == [earlier.effect]:
            causes = [absence_of(earlier.effect)]
            links.append(earlier._replace(effect=causes[0], kind="CAUSES"))
        weak = folded.startswith(cues.MAKING, cue.start) and not tells_of_fault(sentence, vocabulary)
        links += [
            Link(a, b, sentence, certainty, kind, weak) for a in causes for b in effects or [""] if a != b
        ]
    if links and _is_hindrance(links[-1], vocabulary):
        links.append(links[-1]._replace(effect=absence_of(links[-1].effect), kind="CAUSES"))
    links += _causes_of(sentence, folded, vocabulary)
    links = [link for link in dict.fromkeys(links) if not _GUESSING.search(fold(link.effect))]
    hinted = _hinted(sentence, folded, vocabulary)
    return [*hinted, *links, *_confirmed_relations(sentence, folded, vocabulary)]


def name_of(text: str, vocabulary: Vocabulary, *, from_start: bool = True) -> str:
    """A phrase fit to label a node: short, and without one incident's readings."""
    text = without_readings(_TIME.sub("", text), vocabulary)
    name = (
        trim(text, vocabulary, head=_NAME_TERMS) if from_start else trim(text, vocabulary, tail=_NAME_TERMS)
    )
    return name if vocabulary.terms(_INCIDENT.sub("", fold(name))) or _is_specific(text) else ""


def _is_hindrance(link: Link, vocabulary: Vocabulary) -> bool:
    """Whether a fault kept something from happening, as against a safeguard."""
    return link.kind == "PREVENTS" and bool(link.effect) and is_unsound(link.cause, vocabulary)


def _is_specific(text: str) -> bool:
    """Whether "failure" or the like is news here, not a reference to the incident."""
    return text.isascii() and bool(text.strip()) and not re.search(r"\b(?:th(?:e|is|at|ese))\b", text.lower())


def _cues(folded: str, vocabulary: Vocabulary) -> Iterator[_Cue]:
    for match in _ANY_CUE.finditer(folded):
        phrase, before, after = " ".join(match[0].split()), folded[: match.start()], folded[match.end() :]
        if phrase in VERBS:
            if acts(phrase, before[-200:], after[:200], vocabulary):
                yield _Cue(phrase, *match.span())
        elif re.search(r"\b(?:like|as if|as though) (?:it|they) $", before[-20:]):
            continue
        elif phrase in cues.CONSEQUENT:
            if re.search(r"(?:^|[,;] ?|\band )$", before) and not re.match(
                r" (?:we|i|far|that|on|many|much|long|few)\b", after
            ):
                yield _Cue(phrase, *match.span())
        elif not phrase.isascii():
            # "由于 X 导致 Y" is one statement, which its verb carries.
            verb = CUE.search(after) if phrase in cues.BACKWARD else None
            if not verb or verb[0] not in cues.FORWARD or after[: verb.start()].strip(", ").count(","):
                yield _Cue(phrase, *match.span())
        elif phrase.endswith((" of", " for")) and phrase not in (
            "because of",
            "as a result of",
            "on account of",
            "as a consequence of",
        ):
            if role := _ROLE.search(before[-80:]):  # "X is a common cause of Y"
                yield _Cue(
                    phrase,
                    match.start() - len(role[0]) if " not " not in role[0] else match.start(),
                    match.end(),
                )
        elif phrase.endswith("ed") and (agent := _AGENT.match(after)):
            yield _Cue("caused by", match.start(), match.end() + agent.end(), _is_finite("caused", before))
        elif " " in phrase or not (_AS_NOUN.search(before[-20:]) or _is_passive(phrase, before)):
            yield _Cue(phrase, *match.span(), _is_finite(phrase, before, active=True))


def _is_finite(phrase: str, before: str, *, active: bool = False) -> bool:
    verb = phrase.split()[0]
    needs_be = (
        verb.endswith("ing") or phrase.endswith((" by", "due to", "ted from", "ved from")) or not active
    )
    words = [word for word in before[-40:].split() if not is_adverb(word)]
    follows_be = bool(words) and (words[-1] in AUXILIARIES or words[-1] in ("be", "been"))
    return follows_be or not needs_be or phrase == "resulted from"


def _is_passive(phrase: str, before: str) -> bool:
    return phrase.endswith("ed") and bool(_PASSIVE.search(before[-30:]))


def _interrupts(previous: _Cue, cue: _Cue, between: str) -> bool:
    """Whether the earlier cue only describes this one's subject: "wear caused by grit leads to…"."""
    stem = without_helpers(between)
    whole = len(clauses(stem)) == 1 and opening_noun(stem) == stem and not stem.endswith(" and")
    return previous.phrase in cues.BACKWARD and not previous.finite and cue.finite and whole


def _ends(cue: _Cue, left: str, right: str, earlier: Link, vocabulary: Vocabulary) -> tuple[str, str, str]:
    """The cause, the effect, and the words next to the cue that could deny it."""
    phrase, near = cue.phrase, clauses(left)[-1]
    after = (
        first_clause(right, vocabulary) if phrase.isascii() or phrase in cues.BACKWARD else clauses(right)[0]
    )
    if phrase in VERBS:
        subject = _subject(left.rpartition(", and ")[2], earlier.effect, vocabulary)
        return subject.rpartition(" and ")[2], effect_of(phrase, after), near
    if phrase.startswith(("caus", "forc")) and phrase not in cues.BACKWARD:
        after = without_infinitive(after)
    if phrase.isascii() and phrase not in cues.CONSEQUENT + cues.BEFORE_CLAUSE:
        describes = phrase in cues.BACKWARD and not phrase.endswith("due to")
        left, embedded = noun_before(left, vocabulary, finite=cue.finite, describes=describes)
        after = opening_noun(after) if embedded else after
        after = re.sub(r"(?<=\w),? (and|or) by ", r" \1 ", after)
    if phrase in cues.BACKWARD:
        if not vocabulary.terms(left) and not _ANAPHOR.match(fold(left)) and len(clauses(right)) > 1:
            return after, first_clause(right.partition(after)[2], vocabulary), near  # "Because X, Y"
        return after, _subject(left, earlier.effect, vocabulary), near
    if phrase in cues.CONSEQUENT:
        return _subject(left, earlier.effect, vocabulary), after, ""
    if not phrase.isascii():
        clause = last_clause(left, vocabulary)
        if openers := list(_OPENER.finditer(fold(clause))):
            before, cause = clause[: openers[-1].start()], clause[openers[-1].end() :]
            stated = vocabulary.terms(after)
            return (
                cause.rstrip("所而"),
                after if stated else _unreported(before).rstrip("不并並"),
                before + "是",
            )
    if earlier.cause and re.search(r"\band(?: \w+ly| also| then)? $", left):  # "X caused Y and led to Z"
        return earlier.cause, after, near
    return _subject(left, earlier.effect, vocabulary), after, near


def _subject(left: str, antecedent: str, vocabulary: Vocabulary) -> str:
    return _unreported(last_clause(left, vocabulary)) or antecedent


def _unreported(clause: str) -> str:
    """A clause without its opening "we confirmed" or "which means"."""
    reported = _REPORTED.match(fold(clause))
    return clause[reported.end() :] if reported and clause[reported.end() :].strip() else clause


def _names(text: str, vocabulary: Vocabulary, after_cue: bool) -> list[str]:
    return list(
        filter(
            None, (name_of(item, vocabulary, from_start=after_cue) for item in items(text, opens=after_cue))
        )
    )


def _certainty(near: str, before: str, vocabulary: Vocabulary) -> Certainty:
    tokens = [token for token in vocabulary.tokens(near) if token.kind in (WORD, NUMBER, NEGATOR)]
    if tokens and tokens[-1].kind == NEGATOR:
        return "denied"
    last = {
        certainty: max((match.end() for match in pattern.finditer(before)), default=0)
        for certainty, pattern in (("confirmed", _CONFIRMING), ("guessed", _GUESSING))
    }
    return (
        "stated"
        if not any(last.values())
        else "confirmed"
        if last["confirmed"] > last["guessed"]
        else "guessed"
    )


def _causes_of(sentence: str, folded: str, vocabulary: Vocabulary) -> Iterator[Link]:
    """Links worded as in "the cause of the noise was a loose panel"."""
    match = _CAUSE_OF.search(folded)
    if match and not _ROLE.search(folded[: match.start()][-80:]):
        effect = name_of(sentence[slice(*match.span(1))], vocabulary)
        certainty = _certainty("", folded[: match.start()], vocabulary)
        after = first_clause(sentence[match.end() :], vocabulary)
        if effect and not is_unknown(after):
            yield from (Link(cause, effect, sentence, certainty) for cause in _names(after, vocabulary, True))


def _hinted(sentence: str, folded: str, vocabulary: Vocabulary) -> Iterator[Link]:
    for match in _HINT.finditer(folded):
        if not is_outcome(match[1]) or CUE.match(folded, match.start()):
            continue
        verb = CUE.search(folded, match.end())
        after = sentence[match.end() : verb.start() if verb else None]
        origin = opening_noun(first_clause(after, vocabulary)) if not after[:1].isdigit() else ""
        *others, last = items(closing_noun(CUE.split(clauses(sentence[: match.end(1)])[-1])[-1])) or [""]
        outcomes = [each for each in others if is_outcome(each.split()[-1].lower())]
        for effect in (trim(each, vocabulary, tail=_OUTCOME_TERMS) for each in (*outcomes, last)):
            for cause in _names(origin, vocabulary, True):
                if effect not in ("", cause):
                    yield Link(cause, effect, sentence, "inferred", weak=True)


def _confirmed_relations(sentence: str, folded: str, vocabulary: Vocabulary) -> Iterator[Link]:
    for match in _RELATED.finditer(folded) if "关" in folded else ():
        if _CONFIRMING.search(match[1]) and (cause := name_of(sentence[slice(*match.span(2))], vocabulary)):
            effect = name_of(_unreported(sentence[slice(*match.span(1))]), vocabulary)
            yield Link(cause, effect, sentence, "confirmed")
