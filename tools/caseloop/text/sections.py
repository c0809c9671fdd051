"""Finding the root cause in a section that explains it, but does not call it so."""

import re
from collections.abc import Sequence

from caseloop.text import cues
from caseloop.text.causal import CUE, Link
from caseloop.text.effects import VERBS
from caseloop.text.grammar import tells_of_fault
from caseloop.text.labels import is_instruction, is_specific, root_name, stated_fault
from caseloop.text.names import is_unknown
from caseloop.text.sentences import Section, Sentence
from caseloop.text.statements import Named
from caseloop.text.terms import Vocabulary, fold

_BLAME, _PROMISE = re.compile(cues.BLAME), re.compile(cues.PROMISES)
_WHY = re.compile(r"\W*(?:why\b|为什么|为何)")
_ANSWER = re.compile(r"\W*(?:(?:why|为什么) ?#?\d\W+|(?:why\b|为什么|为何)[^?]*\?|(?:answer|a|答):)?\W*")
_LISTS_CAUSES = re.compile(r"cause|reason|factor|due to|because|原因|因素")
_VERDICT = re.compile(r"(?:this|that) (?:is|was) not\b|这是不")  # on the sentence before
_MOST_SENTENCES = 60
_LONGEST_SENTENCE = 2000


def section_roots(
    prose: Sequence[Sentence], name: Section, links: Sequence[Link], vocabulary: Vocabulary
) -> list[Named]:
    """The last answer to "why?", a list of causes, what is blamed, or the first thing that is wrong."""
    section = [each for each in prose if each.section == name and len(each.text) <= _LONGEST_SENTENCE]
    section = section[:_MOST_SENTENCES]
    if not section or is_unknown(section[0].text):
        return []
    stated = _by_sentence(links)

    def named(sentences: Sequence[Sentence]) -> list[Named]:
        found = (Named(_label(s.text, stated.get(s.text, []), vocabulary), s.text) for s in sentences)
        return [root for root in found if is_specific(root.label, vocabulary)]

    telling = [each for each in section if not is_instruction(each.text)]
    whole = [each for each in telling if not each.text.endswith((":", "：", "?", "？"))]
    blaming = [each for each in whole if _BLAME.search(fold(each.text)) and not each.item]
    faulty = [
        before if _VERDICT.match(fold(each.text)) else each
        for before, each in zip(whole[:1] + whole, whole, strict=False)
        if tells_of_fault(each.text, vocabulary)
    ]
    return (
        _last_answer(section, vocabulary)
        or named([each for each in _listed(section) if each in telling])
        or (named(blaming) or named(faulty) or named([e for e in whole if not e.item]) or named(telling))[:1]
    )


def blamed_roots(prose: Sequence[Sentence], links: Sequence[Link], vocabulary: Vocabulary) -> list[Named]:
    """With no cause section: the end of a run of "why?", or a lone "the outage was caused by…" in full."""
    if answer := _last_answer(prose, vocabulary):
        return answer
    firm = [link for link in links if not link.weak]
    blamed = [link for link in firm if not link.effect and link.certainty == "stated"]
    if not blamed or any(link.certainty == "confirmed" or link.effect == blamed[0].cause for link in firm):
        return []
    sentence = blamed[0].sentence
    label = _label(sentence, [], vocabulary) if _BLAME.search(fold(sentence)) else ""
    return [Named(label, sentence)] if label else []


def _label(sentence: str, links: Sequence[Link], vocabulary: Vocabulary) -> str:
    folded = fold(sentence)
    if blame := _BLAME.search(folded):
        rest = sentence[blame.end() :]
        if label := (root_name if sentence.isascii() else stated_fault)(rest, vocabulary):
            return label
    if links and links[0].effect.rpartition(" ")[2] in VERBS:  # its subject is the cause
        subject, told, _ = sentence.partition(f" {links[0].effect.rpartition(' ')[2]} ")
        is_subject = told and links[0].cause in subject and not CUE.search(fold(subject))
        if is_subject and (label := stated_fault(subject, vocabulary)):
            return label
    cue = CUE.search(folded)
    if cue and any(link.kind == "CAUSES" for link in links):
        effects = {link.effect for link in links}
        source = next((link.cause for link in links if link.cause not in effects), "")
        is_backward = cue[0] in cues.BACKWARD or folded.startswith(" by", cue.end())
        if is_backward and source in sentence[cue.end() :]:  # in full, as a link keeps only a few words
            rest = sentence[sentence.index(source, cue.end()) :]
            following = CUE.search(fold(rest), len(source))
            return root_name(rest[: following.start()] if following else rest, vocabulary)
        before = stated_fault(sentence[: cue.start()], vocabulary)
        if is_specific(before, vocabulary):
            return before
    return stated_fault(sentence, vocabulary)


def _listed(section: Sequence[Sentence]) -> list[Sentence]:
    """The items of a list of causes. A list of steps or of parts is none."""
    first = next((index for index, each in enumerate(section) if each.item), None)
    if first is None:
        return []
    lead = fold(section[first - 1].text) if first else "cause"
    is_promised = _LISTS_CAUSES.search(lead) and (not first or lead.endswith(":") or _PROMISE.search(lead))
    return [each for each in section if each.item] if is_promised else []


def _last_answer(sentences: Sequence[Sentence], vocabulary: Vocabulary) -> list[Named]:
    asked = [index for index, each in enumerate(sentences) if _WHY.match(fold(each.text))]
    for sentence in sentences[asked[-1] :][:2] if len(asked) > 1 else ():
        question = _ANSWER.match(fold(sentence.text))
        answer = sentence.text[question.end() if question else 0 :]
        if not answer.endswith(("?", "？")) and (label := stated_fault(answer, vocabulary)):
            return [Named(label, sentence.text)]
    return []


def _by_sentence(links: Sequence[Link]) -> dict[str, list[Link]]:
    stated: dict[str, list[Link]] = {}
    for link in links:
        if not link.weak:
            stated.setdefault(link.sentence, []).append(link)
    return stated
