"""The word lists of text/tables/memory.toml, and what they tell about a heading or a sentence."""

import re
from functools import cache, lru_cache
from itertools import groupby
from operator import itemgetter

from caseloop.documents import vocabulary
from caseloop.text.lexicon import STOP_WORDS, phrases, table

_folded = lru_cache(64)(vocabulary.folded)  # a sentence is put several questions in a row
_UNSPACED = "\u2e80"  # the scripts from here on write no space between words
_OPENER = re.compile(r"(?:(?:also|then|first|next|finally|now|maybe|possibly|and|or) )*")
# A word that opens a sentence before an article is a command, unless it has the ending of another form.
_VERB_AND_OBJECT = re.compile(r"([a-z]{3,})(?<!ed)(?<!ing)(?<!ly)(?<![^s]s)(?<!day) (?:the|an?|your) ")
_CONDITION = re.compile(r"(?:if|when|once|to|for|in|on|after|before)\b[^,]{1,200},", re.IGNORECASE)


@cache
def pattern(section: str, *names: str) -> re.Pattern[str]:
    """Return a pattern for the phrases of the named lists, in text that `folded` has returned."""
    chosen = sorted((each for name in names for each in phrases(_table()[section][name])), key=len)[::-1]
    # Grouped by their first letter, so that each word of a text is compared with few of them.
    groups = groupby(sorted((x for x in chosen if x < _UNSPACED), key=itemgetter(0)), itemgetter(0))
    spaced = "|".join(f"{first}(?:{'|'.join(each[1:] for each in group)})" for first, group in groups)
    return re.compile("|".join([rf"(?<![a-z])(?:{spaced})(?![a-z])", *(x for x in chosen if x >= _UNSPACED)]))


def mentions(text: str, section: str, *names: str) -> bool:
    """Return whether the text has a phrase of the named lists."""
    return bool(pattern(section, *names).search(_folded(text)))


def is_only(text: str, section: str, *names: str) -> bool:
    """Return whether the text is a phrase of the named lists, and no more."""
    return bool(pattern(section, *names).fullmatch(_folded(text)))


def is_instruction(sentence: str) -> bool:
    """Return whether the sentence tells its reader to do something, at once or after a condition."""
    condition = _CONDITION.match(sentence)
    words = _folded(sentence[condition.end() if condition else 0 :])
    opener = _OPENER.match(words)
    rest = words[opener.end() if opener else 0 :]
    unlisted = _VERB_AND_OBJECT.match(rest) if not re.match(r"\w+[,:]", sentence) else None
    opens_with_verb = pattern("sentences", "verbs").match(rest) or (
        unlisted
        and unlisted[1] not in STOP_WORDS
        and not is_only(unlisted[1], "sentences", "narrates", "openers")
    )
    return bool(opens_with_verb or pattern("sentences", "instructs").search(words))


@cache
def _table() -> dict[str, dict[str, str]]:
    return table("memory")
