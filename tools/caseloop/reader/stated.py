"""The causes that a write-up states outright, so that there is nothing to rank."""

from collections.abc import Sequence

from caseloop.formats.reading import Statement
from caseloop.reader.account import Account
from caseloop.reader.blame import given_cause
from caseloop.reader.cues import has, search
from caseloop.reader.dates import is_stamped
from caseloop.reader.labels import is_amiss, size

MOST_CAUSES = 12

_CONCLUSION = 3  # sentences, in a verdict or at a write-up's end
_LONGEST_NAME = 7  # words; what is longer is a sentence
_LONGEST_ITEM = 12  # words, on average; a list of longer items tells a story


def labelled(account: Account) -> list[Statement]:
    """Return the causes of the "Root cause:" lines, or failing those, of the "Cause:" lines."""
    told, found = account.told, []
    lines = [index for index in account.section("cause") if told[index].labelled]
    for index in [index for index in lines if search("root", told[index].heading)] or lines:
        goes_on = bool(account.beside(index, 1)) and not told[index + 1].labelled
        quote = (index, index + 1) if goes_on else (index,)
        text, steps = told[index].text, account.blaming(index)
        if goes_on and size(text) > _LONGEST_NAME and not (steps or is_amiss(text) or account.named[index]):
            return []  # the label opens a whole account, which sets the scene first
        blamed = next((step.source for step in steps if step.is_backward and not step.effect), text)
        labels = account.named[index] or [given_cause(blamed, account.vocabulary)]
        for label in filter(None, account.labels(index, terse=False) if account.is_run_on(index) else labels):
            found.append(Statement(label, index, account.is_guess(index), quote))
    return [each for each in found if not each.doubtful] or found


def concluded(account: Account, candidates: Sequence[int]) -> list[Statement]:
    """Return what a note, or a write-up's last sentences, call the cause in so many words."""
    last = list(account.told)[-_CONCLUSION:]
    return [
        Statement(label, index)
        for index in candidates
        if account.named[index] and (account.is_note or index in last)
        if account.told[index].section not in ("plans", "lessons") and not account.is_doubted(index)
        for label in account.labels(index, terse=True)
    ]


def verdict(account: Account, candidates: Sequence[int]) -> list[int]:
    """Return the sentences of a cause section, if it is short enough to give a verdict and tell no story."""
    section = [index for index in candidates if account.told[index].section == "cause"]
    section = [index for index in section if search("root", account.told[index].heading)] or section
    section = [index for index in section if not search("secondary", account.told[index].text)] or section
    # A run of "why?" is no verdict: after a full account, it tends to end in how the team works.
    asking = {line.heading for line in account.told.values() if search("why", line.text)}
    is_asked = any(account.told[index].heading in asking for index in section)
    return section if len(section) <= _CONCLUSION and not is_asked else []


def lone(account: Account, sentences: Sequence[int]) -> list[Statement]:
    """Return the cause in a verdict, if that has only one sentence."""
    if len(sentences) != 1:
        return []
    labels = account.labels(index := sentences[0], terse=True)
    if all(has(label, "change") and not is_amiss(label) for label in labels):  # it only set the fault off
        labels = account.labels(index, terse=False)
    return [Statement(label, index, account.is_doubted(index)) for label in labels]


def listed(account: Account, candidates: Sequence[int]) -> list[Statement]:
    """Return the items of a list of causes. A list of steps, or of events in order, is none."""
    told = account.told
    section = [index for index in candidates if told[index].section == "cause"]
    section = section or [
        index for index in candidates if told[index].section == "factors" and account.is_note
    ]
    items = [index for index in section if told[index].item and not is_stamped(told[index].text)]
    if not items or any(account.named[index] or search("why", told[index].text) for index in section):
        return []
    is_announced = items[0] == section[0] or search("promise", account.beside(items[0], -1))
    if not is_announced or sum(size(told[index].text) for index in items) > _LONGEST_ITEM * len(items):
        return []
    return [
        Statement(label, index, account.is_doubted(index))
        for index in items[:MOST_CAUSES]
        for label in account.labels(index, terse=True)
    ]
