"""Statements that name a root cause, give a sign its meaning, or rule a hypothesis out."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from caseloop.text import cues
from caseloop.text.causal import CUE, Link, name_of
from caseloop.text.labels import root_name
from caseloop.text.names import is_unknown as is_unknown
from caseloop.text.spans import clauses, first_clause, last_clause, trim
from caseloop.text.terms import HAN, NEGATOR, Vocabulary, fold

_NAMED_ROOTS, _EXCLUSIONS = (
    [re.compile(each) for each in row] for row in (cues.NAMED_ROOTS, cues.EXCLUSIONS)
)
_MENTIONS_CAUSE = re.compile("cause|culprit|reason|finding:|diagnosis:|因")
_MENTIONS_EXCLUSION = re.compile(
    r"\brul|exclu|not\b|n't|unrelated|nothing|\bbut\b|怀疑|以为|排除|无关|没有?关系|不相关|不是|并非"
)
_MEANING, _GUESSING = cues.any_of(cues.MEANING), cues.any_of(cues.GUESSING)
_NOT = re.compile(r"not\b|不是|并非")
_QUOTED = re.compile(r'["“「]([^"“”「」]{3,})["”」]')
_CODE = re.compile(r"[A-Za-z][A-Za-z_-]*\d[A-Za-z\d_-]*")
_LONGEST_SENTENCE = 2000


class Named(NamedTuple):
    label: str
    sentence: str


class Meaning(NamedTuple):
    sign: str
    meaning: str
    sentence: str


class Exclusion(NamedTuple):
    """`grounds` is the text that gives the reason."""

    hypothesis: str
    grounds: str
    sentence: str


def read_named_roots(sentence: str, vocabulary: Vocabulary) -> list[Named]:
    folded = fold(sentence[:_LONGEST_SENTENCE])
    for pattern in _NAMED_ROOTS if _MENTIONS_CAUSE.search(folded) else ():
        match = pattern.search(folded)
        if not match or _GUESSING.search(clauses(folded[: match.start(1)])[-1]):
            continue
        text = sentence[slice(*match.span(1))]
        if is_unknown(text) or _NOT.match(match[1]):
            instead = re.search(r"\bbut\b|而是", match[1])
            text = text[instead.end() :] if instead else ""
        several = re.search(r"causes\b|两个|三个", folded[: match.start(1)])
        parts = re.split(r",? and (?:also )?|; |以及|、", text) if several else [text]
        return [Named(label, sentence) for part in parts if (label := root_name(part, vocabulary))]
    return []


def read_meanings(sentence: str, previous: str, vocabulary: Vocabulary) -> Iterator[Meaning]:
    for cue in _MEANING.finditer(fold(sentence[:_LONGEST_SENTENCE])):
        meant = first_clause(sentence[cue.end() :], vocabulary)
        if CUE.search(fold(meant)) or any(token.kind == NEGATOR for token in vocabulary.tokens(meant)[:2]):
            continue
        sign = _sign(last_clause(sentence[: cue.start()], vocabulary), vocabulary)
        quoted = sentence if sign else f"{previous} {sentence}"
        sign = sign or _sign(last_clause(previous, vocabulary), vocabulary)
        if sign and (meaning := name_of(re.split("[来來]自", meant)[-1], vocabulary)):
            yield Meaning(sign, meaning, quoted)


def _sign(clause: str, vocabulary: Vocabulary) -> str:
    """What a reader would look for: a quoted message, a code amid Chinese, or else the clause."""
    marked = _QUOTED.findall(clause) or (_CODE.findall(clause) if HAN.search(clause) else [])
    return marked[-1] if marked else trim(clause, vocabulary, tail=10)


def read_exclusions(
    sentence: str, previous: str, links: Sequence[Link], vocabulary: Vocabulary
) -> list[Exclusion]:
    names = [link.cause for link in links if link.certainty == "denied"]
    folded = fold(sentence[:_LONGEST_SENTENCE])
    for pattern in _EXCLUSIONS if not names and _MENTIONS_EXCLUSION.search(folded) else ():
        match = pattern.search(folded)
        if match and not re.search(r"(?:not|n't|不能|无法|不)(?: yet| be)? ?$", folded[: match.start()]):
            named = clauses(
                re.split(r" (?:because|as|since|by|after) |的可能", sentence[slice(*match.span(1))])[0]
            )
            name = name_of(next((part for part in reversed(named) if part.strip()), ""), vocabulary)
            names = [name or _suspect(f"{previous} {sentence[: match.start(1)]}", vocabulary)]
            break
    alone = len([clause for clause in clauses(sentence) if vocabulary.terms(clause)]) < 2
    grounds = f"{previous} {sentence}".strip() if alone and not _MEANING.search(folded) else sentence
    return [Exclusion(name, grounds, sentence) for name in dict.fromkeys(names) if name]


def _suspect(text: str, vocabulary: Vocabulary) -> str:
    """What "it" stands for in "we ruled it out"."""
    guesses = list(_GUESSING.finditer(fold(text)))
    return name_of(clauses(text[guesses[-1].end() :])[0].split(". ")[0], vocabulary) if guesses else ""
