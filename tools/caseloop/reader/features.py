"""The one place that describes a sentence: named features in. weights.toml says what each is worth.

To teach the reader something, add a feature here or a cue in text/tables/reports.*.toml, and refit with
`python -m benchmarks.refit DATA`. A feature depends on a language only through those tables.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from math import exp, fsum, log
from typing import NamedTuple

from caseloop.formats.weights import Features
from caseloop.reader.account import Account
from caseloop.reader.cues import cues_in, has, search, without
from caseloop.reader.dates import is_stamped, without_stamp
from caseloop.reader.labels import LONGEST_LABEL, is_amiss, size, topics
from caseloop.reader.ranking import NONE
from caseloop.reader.repairs import is_repair, repairs_in

_CAUSE_CUES = ("fault", "mistake", "change", "finding", "planning", "unreal", "reporting", "recovered")
_FIX_CUES = ("curing", "reporting", "responding", "negating", "fault")
_SOON = 3  # sentences from a repair to the recovery that it is credited with
_QUESTION = "What was the root cause of the incident?"

# Given a question and sentences, the log odds that each sentence answers it.
Answerer = Callable[[str, tuple[str, ...]], Sequence[float]]


class _Group(NamedTuple):
    """Some sentences, and in how many of them each term is."""

    members: frozenset[int]
    counts: Counter[str]


class Describer:
    """Gives each sentence of an account its features as a cause, a part of a quote, or a fix."""

    def __init__(self, account: Account, answerer: Answerer | None = None) -> None:
        self.account, self._told, self._answerer = account, account.told, answerer

    def as_cause(self, index: int) -> Features:
        account, line = self.account, self._told[index]
        text, steps, terms = without_stamp(line.text), account.blaming(index), account.terms[index]
        following = account.blaming(index + 1) if account.beside(index, 1) else []
        return {
            **self._place(index),
            **self._as_answer.get(index, {}),
            **_wording(text, _CAUSE_CUES, ("problem_was", "past_perfect")),
            "names_the_cause": bool(account.named[index]),
            "blames_the_incident_on": any(step.is_backward and not step.effect for step in steps),
            "gives_a_reason": any(step.is_backward for step in steps),
            "gives_an_effect": any(step.cause and not step.is_backward for step in steps),
            "next_is_its_effect": any(not step.cause for step in following[:1]),
            "is_confirmed": any(step.mood == "confirmed" for step in steps),
            "is_explained_elsewhere": self._is_explained(index),
            "answers_last_why": index in self._last_answer,
            "is_amiss_in_cause_section": line.section == "cause" and is_amiss(text),
            "is_first_mistake": index == self._firsts.get("mistake"),
            "tells_a_symptom": index in self._symptoms.members,
            "is_central": sum(self._everything.counts[term] > 2 for term in terms) / (len(terms) + 3),
            "tells_the_response": has(text, "responding", "curing") or bool(search("deed_first", text)),
            "shares_title": self._shared(index, self._title, 3),
            "shares_repairs": self._shared(index, self._repairs, 4),
            "shares_plans": self._shared(index, self._plans, 4),
            "shares_explanations": self._shared(index, self._explanations, 6),
            "repeats_symptoms": self._shared(index, self._symptoms, len(terms) + 1),
        }

    def as_no_cause(self) -> Features:
        """Return the features of the answer that the write-up gives no cause at all."""
        return {
            "none": 1,
            "none_if_long": log(1 + len(self._told)),
            "none_if_unknown": bool(self.account.unknown),
        }

    def as_complement(self, index: int, first: int, likelihood: float) -> Features:
        """Return a sentence's features as the second of a quote. `likelihood` is its own as the cause."""
        own, other = self.account.terms[index], self.account.terms[first]
        is_near = self.account.are_together(index, first)
        return {
            "as_cause": log(likelihood),
            "is_full_title": self._told[index].section == "title" and len(own) > 2,
            "in_same_section": is_near,
            "is_leant_on": is_near and index == first - 1 and bool(search("leaning", self._told[first].text)),
            "repeats_first": len(own & other) / (len(own) + 1),
        }

    def as_quote(self, quote: Sequence[int], chances: Mapping[int, float]) -> Features:
        """Return the features that tell how certain a quote is. Its best sentence comes first."""
        terms, named = self.account.terms, self.account.named
        quoted = frozenset().union(*(terms[index] for index in quote))
        agreeing = (p * len(terms[i] & quoted) / len(terms[i]) for i, p in chances.items() if terms.get(i))
        return {
            "bias": 1,
            "likely_sentences_agree": _log_odds(sum(agreeing)),
            "answer_share": 2 * sum(self._as_answer.get(i, {}).get("answer_share", 0) for i in quote),
            "no_cause": _log_odds(chances[NONE]),
            "is_called_the_cause": any(named[i] or self._told[i].section == "cause" for i in quote),
        }

    def as_fix(self, index: int, cause: int | None) -> Features:
        """Return a sentence's features as the fix, given which sentence tells the cause."""
        account, line = self.account, self._told[index]
        text = without_stamp(line.text)
        later = [self._told[each].text for each in range(index + 1, index + 1 + _SOON) if each in self._told]
        broken = account.terms[cause] if cause is not None and cause != index else frozenset()
        is_pending = line.section == "fix" and line.item and not search("deed", text)
        return {
            **self._place(index),
            **({"in_fix": 0, "in_plans": 1} if is_pending else {}),
            **_wording(text, _FIX_CUES, ("leaning", "deed_first", "cure")),
            "has_undoing": has(without(text, "recovered"), "undoing"),  # "was restored" is only an outcome
            "repairs": min(len(repairs_in(text)), 3) / 3,
            "sums_up_a_repair": line.section in ("", "summary") and is_repair(text),
            "is_credited": is_repair(text) and has(text, "recovered", "curing"),
            "tells_a_symptom": index in self._symptoms.members,
            "is_specific": log(1 + min(len(account.terms[index]), LONGEST_LABEL)),
            "has_address": "://" in text,
            "is_first_undoing": index == self._firsts.get("undoing"),
            "recovery_follows": any(has(each, "recovered") for each in (text, *later)),
            "explains": bool(account.blaming(index) or account.named[index]),
            "is_the_cause": index == cause,
            "precedes_the_cause": cause is not None and index < cause and account.are_together(index, cause),
            "shares_cause": min(len(account.terms[index] & broken), 3) / 3,
        }

    def explains(self, index: int) -> bool:
        """Return whether the writer offers the sentence as an explanation, by its words or its place."""
        return index in self._explanations.members or index in self._last_answer

    def only_repeats(self, index: int) -> bool:
        """Return whether a sentence says no more than the first that tells the symptom."""
        account, sign = self.account, min(self._symptoms.members, default=index)
        is_same = (
            index > sign and len(account.terms[index]) > 1 and account.terms[index] <= account.terms[sign]
        )
        return (
            is_same and not account.blaming(sign) and not account.blaming(index) and not account.named[index]
        )

    def _place(self, index: int) -> Features:
        line = self._told[index]
        return {
            f"in_{line.section or 'opening'}": 1,
            "in_long_section": log(self._lengths[line.section]),
            "is_timed": is_stamped(line.text) or is_stamped(line.heading),
            "length": log(1 + min(size(without_stamp(line.text)), LONGEST_LABEL)),
            "leads_in": line.text.endswith((":", "：")),
        }

    def _shared(self, index: int, group: _Group, enough: int) -> float:
        """Return, from 0 to 1, how many of the sentence's terms some other sentence of the group has."""
        own = index in group.members
        return min(sum(group.counts[term] > own for term in self.account.terms[index]), enough) / enough

    def _group(self, members: Iterable[int]) -> _Group:
        members = frozenset(members)
        return _Group(members, Counter(term for index in members for term in self.account.terms[index]))

    def _having(self, *kinds: str) -> list[int]:
        return [index for index, line in self._told.items() if has(line.text, *kinds)]

    def _is_explained(self, index: int) -> bool:
        """Return whether what the sentence blames is an effect in another sentence, and so not the root."""
        blamed = [topics(step.cause, self.account.vocabulary) for step in self.account.blaming(index)[:1]]
        effects = ((own, *each) for own in blamed if own for each in self._effects.get(min(own), ()))
        return any(
            other != index and own <= effect and len(effect) <= 2 * len(own) + 1
            for own, other, effect in effects
        )

    @cached_property
    def _as_answer(self) -> dict[int, Features]:
        """Each sentence's features as a model's answer to `_QUESTION`, if there is a model to ask."""
        if not self._answerer or not self._told:
            return {}
        strengths = self._answerer(_QUESTION, tuple(line.text for line in self._told.values()))
        best = max(strengths)
        odds = [exp((each - best) / 2) for each in strengths]  # halved, as the model is too sure of itself
        total = fsum(odds)
        return {
            index: {"answer_strength": max(strength - best, -12) / 4, "answer_share": own / total}
            for index, strength, own in zip(self._told, strengths, odds, strict=True)
        }

    @cached_property
    def _effects(self) -> dict[str, list[tuple[int, frozenset[str]]]]:
        """The terms of each step's effect, with its sentence, under each of those terms."""
        effects: dict[str, list[tuple[int, frozenset[str]]]] = {}
        for index in self._told:
            for terms in (
                topics(step.effect, self.account.vocabulary) for step in self.account.blaming(index)
            ):
                for term in terms:
                    effects.setdefault(term, []).append((index, terms))
        return effects

    @cached_property
    def _everything(self) -> _Group:
        return self._group(self._told)

    @cached_property
    def _title(self) -> _Group:
        return self._group(self.account.section("title"))

    @cached_property
    def _symptoms(self) -> _Group:
        return self._group(self.account.section("symptom") + self.account.section("", "summary")[:1])

    @cached_property
    def _explanations(self) -> _Group:
        blaming = [index for index in self._told if self.account.named[index] or self.account.blaming(index)]
        return self._group(self.account.section("cause") + blaming + self._having("mistake"))

    @cached_property
    def _repairs(self) -> _Group:
        return self._group(self.account.section("fix") + self._having("curing"))

    @cached_property
    def _plans(self) -> _Group:
        return self._group(self.account.section("plans"))

    @cached_property
    def _last_answer(self) -> list[int]:
        """The last "why?", whose answer may share its sentence, and the sentence after it."""
        asked = [index for index, line in self._told.items() if search("why", line.text)]
        return [index + step for index in asked[-1:] for step in (0, 1)]

    @cached_property
    def _firsts(self) -> dict[str, int]:
        """For each kind of cue, the first sentence below the title that has one."""
        body = [(index, line) for index, line in self._told.items() if line.section != "title"]
        return {kind: index for index, line in reversed(body) for kind in cues_in(line.text)}

    @cached_property
    def _lengths(self) -> Counter[str]:
        return Counter(line.section for line in self._told.values())


def _wording(text: str, kinds: Sequence[str], patterns: Sequence[str]) -> Features:
    found = [kind for kind in kinds if has(text, kind)] + [name for name in patterns if search(name, text)]
    return {f"has_{name}": 1 for name in found}


def _log_odds(likelihood: float) -> float:
    """Return the log odds, held within 1 in 200 either way: past that, a ranking says nothing more."""
    likelihood = min(max(likelihood, 0.005), 0.995)
    return log(likelihood / (1 - likelihood))
