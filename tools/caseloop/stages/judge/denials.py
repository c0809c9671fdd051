"""Whether a report takes back a cause: it denies it, doubts it, or makes it an effect."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from caseloop.reader.agent_report import Report
from caseloop.stages.judge import wording
from caseloop.stages.judge.clauses import Clause, is_telling, read_clauses
from caseloop.stages.judge.expert import Expected, Expert
from caseloop.stages.judge.naming import find_mentions, is_excluded
from caseloop.stages.judge.wording import WORDS
from caseloop.text import lexicon
from caseloop.text.sentences import split_sentences
from caseloop.text.terms import NEGATOR, WORD, Token, fold


def denied_elsewhere(expert: Expert, report: Report) -> Iterator[Expected]:
    """The causes that are taken back outside the Root Cause section. What is quoted denies nothing."""
    for line in report.lines("excluded"):
        for mention in [] if expert.has_said(line) else find_mentions(expert, line)[:1]:
            if not expert.vocabulary.terms(line[: mention.start]):
                yield mention.cause
    for line in report.lines("conclusion", "chain", "body"):
        topic: list[Expected] = []
        for sentence in () if expert.has_said(line) else split_sentences(line):
            if wording.pattern("answers").search(fold(sentence)):
                topic = expert.causes
            if topic or find_mentions(expert, sentence):
                clauses = read_clauses(expert, sentence)
                yield from _taken_back(expert, clauses, topic)
                topic = [each.mention.cause for each in clauses[-1:] if each.mention]


def _taken_back(expert: Expert, clauses: Sequence[Clause], topic: list[Expected]) -> Iterator[Expected]:
    if any(each.has("conditions") for each in clauses):
        return
    seen = set()
    # In another language than the case's, any word may be about the incident.
    is_grounded = any(expert.knows(each.words) or not expert.speaks(each.words) for each in clauses)
    for index, clause in enumerate(clauses):
        if clause.mention:
            topic = [cause := clause.mention.cause]
            is_swapped = cause not in seen and swaps(expert, clauses, index)
            seen.add(cause)
            is_subject = not clause.before[1:] and any(map(_is_copula, clause.after[:1]))
            is_remark = (not is_grounded and _is_remark(clause)) or (
                is_subject and _is_belittled(expert, clause.after)
            )
            if is_swapped or is_remark or is_doubted(clause):
                yield cause
        elif clause.link != "forward" and withdraws(expert, clause):
            yield from topic
        elif clause.words:
            topic = []


def _is_remark(clause: Clause) -> bool:
    """Whether it says more of the cause than what it did, or one thing that it failed to do."""
    is_negated = any(map(_is_negator, clause.after))
    has_object = any(each.raw in WORDS["determiners"] for each in clause.after[1:4]) and not is_negated
    if clause.leads or clause.link == "forward" or (has_object and not any(map(is_telling, clause.before))):
        return False
    return len(unplaced(clause.before) + unplaced(clause.after)) > is_negated


def is_doubted(clause: Clause) -> bool:
    """Whether a clause that names a cause speaks against it."""
    is_twisted = bool(clause.mention and clause.mention.twisted)
    is_contrasted = clause.link == "contrast" and not any(map(_is_copula, clause.before))
    return is_twisted or is_contrasted or clause.denied or clause.has("doubts") or _denies_blame(clause.after)


def withdraws(expert: Expert, clause: Clause) -> bool:
    """Whether a clause with no name in it speaks against the cause that was last named."""
    if is_excluded(expert, clause.text) or clause.link == "contrast":
        return False
    if clause.link == "forward" and expert.knows(clause.words):
        return False
    subject = list(takewhile(lambda each: not _is_negator(each) and not _is_copula(each), clause.after))
    others = [
        each for each in subject if is_telling(each) and not wording.pattern("pronouns").match(each.raw)
    ]
    is_against = clause.dismisses or _denies_blame(clause.after)
    if clause.has("answers") or (clause.has("pronouns") and not others):
        return is_against or clause.has("doubts") or _is_belittled(expert, clause.after)
    if others and any(all(each.term in cause.terms for each in others) for cause in expert.causes):
        return is_against or clause.has("doubts") or passes_verdict(expert, clause.after)
    if clause.has("pronouns") or not others:
        return is_against or clause.has("doubts")
    return clause.has("doubts") and len(subject) == len(clause.after) and not expert.knows(clause.words)


def _is_belittled(expert: Expert, tokens: Sequence[Token]) -> bool:
    """Whether they go "is …" or "does not …" in words that are not about the incident."""
    if not expert.speaks(tokens):
        return False
    negator = next((index for index, token in enumerate(tokens) if _is_negator(token)), len(tokens))
    negated = [each for each in tokens[negator:] if each.kind == WORD]
    return passes_verdict(expert, tokens) or (len(negated) > 1 and not expert.knows(negated))


def passes_verdict(expert: Expert, tokens: Sequence[Token]) -> bool:
    """Whether they go "is …" in words that neither vouch for a cause nor tell of the incident."""
    words = predicate(tokens)
    return bool(words) and not expert.knows(words)


def predicate(tokens: Sequence[Token]) -> list[Token]:
    """What they say that something is. "Is leaking" and "was not renewed" tell of an act instead."""
    copula = next((index for index, token in enumerate(tokens) if _is_copula(token)), len(tokens))
    words = unplaced(tokens[copula + 1 :])
    is_negated = any(map(_is_negator, tokens[copula + 1 : copula + 2]))
    return [] if words and words[0].raw.endswith(("ed", "ing") if is_negated else "ing") else words


def unplaced(tokens: Sequence[Token]) -> list[Token]:
    """The telling words, apart from those in a phrase such as "on the second floor"."""
    words, is_placed = [], False
    for index, token in enumerate(tokens):
        if token.raw in WORDS["prepositions"]:
            is_placed = True
        elif _is_copula(token) or (index and token.raw in WORDS["speakers"]):
            is_placed = False
        elif is_telling(token) and not is_placed:
            words.append(token)
    return words


def swaps(expert: Expert, clauses: Sequence[Clause], index: int) -> bool:
    """Whether the cause in that clause is put down to something that it led to, or that was ruled out."""
    clause, blamed = clauses[index], blamed_for(clauses, index)
    if clause.leads and any(each.raw[0] in WORDS["agents"] for each in clause.after[:1]):
        return any(map(is_telling, clause.after)) and not expert.is_upstream(clause.masked)
    if clause.mention and clause.mention.is_object:
        return any(
            each.term in expert.downstream
            for each in [*filter(is_telling, clause.before)][-1:] or clauses[0].words * bool(index)
        )
    if not blamed or blamed.mention or expert.is_upstream(blamed.text):
        return False
    return is_excluded(expert, blamed.text) or any(each.term in expert.downstream for each in blamed.words)


def blamed_for(clauses: Sequence[Clause], index: int) -> Clause | None:
    """The clause that is given as the cause of that one."""
    clause = clauses[index]
    # "Y, so the cause is X" and "it is X, because Y" give evidence. "Y, so X" and "X because Y" give a cause.
    is_framed = any(map(wording.is_framing, clause.before + clause.after))
    if clause.link == "forward" and index:
        return None if is_framed and any(map(_is_copula, clause.before)) else clauses[index - 1]
    if (
        index == 1
        and not is_framed
        and (
            clauses[0].link in ("backward", "reason")
            or any(each.raw in WORDS["sequels"] for each in clauses[0].after[:1])
        )
    ):
        return clauses[0]
    later = [each for each in clauses[index + 1 :] if each.words or each.mention or each.link == "backward"]
    if not later:
        return None
    is_cause = later[0].cue == "because" and not is_framed
    return later[0] if later[0].link == "backward" or is_cause else None


def _denies_blame(tokens: Sequence[Token]) -> bool:
    """Whether a negator has only words of blame and proof after it: "does not fit", "not to blame"."""
    negators = [index for index, token in enumerate(tokens) if _is_negator(token)]
    for index in negators:
        following = [each for each in tokens[index + 1 :] if is_telling(each) or wording.is_framing(each)]
        if not following or wording.is_framing(following[0]):
            return True
    return False


def _is_negator(token: Token) -> bool:
    """Chinese may join its negator to the next word."""
    return token.kind == NEGATOR or (token.kind == WORD and not lexicon.NEGATORS.isdisjoint(token.raw[:2]))


def _is_copula(token: Token) -> bool:
    return token.raw.removesuffix("n't") in WORDS["copulas"] or token.raw in ("it's", "that's")
