"""What an expert's write-up states."""

import re
from collections.abc import Sequence
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

from caseloop.text import chains, cues
from caseloop.text.causal import Link, name_of, read_links
from caseloop.text.measurements import Limit, Measure, read_measures
from caseloop.text.names import Key, key_of, same
from caseloop.text.narrative import found_root, further_roots, read_fixes, repaired_root, sequels
from caseloop.text.sections import blamed_roots, section_roots
from caseloop.text.sentences import Sentence, read_sentences
from caseloop.text.spans import clauses, last_clause, trim
from caseloop.text.statements import (
    Exclusion,
    Meaning,
    Named,
    read_exclusions,
    read_meanings,
    read_named_roots,
)
from caseloop.text.symptoms import symptom_name
from caseloop.text.terms import Vocabulary, fold

_COUNTING = re.compile(cues.COUNTING)
_LONGEST_SUBJECT = 160
_MOST_ROOTS = 12
_MOST_FIXES = 5
_MOST_SYMPTOMS = 3


class Figures(NamedTuple):
    """The numbers of one sentence."""

    sentence: str
    measures: list[Measure]
    limits: list[Limit]


class WriteUp(NamedTuple):
    """Unless it `names_cause`, its one root is only its subject. Links name roots by their labels."""

    sentences: list[Sentence]
    roots: list[Named]
    names_cause: bool
    links: list[Link]
    meanings: list[Meaning]
    exclusions: list[Exclusion]
    figures: list[Figures]
    symptoms: list[Named]
    fixes: list[str]


def read_writeup(report: str, query: str, vocabulary: Vocabulary) -> WriteUp:
    """Lines that the report copies from the query are observations, and are not searched for statements."""
    copied = frozenset(line.strip() for line in query.split("\n"))
    sentences = read_sentences(report, copied)
    prose = [sentence for sentence in sentences if sentence.prose]
    fixes = read_fixes(prose)
    analysis = [each for each in prose if each.section != "fix"]
    key = cache(partial(key_of, vocabulary=vocabulary))

    links, exclusions = _links_and_exclusions(analysis, vocabulary)
    figures = _figures(analysis, {each.sentence for each in exclusions}, vocabulary)
    told = [each for each in sentences if each.section != "fix" and (each.prose or each.text in copied)]
    symptoms = _symptoms(told, vocabulary)
    signs = [limit.bound.name for each in figures for limit in each.limits]
    signs = signs or [key(symptom.label) for symptom in symptoms]

    roots = _named_roots(analysis, links, vocabulary)
    roots = roots or blamed_roots(analysis, links, vocabulary)
    sources: list[Named] = []
    found: list[Named] = []
    if not roots:
        causal = _firm(chains.join(links, (), key))
        sources = chains.find_roots(causal, signs, key)
        excluding = {each.sentence for each in exclusions}
        story = [each for each in analysis if each.text not in excluding or each is analysis[0]]
        found = found_root(story, sources, causal, key, vocabulary)
        found = found or repaired_root(story, sources, causal, fixes, key, vocabulary)
        further = further_roots(found or sources, causal, vocabulary)
        found = [*(found or sources), *further][:_MOST_ROOTS] if further else found
    links = chains.join(links, roots or found, key)
    causal = _firm(links)
    roots = roots or found or sources
    roots = roots or section_roots(analysis, "factors", links, vocabulary)[:_MOST_ROOTS]
    joints = sequels(roots, analysis, causal) if roots else []
    links += joints + chains.bridges(roots, causal + joints, signs, key)
    stated = bool(roots)
    meanings = [
        meaning
        for previous, text in pairwise(["", *(each.text for each in analysis)])
        for meaning in read_meanings(text, previous, vocabulary)
    ]
    steps = [each.text for each in fixes if not each.text.endswith((":", "："))] or [
        each.text for each in fixes
    ]
    roots = roots or _subject(sentences, vocabulary)
    return WriteUp(
        sentences, roots, stated, links, meanings, exclusions, figures, symptoms, steps[:_MOST_FIXES]
    )


def _firm(links: Sequence[Link]) -> list[Link]:
    return [link for link in links if link.kind == "CAUSES" and not link.weak]


def _subject(sentences: Sequence[Sentence], vocabulary: Vocabulary) -> list[Named]:
    """The title or first sentence, by which a write-up that names no cause can still be found."""
    for sentence in sorted(sentences, key=lambda each: not each.prose):
        if label := trim(sentence.text[:_LONGEST_SUBJECT], vocabulary):
            return [Named(label, sentence.text)]
    return []


def _links_and_exclusions(
    prose: Sequence[Sentence], vocabulary: Vocabulary
) -> tuple[list[Link], list[Exclusion]]:
    links: list[Link] = []
    exclusions: list[Exclusion] = []
    antecedent, previous = "", Sentence("", "", -1)
    for sentence in prose:
        if sentence.paragraph != previous.paragraph and sentence.section != "cause":
            antecedent = ""
        found = read_links(sentence.text, antecedent, vocabulary)
        excluded = read_exclusions(sentence.text, previous.text, found, vocabulary)
        if not excluded and sentence.section == "excluded" and sentence.paragraph != previous.paragraph:
            name = name_of(clauses(sentence.text)[0], vocabulary)
            excluded = [Exclusion(name, sentence.text, sentence.text)] if name else []
        exclusions += excluded
        found = [] if excluded else found
        links += found
        antecedent = found[-1].effect if found else last_clause(sentence.text[-300:], vocabulary)
        previous = sentence
    ruled_out = {key_of(each.hypothesis, vocabulary) for each in exclusions}
    return [link for link in links if key_of(link.cause, vocabulary) not in ruled_out], exclusions


def _figures(prose: Sequence[Sentence], excluding: set[str], vocabulary: Vocabulary) -> list[Figures]:
    found = []
    for sentence in prose:
        measures, limits = read_measures(sentence.text, vocabulary.tokens(sentence.text))
        if measures or limits:
            found.append(Figures(sentence.text, measures, [] if sentence.text in excluding else limits))
    return found


def _symptoms(prose: Sequence[Sentence], vocabulary: Vocabulary) -> list[Named]:
    """What the symptom section says. Without one, a write-up of several sentences opens with its symptom."""
    stated = [each for each in prose if each.section == "symptom"]
    opening = [each for each in prose if each.section != "title"]
    if not stated and len(opening) > 1 and opening[0].section in ("", "other"):
        is_other = read_named_roots(opening[0].text, vocabulary) or _COUNTING.search(fold(opening[0].text))
        stated = [] if is_other else opening[:1]
    named = []
    for sentence in stated[:_MOST_SYMPTOMS]:
        named.append(Named(symptom_name(sentence.text, vocabulary), sentence.text))
    return [symptom for symptom in named if symptom.label]


def _named_roots(prose: Sequence[Sentence], links: Sequence[Link], vocabulary: Vocabulary) -> list[Named]:
    named = [root for sentence in prose for root in read_named_roots(sentence.text, vocabulary)]
    roots: dict[Key, Named] = {}
    for root in named or section_roots(prose, "cause", links, vocabulary):
        key = key_of(root.label, vocabulary)
        if len(roots) < _MOST_ROOTS and not any(
            same(key, other) or chains.mentions(key, other) for other in roots
        ):
            roots[key] = root
    return list(roots.values())
