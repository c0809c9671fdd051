"""Cutting the words that state a cause down to a label for it."""

import re
from itertools import islice

from caseloop.text import cues
from caseloop.text.grammar import AUXILIARIES, PLAIN_VERBS, tells_of_fault
from caseloop.text.lexicon import phrases, words
from caseloop.text.names import is_unknown
from caseloop.text.spans import trim
from caseloop.text.terms import HAN, Vocabulary, alternation, fold, term_of

# The name of a cause ends where its consequences, or the writer's reasons, begin.
_SEQUELS = phrases("""
    which | so | because | causing | leading to | resulting in | rather than | in order to | and caused
    | and led to | that causes | that caused | that can cause | that led to | that leads to | that results in
    | 导致 | 造成 | 引起 | 引发 | 从而 | 使得
""")
_AFTER_NAME = re.compile(
    rf"[;。!?]|,(?!\d{{3}})(?! (?:and|or) )|(?<=\S{{8}}):(?= )|(?<=[^\x00-\x7f]):| [-–—]{{1,2}} |—"
    rf"|{alternation(_SEQUELS)}"
)
_LEAD = re.compile(
    r"\W*(?:(?:that|due to|because of|because|either|if|when|whenever|however|but|so|also|specifically|note"
    r"|unfortunately|there (?:is|are|was|were|has been)|(?:this|it) (?:is|was)|we (?:have|had"
    r"|found that))\b\W*"
    r"|另外|此外|如果|若|当(?![前时天日晚])|由于|因为|出现了?|发生了?|存在)*"
)
_TAIL = re.compile(r"(?:等?原因|等|所|而|相关|有关|现象|的情况|的缘故|(?<![超延小临同])时)+[\s。.]*$")
_INSTANCE = re.compile(
    r"\s(?:on|in|at|for) (?:the )?(?:[a-z]+ )?(?:[\w.-]+/[\w./-]+|(?!v\d)[a-z][a-z.]*-?\d[\w.-]*)\W*$", re.I
)
_DEGREE = re.compile(r"\b(?:over-|under-|too (?:many |much )?)$", re.I)  # small words, but they tell
_ASIDE = re.compile(r"\([^()]*\)")
_SETTING, _PROMISE = re.compile(cues.SETTINGS), re.compile(cues.PROMISES)
_EMPTY = frozenset(
    map(
        term_of, words("issue problem change bug known transient underlying possible reason cause found 问题")
    )
)
_INSTRUCTION = re.compile(r"请|检查|查看|假定|假设|参见|使用.*查看")
_ROOT_TERMS = 24
_MOST_CLAUSES = 12


def root_name(text: str, vocabulary: Vocabulary) -> str:
    """A cause's name, without its consequences and without the one machine that it struck this time."""
    text = _without_lead(text)
    folded = _masked(text)
    if is_unknown(text):
        return ""
    ends = (end.start() for end in islice(_AFTER_NAME.finditer(folded), _MOST_CLAUSES))
    end = next((end for end in ends if is_specific(text[:end], vocabulary)), len(text))
    if _PROMISE.search(folded, 0, end):
        return ""
    name = text[:end]
    if tail := _TAIL.search(folded[:end][-12:]):
        name = name[: len(name) - len(tail[0])]
    general = _INSTANCE.sub("", name)
    name = general if is_specific(general, vocabulary) else name
    label = trim(name, vocabulary, head=_ROOT_TERMS)
    if label and (degree := _DEGREE.search(name.partition(label.split()[0])[0])):
        label = degree[0] + label
    if label and (switch := re.search(r"\b(?:turned|switched|left|stuck)( on)\W*$", name)):
        label += switch[1]
    return label.replace('"', "") if label.count('"') % 2 else label


def stated_fault(sentence: str, vocabulary: Vocabulary) -> str:
    """The label in a sentence that describes a cause: from its first clause that says what is wrong."""
    text = _without_lead(sentence)
    folded = _masked(text)
    starts = [
        0,
        *(comma.end() for comma in re.finditer(r", (?!and |or )|,(?=\D)(?! )|: |(?<=[^\x00-\x7f]):", folded)),
    ]
    parts = [
        (start, text[start:end].strip(" ,，:："))
        for start, end in zip(starts, [*starts[1:], None], strict=True)
    ]
    faulty = (start for start, part in parts if tells_of_fault(part, vocabulary) and _may_open(part))
    plain = (start for start, part in parts if not _SETTING.match(fold(part)) and vocabulary.terms(part))
    is_condition = re.match(r"(?:if|when)\b|如果|若|当(?![前时天日晚])", fold(sentence))
    return root_name(text[0 if is_condition else next(faulty, next(plain, 0)) :], vocabulary)


def is_specific(name: str, vocabulary: Vocabulary) -> bool:
    """Whether the name says more than "a known issue" does."""
    return any(term not in _EMPTY and not term.isdigit() for term in vocabulary.terms(name))


def is_instruction(sentence: str) -> bool:
    first, second, *_ = [*fold(sentence).split(), "", ""]
    return (first in PLAIN_VERBS and second != "of" and second not in AUXILIARIES) or bool(
        _INSTRUCTION.match(fold(sentence))
    )


def _may_open(clause: str) -> bool:
    """A Chinese setting may hold the fault itself; an English one, or a consequence, is passed over."""
    folded = fold(clause)
    is_sequel = folded.startswith(_SEQUELS) or re.match(r"\w+ing\b(?<!missing)", folded)
    return bool(HAN.search(folded) or not _SETTING.match(folded)) and not is_sequel


def _without_lead(text: str) -> str:
    lead = _LEAD.match(fold(text))
    return text[lead.end() :] if lead and lead[0].strip(" \"'“($.") else text


def _masked(text: str) -> str:
    """Folded, and with nothing in brackets that could end a name."""
    return _ASIDE.sub(lambda aside: "_" * len(aside[0]), fold(text))
