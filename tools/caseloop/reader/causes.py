"""Choosing a write-up's causes: those that it states outright, or else its best-ranked sentence."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property
from itertools import islice
from math import log

from caseloop.formats.reading import Exclusion, Statement
from caseloop.formats.weights import chance, score
from caseloop.reader.blame import full_label, given_cause, standing_alone, terse_label
from caseloop.reader.cues import has, search
from caseloop.reader.dates import is_stamped
from caseloop.reader.features import Account, Features
from caseloop.reader.labels import is_amiss, size
from caseloop.reader.quotes import LONGEST_QUOTE, quotable
from caseloop.reader.ranking import NONE, Models, ranked
from caseloop.text.names import is_unknown

_EVEN = 0.5  # a cause that is less certain than this is doubtful
_GUESS = 0.25  # what a guess is worth beside a statement: it can only ever give a doubtful cause
_VERDICT = 3  # sentences; a cause section this short gives a verdict, and tells no story
_LONGEST_NAME = 7  # words; what is longer is a sentence
_LONGEST_ITEM = 12  # words, on average; a list of longer items tells a story
_EXPLAINING = ("names_the_cause", "gives_a_reason", "gives_an_effect", "answers_last_why", "in_cause")
_MOST_CAUSES = 12
_MOST_TRIED = 12  # sentences, for one that yields a label


class Causes:
    def __init__(self, account: Account, exclusions: Sequence[Exclusion], models: Models) -> None:
        self._account, self._told, self._models = account, account.told, models
        excluded = {each.sentence for each in exclusions}
        excluded -= {index for index in excluded if account.named[index] or account.blaming(index)}
        self._candidates = [i for i in account.told if i not in excluded and self._may_state_cause(i)]
        self._section = [index for index in self._candidates if self._told[index].section == "cause"]
        rooted = [
            index for index in self._section if search("root", self._told[index].heading)
        ] or self._section
        self._lone = rooted if len(rooted) == 1 else []

    def using(self, models: Models) -> "Causes":
        """Return a copy that has other weights, and the features that are already worked out."""
        other = copy(self)
        other._models = models
        return other

    def choose(self) -> tuple[list[Statement], list[Statement]]:
        """Return the causes, and a reserve for when a corpus shows the first to be its template's words."""
        if stated := self._labelled() or self._concluded():
            return _distinct(stated), []
        chosen = self._listed() or self._verdict() or self._best(self.options)
        used = {cause.sentence for cause in chosen}
        reserves = self._best({i: each for i, each in self.options.items() if i not in used})
        return _distinct(chosen), reserves[:1]

    @cached_property
    def options(self) -> dict[int, Features]:
        """The features of each sentence that may state the cause, and of `NONE`."""
        options = {
            index: self._account.as_cause(index)
            for index in self._candidates
            if not self._account.only_repeats(index)
        }
        return options | {NONE: self._account.as_no_cause()}

    def complements(self, first: int, chances: Mapping[int, float]) -> dict[int, Features]:
        """Return the features of each sentence that there is room to quote beside the `first`."""
        room = LONGEST_QUOTE - 1 - size(quotable(self._told[first].text))
        return {
            index: self._account.as_complement(index, first) | {"as_cause": log(likelihood)}
            for index, likelihood in chances.items()
            if index not in (first, NONE) and size(quotable(self._told[index].text)) <= room
        }

    def evidence(self, quote: tuple[int, ...], chances: Mapping[int, float]) -> Features:
        """Return the features that tell how likely a quote, with its best sentence first, is to be right."""
        return {
            "bias": 1,
            "quoted": _log_odds(sum(chances[index] for index in quote)),
            "no_cause": _log_odds(chances[NONE]),
            "explains": self._explains(quote[0]),
        }

    def quote(self, first: int, chances: Mapping[int, float]) -> tuple[int, ...]:
        """Return the sentence, and the one that best completes it, unless no other could be the cause."""
        others = ranked(self.complements(first, chances), self._models.complement)
        is_leaning = search("leaning", self._told[first].text)
        return (first, *islice(others, 1)) if is_leaning or chances[first] < 0.97 else (first,)

    def labels(self, index: int) -> list[str]:
        """Return the causes that a sentence gives. It gives none if they could not be understood alone."""
        account, text = self._account, self._told[index].text
        is_terse = (
            account.is_note
            or (index in self._section and len(self._section) <= _VERDICT)
            or index in self._lone
        )
        if account.named[index] and (is_terse or size(text) <= 3 * _LONGEST_NAME):
            labels = account.named[index]
        else:
            labels = [
                (terse_label if is_terse else full_label)(text, account.blaming(index), account.vocabulary)
            ]
        return [alone for label in labels if (alone := self._alone(label, index))]

    def _alone(self, label: str, index: int) -> str:
        before, after = (self._account.beside(index, step) for step in (-1, 1))
        return standing_alone(label, before, after, self._account.vocabulary)

    def _may_state_cause(self, index: int) -> bool:
        line, steps = self._told[index], self._account.steps[index]
        if line.section == "title" and not steps and not is_amiss(line.text) and not has(line.text, "change"):
            return False
        if line.text.endswith(("?", "？")) or line.section == "excluded" or is_unknown(line.text):
            return False
        if self._account.named[index]:
            return True
        is_unreal = steps and not any(step.is_real for step in steps)
        is_well = has(line.text, "all_clear") and not is_amiss(line.text)
        is_empty = is_well or index in self._account.unknown or search("futile", line.text)
        is_denied = search("no_cause", line.text) or search("no_evidence", line.text)
        return not is_unreal and not is_denied and (not is_empty or bool(self._account.blaming(index)))

    def _labelled(self) -> list[Statement]:
        """Return the causes of the "Root cause:" lines. They outrank a plain "Statement:"."""
        account, told = self._account, self._told
        lines = [index for index in account.section("cause") if told[index].labelled]
        found = []
        for index in [index for index in lines if search("root", told[index].heading)] or lines:
            text = told[index].text
            rest = [i for i in self._section if i > index and told[i].paragraph == told[index].paragraph]
            if rest and size(text) > _LONGEST_NAME and not is_amiss(text) and not account.blaming(index):
                # The label opens a whole paragraph, which sets the scene first.
                found += self._best({i: self.options[i] for i in (index, *rest, NONE) if i in self.options})
                continue
            steps = (step for step in account.blaming(index) if step.is_backward and not step.effect)
            blamed = next((step.source for step in steps), text)
            for label in account.named[index] or filter(None, [given_cause(blamed, account.vocabulary)]):
                found.append(Statement(label, index, self._is_guess(index), (index, *rest[:1])))
        return [each for each in found if not each.doubtful] or found

    def _concluded(self) -> list[Statement]:
        """Return what a note, or a write-up's last sentences, call the cause in so many words."""
        account, told = self._account, self._told
        last = [index for index in list(told)[-_VERDICT:] if told[index].section not in ("plans", "lessons")]
        named = [index for index in self._candidates if account.is_note or index in last]
        labels = [(i, self._alone(label, i)) for i in named for label in account.named[i]]
        return [Statement(label, i) for i, label in labels if label and not self._is_doubted(i)]

    def _listed(self) -> list[Statement]:
        """Return the items of a list of causes. A list of steps, or of events in order, is none."""
        told = self._told
        section = self._section or self._account.section("factors") * self._account.is_note
        items = [index for index in section if told[index].item and not is_stamped(told[index].text)]
        if not items or any(self._account.named[i] or search("why", told[i].text) for i in section):
            return []
        if items[0] != section[0] and not search("promise", told[section[section.index(items[0]) - 1]].text):
            return []
        if len(items) > 2 and sum(size(told[index].text) for index in items) > _LONGEST_ITEM * len(items):
            return []
        steps, vocabulary = self._account.blaming, self._account.vocabulary
        labels = {i: terse_label(told[i].text, steps(i), vocabulary) for i in items[:_MOST_CAUSES]}
        return [Statement(label, i, self._is_doubted(i)) for i, label in labels.items() if label]

    def _verdict(self) -> list[Statement]:
        """Return the cause in a cause section that has only one sentence."""
        return [
            Statement(label, index, self._is_doubted(index))
            for index in self._lone
            for label in self.labels(index)
        ]

    def _best(self, options: Mapping[int, Features]) -> list[Statement]:
        chances = ranked(options, self._models.cause)
        likely = [index for index in islice(chances, _MOST_TRIED) if index != NONE]
        if likely and self._is_guess(likely[0]):
            firm = [i for i in likely if self._explains(i) and not self._is_guess(i)]
            likely = [i for i in firm if chances[i] >= _GUESS * chances[likely[0]]] + likely
        labelled = ((index, self.labels(index)) for index in likely)
        first, labels = next(((index, labels) for index, labels in labelled if labels), (NONE, []))
        if not labels:
            return []
        quote = self.quote(first, chances)
        certainty = round(chance(score(self.evidence(quote, chances), self._models.certainty)), 3)
        doubtful = certainty < _EVEN or self._is_doubted(first)
        causes = [Statement(label, first, doubtful, quote, certainty) for label in labels]
        for index in self._separate(first, chances):
            is_doubted = doubtful or self._is_doubted(index)
            causes += [Statement(label, index, is_doubted, (), certainty) for label in self.labels(index)]
        return causes

    def _separate(self, first: int, chances: Mapping[int, float]) -> Iterator[int]:
        """Yield the sentences that name another cause beside the first, or tell of a further fault."""
        account, told = self._account, self._told
        others = [index for index in chances if index not in (first, NONE)]
        if account.named[first]:
            yield from (i for i in others if account.named[i] and told[i].paragraph == told[first].paragraph)
        elif account.is_note and any(has(line.text, "further") for line in told.values()):
            roots = (
                i for i in others if account.blaming(i) and not self.options[i]["is_explained_elsewhere"]
            )
            yield from islice((i for i in roots if len(account.terms[i] & account.terms[first]) < 2), 1)

    def _explains(self, index: int) -> bool:
        return any(self.options[index].get(name) for name in _EXPLAINING)

    def _is_guess(self, index: int) -> bool:
        line = self._told[index]
        is_hedged = has(line.text, "guessing") or (line.section == "cause" and has(line.heading, "guessing"))
        is_confirmed = any(step.mood == "confirmed" for step in self._account.steps[index])
        return not is_confirmed and (is_hedged or index in self._account.unknown)

    def _is_doubted(self, index: int) -> bool:
        """Return whether the writer hedges, or says as the last word that the cause is not known."""
        told, account = self._told, self._account
        unknown = [
            i
            for i in account.section("cause")
            if is_unknown(told[i].text) or search("no_cause", told[i].text)
        ]
        unknown += [
            i for i in account.unknown if not is_stamped(told[i].text) and search("lasting", told[i].text)
        ]
        is_settled = account.named[index] and index > max(unknown, default=NONE)
        return self._is_guess(index) or bool(unknown and not is_settled)


def _distinct(causes: list[Statement]) -> list[Statement]:
    first = {cause.label.casefold(): cause for cause in reversed(causes[:_MOST_CAUSES])}
    return [cause for cause in causes if first.get(cause.label.casefold()) is cause]


def _log_odds(likelihood: float) -> float:
    """Return the log odds, held within 1 in 200 either way: past that, the ranking says nothing more."""
    likelihood = min(max(likelihood, 0.005), 0.995)
    return log(likelihood / (1 - likelihood))
