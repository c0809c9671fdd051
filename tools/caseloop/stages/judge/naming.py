"""Whether a phrase names one of the expert's causes, or something else that the expert backs."""

from caseloop.reader.chains import mentions
from caseloop.stages.judge.expert import Expected, Expert, comparable, covered, identifier_of
from caseloop.text.names import Key, opposed, reverses, same, spellings
from caseloop.text.terms import has_digit

NEAR = 0.45  # the most credit for a cause that is related to the expert's, or a step on the way from it

_LONG_NAME = 6  # terms; a longer name is a sentence, which a paraphrase will not repeat in full
_PARAPHRASE = 0.75
_RELATED = 0.5
_DIRECTIONS = frozenset({"high", "low"})


def fit(expert: Expert, cause: Expected, text: str) -> float:
    """1 for the same cause, and at most NEAR for one that is only related."""
    whole = expert.key(text)
    if whole in cause.keys:
        return 1
    if any(len(key) == 1 and has_digit(min(key)) and opposed(key, whole) for key in cause.keys):
        return 0  # another cause's code
    identifiers = set(filter(None, map(identifier_of, cause.names)))
    if identifiers and identifier_of(text) not in ("", *identifiers):
        return 0  # another cause's identifier, however alike the gloss
    best = 0.0
    for spelling in dict.fromkeys((text, *spellings(text))):
        name = expert.key(spelling)
        for key in cause.keys:
            share = covered(key, name)
            if share >= _RELATED and not opposed(key, name):
                if _names(expert, cause, comparable(key, name), spelling):
                    return 1
                best = max(best, NEAR * share)
    return best


def is_cause(expert: Expert, text: str) -> bool:
    return any(fit(expert, cause, text) == 1 for cause in expert.causes)


def is_backed(expert: Expert, text: str) -> bool:
    """Whether the expert gives it a part. Sharing words with the cause is not enough: rivals do too."""
    key = expert.key(text)
    if is_cause(expert, text):
        return True
    if is_excluded(expert, text):
        return False
    if any(key <= cause.terms for cause in expert.causes):
        return True
    if any(_is_about(comparable(factor, key), key) for factor in expert.factors):
        return True
    signs = [expert.key(symptom.label) for symptom in expert.reading.symptoms]
    signs += [measure.name for each in expert.figures for measure in each.measures]
    if any(map(has_digit, key)):
        signs += [expert.key(each.sentence) for each in expert.figures]
    return any(key - _DIRECTIONS <= sign for sign in signs)


def is_excluded(expert: Expert, text: str) -> bool:
    key = expert.key(text)
    return any(covered(expert.key(each.hypothesis), key) == 1 for each in expert.reading.exclusions)


def _is_about(factor: Key, key: Key) -> bool:
    shared = len(factor & key)
    return mentions(factor, key) and (shared == len(factor) or shared >= _PARAPHRASE * len(key))


def _names(expert: Expert, cause: Expected, key: Key, text: str) -> bool:
    name = expert.key(text)
    if reverses(key - {"not"}, name - {"not"}) or ("not" in key and "not" not in name):
        return False
    if expert.case.root_causes and key != name and _is_other_label(expert, cause, text):
        return False
    if key <= name:
        return True
    if name <= key:
        effects = frozenset().union(*map(expert.key, cause.effects))
        if same(key, name) or key - name <= effects:
            return True
    is_paraphrase = len(key) > _LONG_NAME and len(key & name) >= _PARAPHRASE * len(key)
    return is_paraphrase and not _swaps_a_word(expert, cause, text)


def _is_other_label(expert: Expert, cause: Expected, text: str) -> bool:
    """A label means exactly itself, so a bare name with a word more or less is another label."""
    terms = expert.vocabulary.terms(text)
    if len(text.split()) > len(terms) or len(text.split()) > len(cause.label.split()) + 1:
        return False
    name, label = expert.key(text), cause.keys[0]
    return name < label or (label < name and not name <= cause.terms)


def _swaps_a_word(expert: Expert, cause: Expected, text: str) -> bool:
    """Whether it is one of the names with another word in the place of one: a near miss."""
    said = ("", *expert.vocabulary.terms(text), "")
    places = {(a, c): b for a, b, c in zip(said, said[1:], said[2:], strict=False) if b not in cause.terms}
    for name in cause.names:
        own = ("", *expert.vocabulary.terms(name), "")
        if any(b not in said and (a, c) in places for a, b, c in zip(own, own[1:], own[2:], strict=False)):
            return True
    return False
