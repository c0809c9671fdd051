"""Reading one write-up: its causes, chain, symptoms and fixes, and the role of each sentence."""

import re
from collections.abc import Sequence
from functools import cache, partial

from msgspec.structs import replace

from caseloop.formats.reading import Exclusion, Meaning, Reading, Role, Sentence, Statement
from caseloop.reader.account import Account, is_aside
from caseloop.reader.causes import Causes
from caseloop.reader.chains import read_links
from caseloop.reader.cues import folded, has, search
from caseloop.reader.features import Answerer, Describer
from caseloop.reader.fixes import read_fixes
from caseloop.reader.labels import is_amiss
from caseloop.reader.outline import Line, read_outline
from caseloop.reader.ranking import Models, shipped_models
from caseloop.reader.signs import read_exclusions, read_meanings, read_symptoms, symptom_sentences
from caseloop.text import lexicon
from caseloop.text.measurements import read_measures
from caseloop.text.names import key_of
from caseloop.text.terms import Vocabulary

_ROLES: dict[str, Role] = {
    "title": "title", "cause": "cause", "factors": "cause", "excluded": "cause", "fix": "fix",
    "plans": "aside", "lessons": "aside", "about": "aside",
}  # fmt: skip
_LIMIT_WORDS = frozenset().union(
    lexicon.ABOVE, lexicon.BELOW, lexicon.COMPARATIVES, lexicon.TRAILING_COMPARATORS, lexicon.CEILINGS,
    lexicon.FLOORS, lexicon.EXPECTATIONS, lexicon.HABITS, lexicon.RANGE_NORMS,
)  # fmt: skip
_AFTERWARDS = ("plans", "lessons")
_LATIN = 0.9  # the share of a text's characters


def read_report(
    text: str,
    vocabulary: Vocabulary | None = None,
    models: Models | None = None,
    answerer: Answerer | None = None,
) -> Reading:
    """Return what a Markdown write-up states. An `answerer` helps to find the cause, if it is in English."""
    answerer = answerer if answerer and may_be_english(text) else None
    vocabulary, models = vocabulary or Vocabulary(), models or shipped_models(with_answers=bool(answerer))
    title, date, lines = read_outline(text)
    if _is_blank_form(lines):
        return Reading(tuple(Sentence(line.text, "aside", line.heading) for line in lines), title)
    account = Account(lines, vocabulary)
    describer = Describer(account, answerer)
    meanings, exclusions = signs_in(account)
    excluding = {each.sentence for each in exclusions}
    causes, reserves = Causes(describer, exclusions).choose(models)
    causes = [_by_its_name(cause, meanings) for cause in causes]
    sure = [cause for cause in causes if not cause.doubtful]
    fixes = read_fixes(describer, sure[0].sentence if sure else None, models.fix)
    key = cache(partial(key_of, vocabulary=vocabulary))
    links = read_links(account, causes, [each.hypothesis for each in exclusions], key)

    concluding = [c.sentence for c in causes if not c.doubtful or has(lines[c.sentence].text, "guessing")]
    labels = {cause.label for cause in sure}
    concluding += [link.sentence for link in links if link.cause in labels and not link.inferred]
    roles: dict[int, Role] = dict.fromkeys((fix.sentence for fix in fixes), "fix")
    roles |= dict.fromkeys([*excluding, *concluding], "cause")
    seen = symptom_sentences(account, roles)
    roles |= dict.fromkeys(seen, "symptom")
    return Reading(
        tuple(Sentence(line.text, _role(line, roles.get(i)), line.heading) for i, line in enumerate(lines)),
        title,
        date,
        tuple(causes),
        tuple(reserves),
        tuple(links),
        tuple(read_symptoms(account, seen)),
        tuple(fixes),
        tuple(meanings),
        tuple(exclusions),
        tuple(i for i, line in account.told.items() if i not in excluding and _sets_limit(line, vocabulary)),
    )


def may_be_english(text: str) -> bool:
    return len(text.encode("ascii", "ignore")) >= _LATIN * len(text)


def signs_in(account: Account) -> tuple[list[Meaning], list[Exclusion]]:
    meanings: list[Meaning] = []
    exclusions: list[Exclusion] = []
    for index, line in account.told.items():
        if line.section not in _AFTERWARDS:
            previous = account.told[index - 1].text if index - 1 in account.told else ""
            meanings += read_meanings(line.text, previous, index, account.vocabulary)
            exclusions += read_exclusions(line, previous, index, account.steps[index], account.vocabulary)
    return meanings, exclusions


def _is_blank_form(lines: Sequence[Line]) -> bool:
    """Return whether it is a template that nobody has filled in, whose text is advice and examples."""
    titles = {line.text for line in lines if line.section == "title"}
    if any(is_amiss(each) and not search("placeholder", each) and not has(each, "form") for each in titles):
        return False  # someone has begun, and left some parts as they were
    headings = {line.heading for line in lines} | titles
    return sum(bool(search("placeholder", heading)) for heading in headings) > 1


def _role(line: Line, found: Role | None) -> Role:
    if line.section == "title":
        return "title"
    if not line.prose:
        return "fix" if line.section == "fix" else "output"
    return found or ("aside" if is_aside(line) else _ROLES.get(line.section, "story"))


def _by_its_name(cause: Statement, meanings: Sequence[Meaning]) -> Statement:
    """Return the cause under its identifier alone, where it has one. What follows is only circumstance."""
    if coded := re.match(r"[^\W_]+(?:_[^\W_]+)+ \([^()]+\)", cause.label):  # a code with its gloss
        return replace(cause, label=coded[0])
    for name in (each.meaning for each in meanings if each.meaning.isascii() and not cause.label.isascii()):
        if cause.label.startswith(name) and len(cause.label) <= len(name) + 2 and not is_amiss(cause.label):
            return replace(cause, label=name)  # a sign was said to stand for it, and only a verb follows
    return cause


def _sets_limit(line: Line, vocabulary: Vocabulary) -> bool:
    if line.section in ("fix", *_AFTERWARDS) or not any(map(str.isdigit, line.text)):
        return False
    words = re.findall(r"[a-z]+|[<>]", folded(line.text))
    may_set_one = not line.text.isascii() or not _LIMIT_WORDS.isdisjoint(words)  # spares most the slow test
    return may_set_one and bool(read_measures(line.text, vocabulary.tokens(line.text))[1])
