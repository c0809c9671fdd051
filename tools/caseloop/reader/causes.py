"""Choosing a write-up's causes: those that it states outright, or else its best-ranked sentence."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice

from msgspec.structs import replace

from caseloop.formats.reading import Exclusion, Statement
from caseloop.formats.weights import Features, chance, score
from caseloop.reader import stated
from caseloop.reader.cues import has
from caseloop.reader.dates import is_stamped
from caseloop.reader.features import Describer
from caseloop.reader.labels import is_amiss, size
from caseloop.reader.quotes import LONGEST_QUOTE, quotable
from caseloop.reader.ranking import NONE, Models, ranked

_EVEN = 0.5  # a cause that is less certain than this is doubtful
_GUESS = 0.25  # what a guess is worth beside an explanation, as it can only ever give a doubtful cause
_RIVAL = 0.2  # of the best sentence's chance, for an explanation of something else to be a second cause
_RUNNER_UP = 0.4  # the certainty of such a second cause, as most are only a step or a symptom
_UNRIVALLED = 0.9  # a sentence this likely is quoted alone
_MOST_TRIED = 12  # sentences, for one that yields a label


class Causes:
    def __init__(self, describer: Describer, exclusions: Sequence[Exclusion]) -> None:
        self._describer, account = describer, describer.account
        self._account = account
        excluded = {each.sentence for each in exclusions}
        excluded -= {index for index in excluded if account.named[index] or account.blaming(index)}
        self._candidates = [i for i in account.told if i not in excluded and account.may_state_cause(i)]

    def choose(self, models: Models) -> tuple[list[Statement], list[Statement]]:
        """Return the causes, and a reserve for when a corpus shows the first to be its template's words."""
        account, candidates = self._account, self._candidates
        if chosen := stated.labelled(account) or stated.concluded(account, candidates):
            return _distinct(chosen), []
        verdict = stated.verdict(account, candidates)
        chosen = (
            stated.lone(account, verdict) or self._listed(models) or self._best(self.options, models, verdict)
        )
        if chosen and has(chosen[0].label, "fault", "mistake") and not has(chosen[0].label, "form"):
            return _distinct(chosen), []  # no template says that
        used = {cause.sentence for cause in chosen}
        rest = {index: features for index, features in self.options.items() if index not in used}
        return _distinct(chosen), self._best(rest, models)[:1]

    @cached_property
    def options(self) -> dict[int, Features]:
        """The features of each sentence that may state the cause, and of `NONE`."""
        fresh = (index for index in self._candidates if not self._describer.only_repeats(index))
        return {index: self._describer.as_cause(index) for index in fresh} | {
            NONE: self._describer.as_no_cause()
        }

    def complements(self, first: int, chances: Mapping[int, float]) -> dict[int, Features]:
        """Return the features of each likely sentence that there is room to quote beside the `first`."""
        told = self._account.told
        room = LONGEST_QUOTE - 1 - size(quotable(told[first].text))
        return {
            index: self._describer.as_complement(index, first, likelihood)
            for index, likelihood in islice(chances.items(), 2 * _MOST_TRIED)
            if index not in (first, NONE) and size(quotable(told[index].text)) <= room
            if self._adds_to(index, first)
        }

    def _listed(self, models: Models) -> list[Statement]:
        """Return a list's causes. In a long write-up, any one item may be only a part of the cause."""
        causes = stated.listed(self._account, self._candidates)
        if self._account.is_note or not causes:
            return causes
        chances = ranked(self.options, models.cause)
        judged = (self._judged(cause, chances, models) for cause in causes)
        return [replace(cause, certainty=max(cause.certainty, _EVEN)) for cause in judged]

    def _best(
        self, options: Mapping[int, Features], models: Models, verdict: Sequence[int] = ()
    ) -> list[Statement]:
        """Return the likeliest sentence's cause, and perhaps a second. The writer's `verdict` comes first."""
        account, chances = self._account, ranked(options, models.cause)
        likely = [index for index in islice(chances, _MOST_TRIED) if index != NONE]
        if likely and account.is_guess(likely[0]):
            least = _GUESS * chances[likely[0]]
            likely = [index for index in likely if chances[index] >= least and self._is_firm(index)] + likely
        if account.is_postmortem:  # its cause section may hold only a remark
            verdict = [index for index in verdict if chances.get(index, 0) >= _GUESS * max(chances.values())]
        likely.sort(key=lambda index: index not in verdict)
        first = next((index for index in likely if account.labels(index, terse=account.is_note)), NONE)
        is_only_seen = (
            first != NONE and options[first]["tells_a_symptom"] and not self._describer.explains(first)
        )
        if is_only_seen and account.is_doubted(first) and chances[NONE] > chances[first]:
            return []  # where the writer does not know the cause, what was seen is not offered as one
        causes: list[Statement] = []
        for index in (first, *self._separate(first, likely, chances)) if first != NONE else ():
            for label in account.labels(index, terse=account.is_note):
                cause = self._judged(Statement(label, index), chances, models)
                certainty = min(each.certainty for each in (*causes, cause))  # so that the first stays first
                if index != first and not self._announces_several:
                    certainty = min(certainty, _RUNNER_UP)
                doubtful = certainty < _EVEN or account.is_doubted(index) or self._only_describes(index)
                causes.append(replace(cause, certainty=certainty, doubtful=doubtful))
        return causes

    def _judged(self, cause: Statement, chances: Mapping[int, float], models: Models) -> Statement:
        """Return the cause with its quote and its certainty."""
        is_enough = chances.get(cause.sentence, 0) >= _UNRIVALLED
        others = {} if is_enough else ranked(self.complements(cause.sentence, chances), models.complement)
        quote = (cause.sentence, *islice(others, 1))
        certainty = chance(score(self._describer.as_quote(quote, chances), models.certainty))
        return replace(cause, quote=quote, certainty=round(certainty, 3))

    def _separate(self, first: int, likely: Sequence[int], chances: Mapping[int, float]) -> Iterator[int]:
        """Yield at most one more sentence that gives a cause, and not the first one's in other words."""
        account, terms = self._account, self._account.terms
        for index in likely:
            is_root = self._is_firm(index) and not self.options[index]["is_explained_elsewhere"]
            is_root = is_root and not self.options[index]["tells_the_response"]
            is_other = index != first and 3 * len(terms[index] & terms[first]) <= len(terms[index])
            is_rival = not account.is_note and chances[index] >= _RIVAL * chances[first]
            is_rival = is_rival and is_amiss(account.told[index].text)
            if is_root and is_other and (self._announces_several or is_rival):
                yield index
                return

    @cached_property
    def _announces_several(self) -> bool:
        told = self._account.told.values()
        return self._account.is_note and any(has(line.text, "further") for line in told)

    def _only_describes(self, index: int) -> bool:
        """Return whether the sentence explains nothing, and is only a symptom, a task or a plain event."""
        line = self._account.told[index]
        is_event = (self._account.is_postmortem or is_stamped(line.text)) and not is_amiss(line.text)
        is_other = line.section in ("title", "plans") or self.options[index]["tells_a_symptom"] or is_event
        return bool(is_other) and not self._describer.explains(index)

    def _is_firm(self, index: int) -> bool:
        """Return whether the sentence explains what did happen, and is no guess and no plan."""
        account = self._account
        is_plan = account.is_postmortem and self.options[index].get("has_planning")
        return self._describer.explains(index) and not account.is_guess(index) and not is_plan

    def _adds_to(self, index: int, first: int) -> bool:
        """Return whether a sentence explains, stands close to the `first`, or is about the same thing."""
        account = self._account
        if not account.is_postmortem or self._describer.explains(index):
            return True
        is_near = account.are_together(index, first) and abs(index - first) <= 2
        is_related = is_near or not account.terms[index].isdisjoint(account.terms[first])
        return is_related and account.told[index].section != "title"


def _distinct(causes: list[Statement]) -> list[Statement]:
    first = {cause.label.casefold(): cause for cause in reversed(causes[: stated.MOST_CAUSES])}
    return [cause for cause in causes if first.get(cause.label.casefold()) is cause]
