"""What a write-up with no headings tells by its course: what was found, and what was done in the end."""

import re
from collections.abc import Sequence

from caseloop.text import cues
from caseloop.text.causal import CUE, Link
from caseloop.text.chains import KeyOf, mentions, reach
from caseloop.text.effects import is_unsound
from caseloop.text.labels import is_specific, root_name, stated_fault
from caseloop.text.lexicon import ALL_CLEAR
from caseloop.text.sentences import Sentence
from caseloop.text.spans import clauses, closing_noun
from caseloop.text.statements import Named
from caseloop.text.terms import Vocabulary, alternation, fold

_REVEALING, _FINDING = cues.any_of(cues.REVEALING), cues.any_of(cues.REVEALING, cues.FINDING)
_FIXING, _FUTILE, _CURED = cues.any_of(cues.FIXING), re.compile(cues.FUTILE), re.compile(cues.CURED)
_REPAIRED = re.compile(
    rf"(?:^|^(?:[\w-]+ ){{1,3}}|\b(?:we|i|was|were|been) (?:\w+ )?|^new .{{1,40}})"
    rf"{alternation(cues.REPAIRED)}"
    rf"|(?:^|,|已经?|我们|随后|最后|并)(?:重新)?{alternation(cues.REPAIRING)}"
)
_NOTHING = re.compile(
    r"\W*(?:no|nothing|none|to be|out\b(?! that))\b|.{0,12}(?:没有?|无|未见)(?:异常|问题)|\W*$"
)
_LEAD = re.compile(r"[\s,:]*(?:out )?(?:that |to be |是)?")
_SHOWN = re.compile(r".{0,60}?(?:\b(?:showed|shows|noticed|saw|found)\b(?: that)?|显示|看到|发现)")
_FOUND_SO = re.compile(r" (was|were) found (?:to be )?(?!that|in |on |at |by )")
_ADDING = re.compile(cues.ADDING)
_MOST_LINKS = 50
_MOST_FIXES = 5
_MOST_SENTENCES = 20
_NEARBY = 2  # sentences; farther before a chain, a finding is only a step of the search
_LONGEST_SENTENCE = 2000


def found_root(
    prose: Sequence[Sentence],
    sources: Sequence[Named],
    links: Sequence[Link],
    key: KeyOf,
    vocabulary: Vocabulary,
) -> list[Named]:
    """The fault that the writer found, where the only chain begins or when there is none."""
    confirmed = {link.cause for link in links if link.certainty == "confirmed"}
    if len(sources) > 1 or any(source.label in confirmed for source in sources):
        return []
    told = [each for each in prose if each.section != "title"]
    if sources:
        at = next((index for index, each in enumerate(told) if each.text == sources[0].sentence), 0)
        told = told[max(0, at - _NEARBY) : at + 1]
    for sentence in reversed(told):
        if label := _finding(sentence, is_opening=sentence is prose[0], vocabulary=vocabulary):
            explained = any(
                mentions(key(link.effect), key(label)) and not mentions(key(link.cause), key(label))
                for link in links
                if link.effect and key(label) <= key(link.effect) | key(link.sentence)
            )
            is_blamed = any(not link.effect for link in links)
            return [] if explained or is_blamed else [Named(label, sentence.text)]
    return []


def repaired_root(
    prose: Sequence[Sentence],
    sources: Sequence[Named],
    links: Sequence[Link],
    fixes: Sequence[Sentence],
    key: KeyOf,
    vocabulary: Vocabulary,
) -> list[Named]:
    """What was put right is what was wrong: the fault that the fix names, up to the chain's start."""
    confirmed = {link.cause for link in links if link.certainty == "confirmed" or not link.effect}
    if not fixes or len(sources) > 1 or any(source.label in confirmed for source in sources):
        return []
    repaired = key(" ".join(each.text for each in fixes[:_MOST_FIXES])) - {"high", "low", "not"}
    told = [each for each in prose if each.section != "title"]
    told = (
        [each for each in told[told[0].section != "symptom" :] if each.section != "symptom"] if told else []
    )
    told = [each for each in told if each not in fixes[:_MOST_FIXES]]
    if sources:
        at = next((index for index, each in enumerate(told) if each.text == sources[0].sentence), None)
        if at is None or key(sources[0].label) & repaired:
            return []
        told = told[max(0, at - 1) : at + 1]
    effects = [key(link.effect) for link in links if link.effect]
    found: list[tuple[tuple[bool, bool, int], Named]] = []
    for sentence in reversed(told[-_MOST_SENTENCES:]):
        text = sentence.text[:_LONGEST_SENTENCE]
        if _FUTILE.search(fold(text)):
            continue
        for clause in clauses(text):
            shown = _SHOWN.match(fold(clause))
            label = root_name(clause[shown.end() if shown else 0 :], vocabulary)
            if not label or _is_clear(label, vocabulary) or any(mentions(key(label), e) for e in effects):
                continue
            shared, is_fault = len(key(label) & repaired), is_unsound(label, vocabulary)
            is_telling = is_fault and len(key(label)) > 1 and (not label.isascii() or sentence is told[-1])
            if (shared and (is_fault or shown)) or is_telling:
                found.append(((bool(shared), is_fault, -len(found)), Named(label, sentence.text)))
    return [max(found)[1]] if found else []


def further_roots(roots: Sequence[Named], links: Sequence[Link], vocabulary: Vocabulary) -> list[Named]:
    """A fault that is told "in addition", with an effect that the first does not have."""
    told = {name for root in roots for name in (root.label, *reach(root.label, links))}
    effects = {link.effect for link in links}
    further = {
        link.cause: Named(label, link.sentence)
        for link in links[:_MOST_LINKS]
        if _ADDING.match(fold(link.sentence)) and link.certainty != "guessed"
        if link.cause not in told | effects and link.effect not in told and is_unsound(link.cause, vocabulary)
        if (label := root_name(link.cause, vocabulary))
    }
    return list(further.values())


def sequels(roots: Sequence[Named], prose: Sequence[Sentence], links: Sequence[Link]) -> list[Link]:
    """After naming the one cause, a writer tells what came of it in order, and leaves the joints unsaid."""
    at = next((index for index, each in enumerate(prose) if each.text == roots[0].sentence), None)
    if len(roots) > 1 or at is None:
        return []
    following = {each.text for each in prose[at : at + _NEARBY + 1] if each.paragraph == prose[at].paragraph}
    if roots[0].sentence.isascii() and any(link.cause == roots[0].label for link in links):
        following.discard(roots[0].sentence)  # what else its own sentence tells stands beside it
    effects = {link.effect for link in links}
    told = [roots[0].label, *reach(roots[0].label, [e for e in links if e.sentence == roots[0].sentence])]
    last, joints, joined = told[-1], [], set(told)
    for link in links[:_MOST_LINKS]:
        if link.sentence in following and link.effect and link.certainty != "guessed":
            is_beside = not {*reach(link.cause, links)}.isdisjoint(joined)  # one more cause of the same thing
            if link.cause not in joined | effects and not is_beside:
                joints.append(Link(last, link.cause, link.sentence, "inferred"))
                joined.add(link.cause)
            last = link.effect
            joined.add(last)
    return joints


def read_fixes(prose: Sequence[Sentence]) -> list[Sentence]:
    """A section of fixes, sentences that say they are one, and the repairs with which the story ends."""
    closing = set()
    for sentence in reversed(prose[1:]):
        folded = fold(sentence.text[:_LONGEST_SENTENCE])
        if CUE.search(folded) or _FINDING.search(folded) or sentence.paragraph < prose[-1].paragraph - 1:
            break
        if _REPAIRED.search(folded):
            closing.add(sentence)
        elif closing:
            break
    return [each for each in prose if each.section == "fix" or _is_fix(each, each in closing)]


def _is_fix(sentence: Sentence, closes: bool) -> bool:
    if sentence.section not in ("", "other"):
        return False
    folded = fold(sentence.text)
    return bool(closes or _FIXING.search(folded) or _CURED.search(folded)) and not _FUTILE.search(folded)


def _finding(sentence: Sentence, *, is_opening: bool, vocabulary: Vocabulary) -> str:
    folded = fold(sentence.text[:_LONGEST_SENTENCE])
    marks = list(_FINDING.finditer(folded))
    if not marks or sentence.section == "symptom" or _NOTHING.match(folded, marks[-1].end()):
        return ""
    lead = _LEAD.match(folded, marks[-1].end())
    rest = sentence.text[lead.end() if lead else 0 : _LONGEST_SENTENCE]
    if passive := _FOUND_SO.search(folded):  # "the pin was found bent"
        subject = clauses(sentence.text[: passive.start()])[-1]
        rest = f"{closing_noun(subject)} {passive[1]} {sentence.text[passive.end() : _LONGEST_SENTENCE]}"
    is_sure = bool(_REVEALING.search(folded))
    label = (root_name if is_sure or rest.isascii() else stated_fault)(rest, vocabulary)
    is_fault = is_sure or (is_unsound(label, vocabulary) and not is_opening)
    return label if is_fault and not _is_clear(label, vocabulary) and is_specific(label, vocabulary) else ""


def _is_clear(label: str, vocabulary: Vocabulary) -> bool:
    is_named = any(token.raw in ALL_CLEAR for token in vocabulary.tokens(label))
    return is_named or bool(_NOTHING.match(fold(label)))
