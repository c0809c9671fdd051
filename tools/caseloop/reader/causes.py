"""Choosing a report's causes: what it states outright, or else its best-ranked sentences."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from caseloop.formats.reading import Statement
from caseloop.reader.blame import given_cause, named_causes, says_unknown
from caseloop.reader.chains import KeyOf, mentions
from caseloop.reader.cues import has, search
from caseloop.reader.dates import without_stamp
from caseloop.reader.labels import is_amiss, statement_in
from caseloop.reader.ranking import Candidate, Ranking
from caseloop.text.names import is_unknown

_RIVAL = 3.0  # how far a long report's second statement may trail the best, and be a cause too
_LONGEST_NAME = 7  # words; what is longer is a sentence
_LONGEST_ITEM = 10  # words, on average; a list of longer items tells a story
_NEXT_WHY = 4  # sentences
_ACCOUNT = ("", "summary", "story", "cause")
_CONSIDERED = 6
_MOST_CAUSES = 12
_MOST_RESERVES = 2


class Causes(NamedTuple):
    chosen: list[Statement]
    reserves: list[Statement]


def choose_causes(ranking: Ranking, excluded: Sequence[str], key: KeyOf) -> Causes:
    ruled_out = list(map(key, excluded[:_MOST_CAUSES]))
    candidates = (
        each
        for each in ranking.candidates()
        if each.outright or not any(key(each.cause.label) <= hypothesis for hypothesis in ruled_out)
    )
    considered = len(ranking.section) + 1 if ranking.is_brief else _CONSIDERED
    ranked = _upstream_first(ranking, list(islice(candidates, considered)), key)
    chosen = (
        _explicit(ranking, ranked) or _last_why(ranking) or _listed(ranking) or _best(ranking, ranked, key)
    )
    if all(each.doubtful for each in chosen) and len(chosen) < 2:
        chosen += _subject(ranking)
    first = {key(cause.label): cause for cause in reversed(chosen[:_MOST_CAUSES])}.values()
    chosen = [cause for cause in dict.fromkeys(chosen) if cause in first]
    used = {cause.sentence for cause in chosen}
    return Causes(chosen, [each.cause for each in ranked if each.cause.sentence not in used][:_MOST_RESERVES])


def _explicit(ranking: Ranking, ranked: list[Candidate]) -> list[Statement]:
    """The "Root cause:" lines. They outrank a plain "Cause:"."""
    told, vocabulary = ranking.told, ranking.vocabulary
    lines = [index for index in ranking.section if told[index].labelled]
    found = []
    for index in [index for index in lines if search("root", told[index].heading)] or lines:
        text = told[index].text
        if len(text.split()) > _LONGEST_NAME and not is_amiss(text) and not ranking.blame[index]:
            # The label may open a whole paragraph, which sets the scene first.
            beside = (
                each.cause for each in ranked if told[each.cause.sentence].paragraph == told[index].paragraph
            )
            if faults := [each for each in beside if is_amiss(each.label)]:
                found += faults[:2]
                continue
        blamed = next(
            (step.source for step in ranking.steps[index] if step.backward and not step.effect), text
        )
        for label in named_causes(text, vocabulary) or [given_cause(blamed, vocabulary)]:
            if label and not search("promise", label):
                found.append(Statement(label, index, ranking.is_guess(index)))
    return [each for each in found if not each.doubtful] or found


def _last_why(ranking: Ranking) -> list[Statement]:
    """The answer to the last of a run of "why?"."""
    told = ranking.told
    asked = [
        i for i, line in told.items() if line.section not in ("plans", "lessons") and search("why", line.text)
    ]
    if len(asked) < 2 or asked[-1] - asked[-2] > _NEXT_WHY:
        return []
    for index in filter(told.__contains__, (asked[-1], asked[-1] + 1)):
        text = told[index].text
        answer = text[question.end() :] if (question := search("why", text)) else text
        if label := statement_in(answer, ranking.vocabulary):
            return [Statement(label, index, ranking.is_guess(index))]
    return []


def _listed(ranking: Ranking) -> list[Statement]:
    """The items of a list of causes. A list of steps, or of events in order, is none."""
    told, section = ranking.told, ranking.section
    if not section and ranking.is_short and not any(ranking.blame.values()):
        section = [index for index, line in told.items() if line.section == "factors"]
    items = [index for index in section if told[index].item]
    if not items or _opens_unsolved(ranking) or any(ranking.blame[index] == "named" for index in section):
        return []
    lead = section[: section.index(items[0])]
    if lead and not search("promise", told[lead[-1]].text):
        return []
    found = [
        Statement(label, index, ranking.is_guess(index))
        for index in items[: 2 * _MOST_CAUSES]
        if index not in ranking.unreal and without_stamp(told[index].text) == told[index].text
        if (label := given_cause(ranking.label(index), ranking.vocabulary))
    ]
    is_story = len(found) > 2 and sum(len(each.label.split()) for each in found) > _LONGEST_ITEM * len(found)
    return [] if is_story else found


def _subject(ranking: Ranking) -> list[Statement]:
    """With no cause to give, a title that tells of a fault at least says what the report is about."""
    for index, line in islice(ranking.told.items(), 1):
        if line.section == "title" and has(label := statement_in(line.text, ranking.vocabulary), "fault"):
            return [Statement(label, index, doubtful=True)]
    return []


def _upstream_first(ranking: Ranking, ranked: list[Candidate], key: KeyOf) -> list[Candidate]:
    """What the report explains by something else is a step, and gives its place to that."""
    for _ in ranked if ranked and not ranked[0].outright else ():
        deeper = next((each for each in ranked[1:] if _explains(ranking, each, ranked[0], key)), None)
        if not deeper:
            break
        ranked = [deeper._replace(score=ranked[0].score), *(each for each in ranked if each is not deeper)]
    return ranked


def _explains(ranking: Ranking, one: Candidate, other: Candidate, key: KeyOf) -> bool:
    steps = () if one.cause.doubtful else ranking.steps[one.cause.sentence]
    effects = [key(step.effect) for step in steps if step.cause and step.effect]
    if not effects or mentions(key(one.cause.label), label := key(other.cause.label)):
        return False
    return any(
        mentions(effect, label) and (ranking.is_short or 2 <= len(label) <= 2 * len(effect))
        for effect in effects
    )


def _best(ranking: Ranking, ranked: list[Candidate], key: KeyOf) -> list[Statement]:
    if not ranked:
        return []
    best = ranked[0]
    sure = next((each for each in ranked if not each.cause.doubtful), best)
    if (sure.outright and sure.score >= best.score - 1) or (ranking.is_short and not best.outright):
        best = sure
    if _is_unsolved(ranking, best):  # then the writer's own guess is worth most
        best = next((each for each in ranked if each.outright and each.cause.doubtful), best)
    chosen = [each.cause for each in ranked if each.cause.sentence == best.cause.sentence]
    is_verdict = best.outright and (ranking.is_brief or best.cause.sentence == max(ranking.told))
    others = [
        each
        for each in ranked
        if each.cause not in chosen and (each.outright or not is_verdict)
        if not _explains(ranking, best, each, key) and not key(each.cause.label) <= key(best.cause.label)
    ]
    chosen += _further(ranking, best, others, key) if ranking.is_short else _rival(ranking, best, others)
    is_doubtful = best.cause.doubtful or _is_unsolved(ranking, best)
    return [replace(each, doubtful=True) for each in chosen] if is_doubtful else chosen


def _rival(ranking: Ranking, best: Candidate, others: list[Candidate]) -> list[Statement]:
    """A long report seldom has all of its cause in one sentence."""
    for each in (each.cause for each in others if each.score >= best.score - _RIVAL):
        text = ranking.told[each.sentence].text
        is_noticed = search("complaint", text) or (has(each.label, "reporting") and not has(text, "slip"))
        is_minor = is_noticed or (ranking.is_brief and has(text, "secondary"))
        is_faulty = ranking.blame[each.sentence] or is_amiss(each.label) or has(each.label, "changing")
        if not is_minor and (is_faulty or not ranking.is_brief):
            return [each]
    return []


def _further(ranking: Ranking, best: Candidate, others: list[Candidate], key: KeyOf) -> list[Statement]:
    """A short report has a second cause only if it says so."""
    others = [
        e for e in others if not e.cause.doubtful and not mentions(key(e.cause.label), key(best.cause.label))
    ]
    if best.outright:
        return [each.cause for each in others if ranking.blame[each.cause.sentence] == "named"]
    if not any(has(line.text, "further") for line in ranking.told.values()):
        return []
    linked = [each for each in others if ranking.steps[each.cause.sentence]]
    return [each.cause for each in linked if not any(_explains(ranking, e, each, key) for e in linked)][:1]


def _opens_unsolved(ranking: Ranking) -> bool:
    verdict = ranking.told[ranking.section[0]].text if ranking.section else ""
    return is_unknown(verdict) or says_unknown(verdict)


def _is_unsolved(ranking: Ranking, best: Candidate) -> bool:
    """Whether the report's last word is that the cause is not known."""
    index = best.cause.sentence
    if _opens_unsolved(ranking):
        return ranking.blame[index] != "named" or index < ranking.section[0]
    last = max(each for each, blame in ranking.blame.items() if blame or each == index)
    doubts = [(each, line) for each, line in ranking.told.items() if says_unknown(line.text)]
    is_inferred = ranking.is_story and ranking.blame[index] not in ("named", "blamed")
    if is_inferred and any(search("still_unknown", e.text) for _, e in doubts if e.section in _ACCOUNT):
        return True
    return not best.outright and any(
        each >= last or line.section in ("summary", "cause", "fix") for each, line in doubts
    )
