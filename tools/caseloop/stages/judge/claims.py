"""What a claim puts forward. A cause counts only where it is plainly asserted: unknown wording loses it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from caseloop.reader.agent_report import Claim
from caseloop.stages.judge import wording
from caseloop.stages.judge.clauses import Clause, is_telling, read_clauses
from caseloop.stages.judge.denials import (
    blamed_for,
    is_doubted,
    passes_verdict,
    predicate,
    swaps,
    unplaced,
    withdraws,
)
from caseloop.stages.judge.expert import Expected, Expert
from caseloop.stages.judge.naming import is_backed, is_excluded
from caseloop.stages.judge.wording import WORDS
from caseloop.text.sentences import split_sentences
from caseloop.text.terms import NEGATOR, STOP, Token, fault_terms

_MODIFIERS = 2  # unknown words that may stand between "the" and a name
_OBJECT_OPENERS = WORDS["determiners"] | WORDS["prepositions"] - WORDS["places"]


@dataclass
class Stance:
    """`unclear` causes are named but not asserted. A stray is the odd member of a compound like "A/B/C"."""

    asserted: list[Expected] = field(default_factory=list)
    denied: list[Expected] = field(default_factory=list)
    unclear: list[Expected] = field(default_factory=list)
    rivals: list[str] = field(default_factory=list)
    strays: list[str] = field(default_factory=list)


def read_stance(expert: Expert, claims: Sequence[Claim]) -> Stance:
    stance = Stance()
    for claim in claims:
        details = [line for line in claim.detail.split("\n") if line]
        if cause := expert.cause_called(claim):
            stance.asserted.append(cause)
            if expert.case.root_causes and details and _is_description(expert, details[0]):
                details = details[1:]
        else:
            _read_claim(expert, claim.text, stance)
        for line in details:
            for sentence in () if cause and expert.has_said(line) else split_sentences(line):
                _read_sentence(expert, sentence, stance, opens=False)
    return stance


def _read_claim(expert: Expert, text: str, stance: Stance) -> None:
    """A claim that names none of the expert's causes is a rival as a whole."""
    named, rivals = len(stance.asserted), len(stance.rivals)
    for index, sentence in enumerate(split_sentences(text) or [text]):
        _read_sentence(expert, sentence, stance, opens=not index)
    if len(stance.asserted) == named and len(stance.rivals) > rivals:
        stance.rivals[rivals:] = [text]


def _is_description(expert: Expert, line: str) -> bool:
    """Whether it says what a label means, which may be in the words of another case."""
    clauses = read_clauses(expert, line)
    if line.endswith((".", "。")) or not any(each.words or each.mention for each in clauses):
        return False
    if not any(each.mention for each in clauses):
        return not clauses[0].link and not (
            len(clauses[0].words) <= _MODIFIERS and withdraws(expert, clauses[0])
        )
    listed = [
        each for each in clauses if each.cue.startswith(",") and each.link == "list" and not each.mention
    ]
    return len(listed) < 2 and not any(each.link == "choice" and "," in each.cue for each in clauses)


def _read_sentence(expert: Expert, sentence: str, stance: Stance, *, opens: bool) -> None:
    clauses = read_clauses(expert, sentence)
    names = any(each.mention for each in clauses)
    is_known = bool(stance.asserted)
    is_grounded = any(expert.knows(each.words) for each in clauses)
    is_listing = opens or names  # until a clause turns to explaining
    rivals: list[Clause] = []
    for index, clause in enumerate(clauses):
        following = clauses[index + 1] if clauses[index + 1 :] else None
        if clause.link in ("forward", "reason", "detail", "contrast") and index:
            is_listing = False
        elif clause.link in ("stop", "turn"):
            is_listing = True
        if clause.mention:
            cause = clause.mention.cause
            if is_doubted(clause) or (cause not in stance.asserted and _is_effect(expert, clauses, index)):
                stance.denied.append(cause)
            elif (
                _is_plain(expert, clause)
                and not (clause.link == "turn" and not any(each.words for each in clauses[:index]))
                and not sentence.endswith(("?", "？"))
            ):
                stance.asserted.append(cause)
                is_listing = is_listing or clause.link == "backward"
            elif cause not in stance.asserted:
                stance.unclear.append(cause)
            elif passes_verdict(expert, clause.after) or swaps(expert, clauses, index):
                stance.denied.append(cause)
        elif stance.asserted and _retracts(expert, clause, is_grounded=is_grounded):
            stance.denied.append(stance.asserted[-1])
        elif (
            not stance.asserted
            and names
            and clause.has("doubts")
            and not clause.words[2:]
            and not is_excluded(expert, clause.text)
        ):
            stance.unclear += [each.mention.cause for each in clauses if each.mention]
        elif following and following.link in ("backward", "reason") and following.mention:
            # The effect, told before its cause.
            stance.denied += [following.mention.cause] * (clause.after[0].raw == "not")
        elif _is_rival(
            expert, clause, is_listed=is_listing, is_opening=not index and (opens or not is_known)
        ):
            rivals.append(clause)
    is_compound = sum(each.cue == "/" for each in clauses) > 1 and " /" not in sentence
    if (
        is_compound
        and names
        and [each.link for each in rivals] in ([""], ["list"], ["backward"])
        and not is_excluded(expert, rivals[0].text)
    ):
        stance.strays.append(rivals[0].text)
    else:
        stance.rivals += [each.text for each in rivals]


def _is_plain(expert: Expert, clause: Clause) -> bool:
    """Whether every other word of the clause frames the cause, places it, or tells what it did."""
    if clause.has("conditions") or any(each.kind == NEGATOR for each in clause.before + clause.after):
        return False
    return _opens_plainly(expert, clause.before) and _ends_plainly(expert, clause.after)


def _opens_plainly(expert: Expert, tokens: Sequence[Token]) -> bool:
    """As in "a badly worn X", "the cause of the smoke is X" and "we traced the smoke to X"."""
    telling = [index for index, each in enumerate(tokens) if is_telling(each) and not each.raw.endswith("ly")]
    if not telling or tokens[-1].raw == "的":
        return True
    lead, words, rest = tokens[: telling[0]], tokens[telling[0] : telling[-1] + 1], tokens[telling[-1] + 1 :]
    if not rest:
        is_marked = any(each.raw in WORDS["determiners"] for each in lead[-2:])
        return len(words) <= _MODIFIERS and (is_marked or all(expert.knows([each]) for each in words))
    is_explained = any(each.raw in WORDS["explained"] for each in rest[-2:])
    if is_explained or any(each.raw in WORDS["copulas"] for each in lead):
        return False
    is_framed = any(map(wording.is_framing, [*lead, *rest[:-1]])) or rest[-1].raw in WORDS["agents"]
    is_equated = any(each.raw in WORDS["copulas"] | WORDS["agents"] for each in rest)
    is_traced = len(words) <= _MODIFIERS and any(map(wording.is_framing, lead)) and rest[0].raw == "to"
    return is_traced or (is_framed and is_equated and (not unplaced(tokens) or expert.knows(words)))


def _ends_plainly(expert: Expert, tokens: Sequence[Token]) -> bool:
    """As in "X on the roof", "X contacts", "X is to blame for the smoke" and "X kept the heater on"."""
    tokens = [each for each in tokens if not each.raw.endswith("ly")]
    first = next((index for index, each in enumerate(tokens) if is_telling(each)), None)
    is_verb = not any(each.raw in _OBJECT_OPENERS | WORDS["places"] for each in tokens[:first])
    if first is None or (is_verb and _acts(expert, tokens[first:])):
        return not predicate(tokens)
    if said := predicate(tokens):
        return len(said) <= _MODIFIERS and expert.knows(said) and wording.is_framing(tokens[-1])
    if not first:
        is_whole = not any(is_telling(each) or each.raw in _OBJECT_OPENERS for each in tokens[1:2])
        return is_whole and _ends_plainly(expert, tokens[1:])
    is_framed = any(wording.is_framing(each) and each.kind != STOP for each in tokens[:first])
    is_placed = tokens[0].raw in WORDS["places"] and not any(map(_is_fault, tokens[first + 1 :]))
    return is_placed or (is_framed and (expert.knows(tokens[first:]) or not unplaced(tokens)))


def _acts(expert: Expert, tokens: Sequence[Token]) -> bool:
    """Whether they go like "kept the heater on"."""
    verb = wording.is_act(tokens[0]) or expert.knows(tokens[:1])
    has_object = any(map(is_telling, tokens[1:])) and tokens[1].raw not in WORDS["prepositions"]
    return verb and has_object and sum(map(_is_fault, tokens[1:])) <= 1


def _is_fault(token: Token) -> bool:
    return token.term in fault_terms()


def _is_effect(expert: Expert, clauses: Sequence[Clause], index: int) -> bool:
    """Whether the blame goes past the cause. "X due to Y" may go deeper than the expert did."""
    blamed, clause = blamed_for(clauses, index), clauses[index]
    if not blamed or blamed.mention or expert.is_upstream(blamed.text):
        return swaps(expert, clauses, index)
    if clause.link == "forward":
        return any(each.words for each in clauses[:index])
    if blamed.link != "backward":
        return swaps(expert, clauses, index)
    is_aside = wording.pattern("deepening").fullmatch(blamed.cue.strip(", (")) and not any(
        each.raw in WORDS["copulas"] for each in clause.after
    )
    return swaps(expert, clauses, index) or not is_aside


def _retracts(expert: Expert, clause: Clause, *, is_grounded: bool) -> bool:
    """Beside the claim itself, a "but" or a remark that cannot be placed is enough.

    `is_grounded`: some of the sentence is in the words of the case.
    """
    if withdraws(expert, clause):
        return True
    if is_excluded(expert, clause.text) or clause.link in ("contrast", "forward", "backward"):
        return False
    if clause.link == "turn" or clause.has("conditions") or (clause.has("doubts") and not clause.dismisses):
        return True
    own = frozenset().union(*(cause.terms for cause in expert.causes))
    if not clause.words or expert.knows(each for each in clause.words if each.term not in own):
        return False
    pronoun, raws = wording.pattern("pronouns"), [each.raw for each in clause.after]
    if pronoun.fullmatch(raws[-1]) or not WORDS["speakers"].isdisjoint(raws):
        return True
    if any(each.kind == NEGATOR for each in clause.after):
        is_contrast = clause.after[0].kind == NEGATOR and not WORDS["determiners"].isdisjoint(raws[1:2])
        return not (is_contrast or is_grounded) and WORDS["narrating"].isdisjoint(clause.cue.split())
    if pronoun.search(clause.cue) or pronoun.match(raws[0]):
        return bool(unplaced(clause.after)) and not _acts(
            expert, clause.after[clause.after.index(clause.words[0]) :]
        )
    if raws[0] in WORDS["copulas"]:
        return bool(predicate(clause.after))
    if raws[0] in WORDS["prepositions"]:
        return len(clause.words) > _MODIFIERS
    is_told = (  # "the heater stayed on after midnight"
        raws[0] in WORDS["determiners"]
        and is_telling(clause.after[1])
        and not (predicate(clause.after) or WORDS["prepositions"].isdisjoint(raws))
    )
    return clause.link in ("", "stop") and not (is_grounded or is_told)


def _is_rival(expert: Expert, clause: Clause, *, is_listed: bool, is_opening: bool) -> bool:
    """Whether the clause puts forward something that the expert does not back."""
    if not clause.words or clause.link == "contrast":
        return False
    if clause.link == "choice" and (is_listed or clause.cue != "or"):
        return True
    first = clause.after[0]
    if first.kind == NEGATOR or clause.dismisses:
        return False
    words = clause.text if "_" in clause.text else " ".join(each.raw + each.unit for each in clause.words)
    if is_backed(expert, words) or is_backed(expert, clause.text):
        return False
    if clause.has("hedges") or clause.has("corrections") or (is_listed and is_excluded(expert, clause.text)):
        return not clause.has("doubts")
    is_fault = any(_is_fault(each) and not expert.knows([each]) for each in clause.words)
    if _goes_on(clause) or clause.link in ("forward", "backward", "reason"):
        return False
    is_told = clause.after[-1].raw.endswith("ed") or any(each.kind == NEGATOR for each in clause.after)
    is_incident = clause.words[0].term in expert.downstream.union(*(each.terms for each in expert.causes))
    if is_told and is_incident and not is_fault and "_" not in clause.text:  # "the airflow dropped"
        return False
    is_bare = not any(each.kind == STOP or each.raw[0].isdigit() for each in clause.after[1:])
    if clause.link:
        return is_listed or (clause.cue == "," and is_fault and is_bare)
    return is_listed or is_opening or is_bare or is_fault


def _goes_on(clause: Clause) -> bool:
    """Whether it has no subject of its own, and so adds to the clause before."""
    first, *rest = clause.after
    if not unplaced(clause.after) or wording.pattern("pronouns").match(first.raw):
        return True
    if first.kind == STOP and first.raw not in WORDS["determiners"]:
        return bool(clause.link) and not any(each.raw in WORDS["determiners"] for each in rest[:2])
    return (
        is_telling(first)
        and bool(rest)
        and rest[0].raw in WORDS["determiners"] | WORDS["prepositions"]
        and first.raw.endswith(("ing", "ed", "t", "d"))
    )
