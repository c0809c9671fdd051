"""Which of the expert's causes an answer asserts, and what else it blames.

A cause earns credit only where it is plainly asserted. Words that the judge cannot place count against the
answer, because passing a wrong diagnosis costs more than failing an oddly worded one.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import takewhile

from caseloop.stages.judge.answer import Answer
from caseloop.stages.judge.clauses import (
    PLACES,
    Clause,
    find_mentions,
    phrases,
    read_clauses,
    says_something,
    without_names,
)
from caseloop.stages.judge.expert import Expert
from caseloop.text.names import is_unknown
from caseloop.text.negation import denials
from caseloop.text.quotes import gist
from caseloop.text.sentences import split_sentences
from caseloop.text.terms import NEGATOR, WORD, fold

_LONGEST_ITEM = 6  # terms; a longer line under a claim explains it, and is no item of a list


@dataclass
class Stance:
    """`refused` has, by cause, the words that deny it, doubt it or make it an effect.

    `rivals` are the claims that the expert does not back.
    """

    asserted: set[str] = field(default_factory=set)
    refused: dict[str, str] = field(default_factory=dict)
    rivals: list[str] = field(default_factory=list)


def read_stance(expert: Expert, answer: Answer) -> Stance:
    """Return what the answer makes of the expert's causes."""
    stance = Stance()
    for claim in answer.claims:
        _read_claim(expert, claim, stance)
    for lines in answer.details:
        own = [line for line in lines if not expert.is_quoted(line)]
        items = [line for line in own if _is_item(expert, line)]
        stance.rivals += items if len(items) > 1 else []  # one is a gloss
        for sentence in _own_sentences(expert, own):
            _read_prose(expert, sentence, stance)
            if phrases("pronouns").match(fold(sentence)) and _is_doubting(fold(sentence)):
                stance.refused |= dict.fromkeys(stance.asserted, sentence)
    for sentence in _own_sentences(expert, answer.prose):
        _read_prose(expert, sentence, stance)
    for line in answer.excluded:
        for clause in read_clauses(expert, line.partition(":")[0])[:1]:
            if clause.mention and _is_plain(expert, clause) and line not in expert.observed:
                stance.refused[clause.mention.cause] = f"Ruled out: {line}"
    stance.rivals = list(dict.fromkeys(stance.rivals))
    return stance


def _own_sentences(expert: Expert, lines: Iterable[str]) -> list[str]:
    """Return the sentences that are the agent's own. A "not" in a quotation denies nothing."""
    return [each for line in lines for each in split_sentences(line) if not expert.is_quoted(each)]


def _read_claim(expert: Expert, claim: str, stance: Stance) -> None:
    if "~~" not in claim and (
        named := [cause for cause, names in expert.names.items() if gist(claim) in map(gist, names)]
    ):
        stance.asserted.update(named)
    elif not is_unknown(claim):
        if mentions := find_mentions(expert, claim):
            is_whole = any(len(split_sentences(claim[each.start : each.end])) > 1 for each in mentions)
            for sentence in [claim] if is_whole else split_sentences(claim):
                _read_sentence(expert, sentence, stance)
        elif not expert.backs(claim):
            stance.rivals.append(claim)


def _read_sentence(expert: Expert, sentence: str, stance: Stance) -> None:
    clauses = read_clauses(expert, sentence)
    if len(clauses) > 1 and clauses[0].link == "backward":  # "Because of X, Y" says "X, so Y"
        clauses[:2] = clauses[0]._replace(link="list"), clauses[1]._replace(link="forward")
    role = "claim"
    for index, clause in enumerate(clauses):
        if clause.link != "list":  # a list goes on with what it lists
            role = "claim" if clause.link == "backward" else clause.link
        reason = next((each for each in clauses[index + 1 : index + 2] if each.link == "backward"), None)
        if mention := clause.mention:
            source = reason or (clauses[index - 1] if clause.link == "forward" and index else None)
            is_claimed = expert.is_upstream(source.text) if source else role == "claim"
            if reason and role == "claim" and not expert.backs(reason.text):  # it goes deeper, as a rival
                is_claimed = not reason.mention
            if is_claimed and _is_plain(expert, clause) and not sentence.endswith(("?", "？")):
                stance.asserted.add(mention.cause)
            elif mention.cause not in stance.asserted or role not in ("forward", "evidence"):
                stance.refused.setdefault(mention.cause, sentence)
        elif role == "claim" and not reason and not _is_dismissal(clause) and not expert.backs(clause.text):
            stance.rivals.append(clause.text)


def _read_prose(expert: Expert, sentence: str, stance: Stance) -> None:
    """Note a sentence outside the claims that denies a cause, or that settles on another."""
    mentions = find_mentions(expert, sentence)
    masked = without_names(sentence, mentions)
    dismissals = [each for each in denials(masked) if each.dismissal]
    for mention in mentions:
        is_dismissed = any(each.start < mention.end and mention.start < each.end for each in dismissals)
        if is_dismissed or (mention.twisted and not masked.startswith(("if ", "unless ", "如果", "若"))):
            stance.refused.setdefault(mention.cause, sentence)
    if not mentions and (cue := phrases("second_thoughts").search(masked)):
        other = sentence[cue.end() :].strip(" ,:.。")
        if other and not expert.backs(other) and not _is_pronoun_or_denial(expert, other):
            stance.rivals.append(other)


def _is_plain(expert: Expert, clause: Clause) -> bool:
    """Tell whether the clause's other words only present the cause, or say where it is."""
    if not clause.mention or clause.mention.twisted or any(map(says_something, clause.before)):
        return False
    rest = " ".join(token.raw for token in (*clause.before, *clause.after))
    if _is_doubting(rest) or any(token.kind == NEGATOR for token in clause.after):
        return False
    attached = list(takewhile(lambda token: token.raw not in PLACES, clause.after))
    if attached and attached[0].kind == WORD and not expert.case.root_causes:
        attached = attached[1:]  # "a stuck relay coil" is still the relay, but a label means exactly itself
    return not any(map(says_something, attached))


def _is_doubting(text: str) -> bool:
    return bool(phrases("doubts").search(text)) or any(each.dismissal for each in denials(text))


def _is_dismissal(clause: Clause) -> bool:
    """Tell whether the clause rules out something that it names: "a door leak was ruled out"."""
    covered = (clause.text[each.start : each.end] for each in denials(clause.text) if each.dismissal)
    words = {token.raw for token in clause.after if says_something(token)}
    return not phrases("pronouns").match(fold(clause.text)) and any(
        word in fold(text) for text in covered for word in words
    )


def _is_pronoun_or_denial(expert: Expert, text: str) -> bool:
    words = [token for token in expert.vocabulary.tokens(text) if says_something(token)]
    return not words or words[0].kind == NEGATOR


def _is_item(expert: Expert, line: str) -> bool:
    is_phrase = not line.endswith((".", "。")) and ":" not in line and len(expert.key(line)) <= _LONGEST_ITEM
    return is_phrase and not expert.backs(line) and not find_mentions(expert, line)
