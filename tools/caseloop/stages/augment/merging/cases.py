"""Writing what one case states into the graph."""

from collections import Counter
from collections.abc import Sequence
from functools import cache, cached_property, partial
from itertools import combinations

from caseloop.formats.case import Case
from caseloop.formats.document import as_stored
from caseloop.formats.glossary import Glossary
from caseloop.formats.graph import EntityType, reach
from caseloop.formats.reading import Reading
from caseloop.formats.record import Record, is_record, sections_of
from caseloop.matching.conditions import SIGNS
from caseloop.matching.observations import Observations, Observer, Statement
from caseloop.matching.topology import EXAMPLES
from caseloop.reader.cues import has
from caseloop.reader.quotes import quote_of
from caseloop.stages.augment.draft import Citation, Draft, node_id
from caseloop.stages.augment.merging.causes import CauseIndex
from caseloop.stages.augment.merging.limits import breaches
from caseloop.text.measurements import threshold_label
from caseloop.text.names import Key, key_of, opposed, refines
from caseloop.text.terms import fold, has_digit

_STEP_TYPES = ("Symptom", "Observation", "Component", "Conclusion")
_OPENING = 30  # sentences; a later limit ends a chain only if the chain speaks of it
_LONGEST_SIGN = 8  # terms
_LONGEST_SUBJECT = 160  # characters
_LONGEST_OPENING = 40  # characters; what stands for the whole write-up cites only how it begins


class Merger:
    """The state that one case's merge shares with the next."""

    def __init__(self, draft: Draft, observer: Observer, glossary: Glossary) -> None:
        self.draft, self.observer = draft, observer
        self.key = cache(partial(key_of, vocabulary=observer.vocabulary))
        self.causes = CauseIndex(draft, observer.vocabulary, glossary)
        self.examples = Counter(
            cause for case in draft.bank.values() if case.is_taught for cause in case.causes
        )
        self.conflicts: list[str] = []
        self._named: dict[tuple[str, Key], str] = {}
        for entity in draft.entities.values():
            if (
                entity.type != "RootCause"
                and not is_record(entity)
                and not {"quoted", "learnt", "threshold", "runbook"} & entity.attributes.keys()
            ):
                self._named.setdefault(self._identity(entity.type, entity.label), entity.id)

    def named(self, kind: EntityType, label: str, citation: Citation, **attributes: object) -> str:
        """Return the node for a thing, however its name is inflected or ordered."""
        identity = self._identity(kind, label)
        name = self._named.setdefault(
            identity, node_id(kind[:3].lower(), label, repr((identity[0], sorted(identity[1]))))
        )
        return self.draft.node(name, kind, label, citation, **attributes)

    def _identity(self, kind: str, label: str) -> tuple[str, Key]:
        # Alone, a word keeps its own form: a "sink" is not "sinking", and a "fall" need not be a "decline".
        is_bare = label.isascii() and label.isalpha()
        key = frozenset({label.lower()}) if is_bare else self.key(label)
        return "step" if kind in _STEP_TYPES else kind, key


def quote(draft: Draft, text: str, case_id: str) -> str:
    """Return the node for an observation, word for word."""
    return draft.node(
        node_id("obs", text, fold(text)), "Observation", text, Citation(case_id, text), quoted=True
    )


class CaseMerge:
    """Writes one case's reading into the draft."""

    def __init__(self, merger: Merger, case: Case, reading: Reading) -> None:
        self._merger, self._draft, self._key = merger, merger.draft, merger.key
        self._case, self._reading = case, reading
        self._texts = [each.text for each in reading.sentences]
        self._title = case.title or reading.title
        self._seen: Observations = merger.observer.observe(case.query)
        self._nodes: dict[str, str] = {}  # by the write-up's own name for each
        self._chains: dict[str, list[str]] = {}  # each cause's name and its effects' names
        self._guessed: set[str] = set()
        self._told: dict[str, dict[str, object]] = {}  # for each cause, how this write-up tells it

    def run(self) -> tuple[str, ...]:
        """Merge the case, and return the ids of its causes, the chief one first."""
        self._roots()
        self._links()
        self._symptoms(limited=self._limits())
        self._meanings()
        self._confirmations(spent=self._exclusions())
        blaming = {self._texts[cause.sentence].rstrip(".") for cause in self._reading.causes}
        for fix in (
            fix
            for fix in self._reading.fixes
            if fix.label.rstrip(".") not in blaming or has(fix.label, "curing", "repairing")
        ):
            action = self._merger.named("Action", fix.label, self._cite(fix.sentence))
            for cause in self._chains:
                self._draft.edge(action, cause, "PREVENTS", self._cite(fix.sentence))
        first = next(iter(self._texts), "")
        opening = Citation(self._case.id, f"{first} "[:_LONGEST_OPENING].rsplit(" ", 1)[0])
        self._record(opening)
        for one, other in combinations(sorted(self._chains), 2):
            self._draft.edge(one, other, "CORRELATES_WITH", opening)
        return tuple(self._chains)

    def _roots(self) -> None:
        reading, causes, labels = self._reading, self._merger.causes, self._case.root_causes
        stated = [root for root in reading.causes if not root.doubtful]
        for label in labels:
            shared = {root: len(self._key(root.label) & self._key(label)) for root in stated}
            root = max(shared, key=shared.__getitem__, default=None)
            if root and (shared[root] or len(labels) == 1):
                name = causes.labelled(label, root.label, self._cite(root.sentence))
                self._told.setdefault(name, {"quote": quote_of(root, reading.sentences)})
                self._root(name, root.label)
            else:
                self._root(causes.labelled(label, "", Citation(self._case.id, label)), label)
        for root in () if labels else reading.causes:
            effects = [
                link.effect for link in reading.links if link.cause == root.label and not link.inferred
            ]
            name = causes.worded(root.label, effects, self._cite(root.sentence), exact=root.doubtful)
            self._guessed |= {name} if root.doubtful and name not in self._chains else set()
            certainty = {"certainty": root.certainty} if root.certainty < 1 else {}
            self._told.setdefault(name, {"quote": quote_of(root, reading.sentences), **certainty})
            self._root(name, root.label)
        if not self._chains:  # its subject stands in, so that the write-up can still be found
            subject = (self._title or next(iter(self._texts), self._case.id))[:_LONGEST_SUBJECT]
            name = causes.worded(
                subject.rstrip(".。") or subject, (), Citation(self._case.id, subject), exact=True
            )
            self._guessed.add(name)
            self._told[name] = {"certainty": 0}
            self._root(name, subject)

    def _root(self, name: str, wording: str) -> None:
        steps = [(link.cause, link.effect) for link in self._reading.links if link.kind != "PREVENTS"]
        self._chains.setdefault(name, []).extend([wording, *reach(wording, steps)])
        self._nodes[wording] = name

    def _links(self) -> None:
        sources = {link.cause for link in self._reading.links}
        for link in self._reading.links:
            citation = self._cite(link.sentence)
            cause, effect = (
                self._step(name, "Observation" if name in sources else "Symptom", citation)
                for name in (link.cause, link.effect)
            )
            contraries = (
                (cause, effect, "PREVENTS" if link.kind == "CAUSES" else "CAUSES"),
                (effect, cause, link.kind),
            )
            if any(key in self._draft.relations for key in contraries):
                self._merger.conflicts.append(
                    f'{self._case.id}: "{link.cause}" {link.kind} "{link.effect}" '
                    "contradicts an earlier edge. Both are kept."
                )
            self._draft.edge(
                cause, effect, link.kind, citation, **({"inferred": True} if link.inferred else {})
            )

    def _limits(self) -> set[int]:
        """Add each broken limit as a sign of the cause, and return the sentences that tell of one."""
        limited = set()
        for number in self._reading.limits:
            citation = self._cite(number)
            for breach in breaches(self._texts[number], self._seen, self._merger.observer.vocabulary):
                label = threshold_label(breach.metric, SIGNS[breach.side], breach.threshold, breach.unit)
                identity = repr((sorted(breach.name), *breach[2:5]))
                name = self._draft.node(
                    node_id("sym", label, identity), "Symptom", label, citation,
                    metric=breach.metric, unit=breach.unit,
                    threshold=breach.threshold, threshold_type=breach.side,
                )  # fmt: skip
                metric = self._merger.named("Metric", breach.metric, citation, unit=breach.unit)
                self._draft.edge(metric, name, "ASSOCIATED_WITH", citation)
                limited.add(number)
                for cause in self._owners(breach.name):
                    self._draft.edge(name, cause, "INDICATES", citation, required=True)
                    if number < _OPENING or breach.name & self._key(" ".join(self._chains[cause][:50])):
                        self._end_chain(cause, name, breach.name, citation, self._chains[cause][::-1])
        return limited

    def _symptoms(self, limited: set[int]) -> None:
        """Add the symptoms. One is a step of the chain only if its cause is certain and has no other step."""
        for symptom in self._reading.symptoms:
            key, citation = self._key(symptom.label), self._cite(symptom.sentence)
            if symptom.sentence not in limited and not self._known(key):
                for cause in (cause for cause in self._owners(key) if cause not in self._guessed):
                    name = self._merger.named("Symptom", symptom.label, citation)
                    if len(self._chains[cause]) > 1 or "certainty" in self._told.get(cause, {}):
                        self._draft.edge(cause, name, "ASSOCIATED_WITH", citation)
                    else:
                        self._draft.edge(cause, name, "CAUSES", citation, inferred=True)

    def _end_chain(
        self, cause: str, symptom: str, key: Key, citation: Citation, steps: Sequence[str]
    ) -> None:
        """Link a symptom to the step that is worded most like it. The first of `steps` wins a tie."""
        if cause not in self._guessed:
            nearest = max(steps, key=lambda name: len(self._key(name) & key))
            self._draft.edge(self._nodes.get(nearest, cause), symptom, "CAUSES", citation, inferred=True)

    def _known(self, key: Key) -> str:
        """Return a node of this write-up that speaks of much the same thing, or ""."""
        for label, name in self._nodes.items():
            other = self._key(label)
            if 2 * len(key & other) > min(len(key), len(other)) and not opposed(key, other):
                return name
        return ""

    def _meant(self, key: Key) -> str:
        """Return the nearest node of this write-up whose name is this one with words added or left out."""
        keys = {name: self._key(label) for label, name in self._nodes.items()}
        nested = (name for name, own in keys.items() if refines(own, key) or refines(key, own))
        return min(nested, key=lambda name: len(keys[name] ^ key), default="")

    def _meanings(self) -> None:
        """Add what each sign indicates. A sign that is no code counts only if it points into the chain."""
        for each in self._reading.meanings:
            citation, terms = self._cite(each.sentence), self._key(each.sign)
            target = self._meant(self._key(each.meaning))
            is_code = len(terms) <= _LONGEST_SIGN and any(map(has_digit, terms))
            if is_code or (target and 1 < len(terms) <= _LONGEST_SIGN):
                target = target or self._merger.named("Component", each.meaning, citation)
                sign = self._merger.named("Observation", each.sign, citation)
                self._draft.edge(sign, target, "INDICATES", citation)

    def _exclusions(self) -> list[Statement]:
        """Add what was ruled out, and return the statements of the query that served to do so."""
        spent = []
        for each in self._reading.exclusions:
            statement = self._statement_for(each.grounds, self._key(each.hypothesis))
            spent += [statement] if statement else []
            observation = quote(self._draft, statement.text if statement else each.grounds, self._case.id)
            target = self._merger.named("Hypothesis", each.hypothesis, self._cite(each.sentence))
            self._draft.edge(observation, target, "RULES_OUT", self._cite(each.sentence))
        return spent

    def _statement_for(self, grounds: str, hypothesis: Key) -> Statement | None:
        """Return the observation that the grounds restate. One that names the hypothesis comes first."""
        terms = frozenset(self._merger.observer.vocabulary.terms(grounds))
        fits = {}
        for statement in self._seen.statements:
            own = {word.term.lstrip("!") for word in statement.words}
            if len(own & terms) >= max(2, len(own) / 2):
                fits[statement] = (bool(own & hypothesis), len(own & terms) / len(own))
        return max(fits, key=fits.__getitem__, default=None)

    def _confirmations(self, spent: Sequence[Statement]) -> None:
        """Keep a cause's first queries line by line, to check a later one for contradictions."""
        young = [cause for cause in self._chains if self._merger.examples[cause] < EXAMPLES]
        self._merger.examples.update(self._chains.keys() if self._case.query else ())
        for statement in self._seen.statements if young else ():
            for cause in self._owners(statement.subject):
                if cause in young and statement not in spent:
                    node = quote(self._draft, statement.text, self._case.id)
                    self._draft.edge(node, cause, "CONFIRMS", Citation(self._case.id, statement.text))

    def _record(self, citation: Citation) -> None:
        case, title = self._case, self._title
        is_told = all(each.text in case.report for each in self._seen.statements)
        record = Record(
            case.id,
            title,
            case.date or self._reading.date,
            case.source,
            sections_of(self._reading.sentences),
            taught="" if is_told or len(self._chains) > 1 else case.query,
        )
        name = node_id("case", case.id, case.id)
        self._draft.node(name, "Observation", title or case.id, citation, write_up=as_stored(record))
        for cause in self._chains:
            doubt = {"doubtful": True} if cause in self._guessed else {}
            self._draft.edge(name, cause, "ASSOCIATED_WITH", citation, **doubt, **self._told.get(cause, {}))

    def _owners(self, key: Key) -> list[str]:
        """Return those of the case's causes whose chains have most in common with the terms."""
        if len(self._chains) < 2:
            return list(self._chains)
        shared = {cause: [len(key & terms) for terms in own] for cause, own in self._terms_by_cause.items()}
        return [cause for cause, counts in shared.items() if counts == max(shared.values())]

    @cached_property
    def _terms_by_cause(self) -> dict[str, tuple[Key, Key]]:
        """For each cause, the terms of its chain, and of the reasoning that leads up to each link."""
        concludes = {
            link.sentence: cause
            for cause, chain in self._chains.items()
            for link in self._reading.links
            if link.cause in chain
        }
        reasoning: dict[str, set[str]] = {cause: set() for cause in self._chains}
        cause, limits = "", set(self._reading.limits)
        for number in reversed(range(len(self._texts))):
            cause = concludes.get(number, cause)
            if cause and number not in limits:
                reasoning[cause].update(self._key(self._texts[number]))
        return {
            cause: (frozenset().union(*map(self._key, chain)), frozenset(reasoning[cause]))
            for cause, chain in self._chains.items()
        }

    def _step(self, label: str, kind: EntityType, citation: Citation) -> str:
        if self._nodes.get(label) not in self._chains:
            self._nodes[label] = self._merger.named(kind, label, citation)
        return self._nodes[label]

    def _cite(self, sentence: int) -> Citation:
        return Citation(self._case.id, self._texts[sentence])
