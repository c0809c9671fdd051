"""The name of the symptom that a sentence reports."""

import re

from caseloop.text import lexicon
from caseloop.text.causal import name_of
from caseloop.text.spans import clauses, without_asides
from caseloop.text.terms import NEGATOR, Vocabulary, fold

_DAY = r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|yesterday|today|morning|afternoon|evening|night|week)"
_WHEN = re.compile(
    rf"(?:(?:on|since|last|this|early|from) )?(?:{_DAY},? )+|(?:at|around|since) \d\d?:\d\d,? "
    r"|(?:[本上]?(?:周|星期)[一二三四五六日]?(?!期|边|围)|[今昨][天日晚早]|[上中下]午|[早晚]上|凌晨|最近|近期"
    r"|[\d一二三四五六七八九十]+ ?[点月日])+[起,]?"
)
_REPORTER = re.compile(
    r".{1,50}? (?:reported|complained|noticed|said) that |\w+ (?:states|reports|says) (?:that )?"
    r"|.{1,8}?(?:反映|反馈|回报)"
)
_SCENE = re.compile(r"(?:after|during|since|on|at|following) [^,]{1,50}, ")
_CONTRAST = re.compile(r",? (?:while|whereas|although|even though) ")
_COMPARING = re.compile(r" ?(?:well |far )?(?:above|below|over|under|against)\b|远?[高低]于|超过|标准")
_QUOTING = re.compile(r"\b(?:logged|showed|printed|said) \S+$")  # the message goes on after a colon
_FEWEST_TERMS = 3


def symptom_name(sentence: str, vocabulary: Vocabulary) -> str:
    """Its first full clause, less when it was and who said so. Empty if all that it says is normal."""
    text = without_asides(sentence)
    for opening in (_SCENE, _WHEN, _REPORTER):
        if match := opening.match(fold(text)):
            text = text[match.end() :]
    parts = [part for part in clauses(_CONTRAST.split(text)[0]) if _is_amiss(part, vocabulary)]
    full = (
        part for part in parts if len(vocabulary.terms(part)) >= _FEWEST_TERMS and not _QUOTING.search(part)
    )
    name = next(full, "") or max(parts, key=lambda part: len(vocabulary.terms(part)), default="")
    first = name.partition(" and ")[0]
    return name_of(first if len(vocabulary.terms(first)) > _FEWEST_TERMS else name, vocabulary)


def _is_amiss(clause: str, vocabulary: Vocabulary) -> bool:
    tokens = vocabulary.tokens(clause)
    is_clear = any(token.raw in lexicon.ALL_CLEAR for token in tokens[-2:])
    is_negated = any(token.kind == NEGATOR for token in tokens)
    return (is_negated or not is_clear) and not _COMPARING.match(fold(clause))
