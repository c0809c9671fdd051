"""Wording that many reports of a corpus share is their template, and says nothing of any incident."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from msgspec.structs import replace

from caseloop.formats.reading import Reading, Sentence
from caseloop.reader.cues import has, search
from caseloop.text.terms import fold

_FEWEST = 3  # reports
_COMMON = 0.2  # of the corpus
_MOST = 0.5
_FEWEST_WORDS = 5  # what is shorter is a form's answer sooner than its boilerplate


def without_template(readings: Mapping[str, Reading]) -> dict[str, Reading]:
    """Return the readings, with the template's sentences set aside and nothing concluded from them.

    Incidents recur, so to be shared is not enough: a cause, a symptom or a fix that many reports state stays.
    """
    sharing: defaultdict[str, list[tuple[Reading, int]]] = defaultdict(list)
    for reading in readings.values():
        for wording, index in {_wording(each): i for i, each in enumerate(reading.sentences)}.items():
            sharing[wording].append((reading, index))
    template = {
        wording
        for wording, uses in sharing.items()
        if len(uses) >= _FEWEST and _is_template(wording, uses, len(uses) / len(readings))
    }
    return {name: _without(reading, template) for name, reading in readings.items()}


def _wording(sentence: Sentence) -> str:
    return fold(sentence.text)


def _is_template(text: str, uses: list[tuple[Reading, int]], share: float) -> bool:
    roles = Counter(reading.sentences[index].role for reading, index in uses)
    labels = [cause.label for reading, index in uses for cause in reading.causes if cause.sentence == index]
    is_asking = (
        text.endswith("?")
        or search("placeholder", text)
        or (search("prompt", text) and (has(text, "form") or not roles["fix"]))
    )
    if is_asking and not labels and not roles["output"]:
        return True
    if labels:
        is_answered = sum(_is_answered(reading, index) for reading, index in uses) > _MOST * len(uses)
        speaks_of_form = all(has(label, "form") for label in labels)
        is_empty = not has(text, "fault", "mistake") and is_answered and share >= _MOST
        return is_empty or (speaks_of_form and share >= _COMMON)
    if share < _COMMON or roles["output"] or roles["title"]:
        return False
    causes = {reading.causes[0].label if reading.causes else "" for reading, _ in uses}
    is_terse = len(text.split() if text.isascii() else text) < _FEWEST_WORDS
    tells = is_terse or _is_reported(uses) or has(text, "fault", "repairing") or any(map(str.isdigit, text))
    return len(causes) > _MOST * len(uses) and (has(text, "form") or not tells)


def _is_reported(uses: list[tuple[Reading, int]]) -> bool:
    """Return whether it is a symptom under a heading. With none, an opening line may be boilerplate."""
    sentences = (reading.sentences[index] for reading, index in uses)
    return any(each.role == "symptom" and each.heading for each in sentences)


def _is_answered(reading: Reading, index: int) -> bool:
    """Return whether the report goes on under the same heading to give a cause of its own."""
    heading = reading.sentences[index].heading
    others = (each for each in (*reading.causes, *reading.reserves) if each.sentence > index)
    return bool(heading) and any(reading.sentences[each.sentence].heading == heading for each in others)


def _without(reading: Reading, template: set[str]) -> Reading:
    gone = {index for index, each in enumerate(reading.sentences) if _wording(each) in template}
    if not gone:
        return reading
    causes = tuple(each for each in reading.causes if each.sentence not in gone)
    reserves = tuple(each for each in reading.reserves if each.sentence not in gone)
    lost = {each.label for each in reading.causes if each.sentence in gone}
    if lost and not causes:
        causes, reserves = reserves[:1], reserves[1:]
    return replace(
        reading,
        sentences=tuple(
            replace(each, role="aside") if index in gone else each
            for index, each in enumerate(reading.sentences)
        ),
        causes=causes,
        reserves=reserves,
        links=tuple(
            each
            for each in reading.links
            if each.sentence not in gone and lost.isdisjoint((each.cause, each.effect))
        ),
        symptoms=tuple(each for each in reading.symptoms if each.sentence not in gone),
        fixes=tuple(each for each in reading.fixes if each.sentence not in gone),
        meanings=tuple(each for each in reading.meanings if each.sentence not in gone),
        exclusions=tuple(each for each in reading.exclusions if each.sentence not in gone),
        limits=tuple(index for index in reading.limits if index not in gone),
    )
