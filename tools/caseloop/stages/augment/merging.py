"""Writing what one case states into the graph."""

from collections import Counter
from collections.abc import Sequence
from functools import cache, cached_property, partial
from itertools import combinations

from caseloop.formats.case import Case
from caseloop.formats.glossary import Glossary
from caseloop.formats.graph import EntityType
from caseloop.matching.conditions import SIGNS
from caseloop.matching.observations import Observations, Observer, Statement
from caseloop.stages.augment.causes import Causes
from caseloop.stages.augment.draft import Citation, Draft, node_id
from caseloop.stages.augment.limits import breaches
from caseloop.text.chains import mentions, reach
from caseloop.text.measurements import threshold_label
from caseloop.text.names import Key, key_of
from caseloop.text.terms import fold
from caseloop.text.writeup import WriteUp

EXAMPLES = 3  # so many cases of a cause are kept line by line; past that, its indicators speak for it

_STEP_TYPES = ("Symptom", "Observation", "Component", "Conclusion")
_OPENING = 30  # sentences; a later limit ends a chain only if the chain speaks of it
_LONGEST_PASSAGE = 2000


class Merger:
    """The state that one case's merge shares with the next."""

    def __init__(self, draft: Draft, observer: Observer, glossary: Glossary) -> None:
        self.draft, self.observer = draft, observer
        self.key = cache(partial(key_of, vocabulary=observer.vocabulary))
        self.causes = Causes(draft, observer.vocabulary, glossary)
        self.examples = Counter(cause for case in draft.bank.values() if case.query for cause in case.causes)
        self.conflicts: list[str] = []
        self._named: dict[tuple[str, Key], str] = {}
        for entity in draft.entities.values():
            if (
                entity.type != "RootCause"
                and not {"quoted", "learnt", "threshold"} & entity.attributes.keys()
            ):
                self._named.setdefault(self._identity(entity.type, entity.label), entity.id)

    def named(self, kind: EntityType, label: str, citation: Citation, **attributes: object) -> str:
        """The node for a thing, however its name is inflected or ordered."""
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
    """The node for a line of a query or a passage of a report, word for word."""
    return draft.node(
        node_id("obs", text, fold(text)), "Observation", text, Citation(case_id, text), quoted=True
    )


class CaseMerge:
    def __init__(self, merger: Merger, case: Case, writeup: WriteUp) -> None:
        self._merger, self._draft, self._key = merger, merger.draft, merger.key
        self._case, self._writeup = case, writeup
        self._seen: Observations = merger.observer.observe(case.query)
        self._nodes: dict[str, str] = {}  # by the write-up's own name for each
        self._chains: dict[str, list[str]] = {}  # each cause's name and its effects' names
        self._ended: set[str] = set()  # the causes whose chain has reached a symptom

    def run(self) -> tuple[str, ...]:
        """Returns the ids of the case's causes."""
        self._roots()
        self._links()
        self._symptoms()
        self._meanings()
        spent = self._exclusions()
        for fix in self._writeup.fixes:
            action = self._merger.named("Action", fix, self._cite(fix))
            for cause in self._owners(self._key(fix)):
                self._draft.edge(action, cause, "PREVENTS", self._cite(fix))
        self._record(spent)
        for one, other in combinations(sorted(self._chains), 2):
            self._draft.edge(one, other, "CORRELATES_WITH", self._cite(self._writeup.roots[-1].sentence))
        return tuple(self._chains)

    def _roots(self) -> None:
        writeup, causes = self._writeup, self._merger.causes
        stated = list(writeup.roots)
        for label in self._case.root_causes:
            alike = [root for root in stated if self._key(root.label) & self._key(label)]
            lone = len(stated) == len(self._case.root_causes) == 1 and writeup.names_cause
            root = max(
                alike,
                key=lambda r: len(self._key(r.label) & self._key(label)),
                default=stated[0] if lone else None,
            )
            wording = root.label if root and writeup.names_cause else ""
            name = causes.labelled(label, wording, self._cite(root.sentence if root else label))
            self._chains[name] = [label, *([wording, *reach(wording, writeup.links)] if wording else [])]
            self._nodes[wording or label] = name
        for root in [] if self._case.root_causes else stated:
            effects = [
                link.effect
                for link in writeup.links
                if link.cause == root.label and link.certainty != "inferred"
            ]
            name = causes.worded(
                root.label, effects, self._cite(root.sentence), exact=not writeup.names_cause
            )
            self._chains.setdefault(name, []).extend([root.label, *reach(root.label, writeup.links)])
            self._nodes[root.label] = name

    def _links(self) -> None:
        links = [link for link in self._writeup.links if link.effect]
        sources = {link.cause for link in links}
        for link in links:
            citation = self._cite(link.sentence)
            cause, effect = (
                self._step(name, "Observation" if name in sources else "Symptom", citation)
                for name in (link.cause, link.effect)
            )
            doubt = {link.certainty: True} if link.certainty in ("inferred", "guessed") else {}
            contrary = "PREVENTS" if link.kind == "CAUSES" else "CAUSES"
            if (cause, effect, contrary) in self._draft.relations or (
                effect,
                cause,
                link.kind,
            ) in self._draft.relations:
                self._merger.conflicts.append(
                    f'{self._case.id}: "{link.cause}" {link.kind} "{link.effect}" '
                    "contradicts an earlier edge. Both are kept."
                )
            self._draft.edge(cause, effect, link.kind, citation, **doubt)

    def _symptoms(self) -> None:
        """Each symptom ends the chain that comes nearest to it."""
        limited = set()
        opening = {each.text for each in [s for s in self._writeup.sentences if s.prose][:_OPENING]}
        for breach in breaches(self._writeup.figures, self._seen):
            citation = self._cite(breach.sentence)
            label = threshold_label(breach.metric, SIGNS[breach.side], breach.threshold, breach.unit)
            name = self._draft.node(
                node_id("sym", label, repr((sorted(breach.name), *breach[2:5]))), "Symptom", label, citation,
                metric=breach.metric, unit=breach.unit,
                threshold=breach.threshold, threshold_type=breach.side,
            )  # fmt: skip
            limited.add(breach.sentence)
            for cause in self._owners(breach.name):
                self._draft.edge(name, cause, "INDICATES", citation, required=True)
                if breach.sentence in opening or breach.name & self._key(" ".join(self._chains[cause][:50])):
                    self._end_chain(cause, name, breach.name, citation)
        for label, sentence in self._writeup.symptoms:
            key = self._key(label)
            if sentence not in limited and not any(mentions(key, self._key(name)) for name in self._nodes):
                name = self._merger.named("Symptom", label, self._cite(sentence))
                for cause in self._owners(key):
                    self._end_chain(cause, name, key, self._cite(sentence))

    def _end_chain(self, cause: str, symptom: str, key: Key, citation: Citation) -> None:
        if not self._writeup.names_cause and not self._case.root_causes:
            return  # a write-up's subject is not known to cause anything
        steps = [name for name in reversed(self._chains[cause]) if name in self._nodes]
        if cause in self._ended:
            steps.reverse()  # where the words do not say, the root is the one step that surely leads to it
        self._ended.add(cause)
        nearest = max(steps, key=lambda name: len(self._key(name) & key), default="")
        self._draft.edge(self._nodes.get(nearest, cause), symptom, "CAUSES", citation, inferred=True)

    def _meanings(self) -> None:
        for sign, meaning, sentence in self._writeup.meanings:
            citation = self._cite(sentence)
            known = (
                name for label, name in self._nodes.items() if mentions(self._key(meaning), self._key(label))
            )
            target = next(known, "") or self._merger.named("Component", meaning, citation)
            self._draft.edge(self._merger.named("Observation", sign, citation), target, "INDICATES", citation)

    def _exclusions(self) -> list[Statement]:
        """Returns the statements of the query that served to rule something out."""
        spent = []
        for hypothesis, grounds, sentence in self._writeup.exclusions:
            statement = self._statement_for(grounds, self._key(hypothesis))
            spent += [statement] if statement else []
            observation = quote(self._draft, statement.text if statement else grounds, self._case.id)
            target = self._merger.named("Hypothesis", hypothesis, self._cite(sentence))
            self._draft.edge(observation, target, "RULES_OUT", self._cite(sentence))
        return spent

    def _statement_for(self, grounds: str, hypothesis: Key) -> Statement | None:
        """The observation that the grounds restate. One that names the hypothesis comes first."""
        terms = frozenset(self._merger.observer.vocabulary.terms(grounds))
        fits = {}
        for statement in self._seen.statements:
            own = {word.term.lstrip("!") for word in statement.words}
            if len(own & terms) >= max(2, len(own) / 2):
                fits[statement] = (bool(own & hypothesis), len(own & terms) / len(own))
        return max(fits, key=fits.__getitem__, default=None)

    def _record(self, spent: Sequence[Statement]) -> None:
        """Keep the observations, measures and passages by which a later incident can be recognised."""
        young = [
            cause for cause in self._chains if not self._case.query or self._merger.examples[cause] < EXAMPLES
        ]
        self._merger.examples.update(self._chains.keys() if self._case.query else ())
        for statement in self._seen.statements if young else ():
            for cause in self._owners(statement.subject):
                if cause in young and statement not in spent:
                    node = quote(self._draft, statement.text, self._case.id)
                    self._draft.edge(node, cause, "CONFIRMS", self._cite(statement.text))
        for sentence, measures, _ in self._writeup.figures:
            for measure in (measure for measure in measures if measure.unit and measure.name):
                node = self._merger.named("Metric", measure.label, self._cite(sentence), unit=measure.unit)
                for cause in self._owners(measure.name):
                    self._draft.edge(node, cause, "ASSOCIATED_WITH", self._cite(sentence))
        for passage in self._passages() if young else ():
            for cause in young:
                self._draft.edge(
                    quote(self._draft, passage, self._case.id), cause, "ASSOCIATED_WITH", self._cite(passage)
                )

    def _passages(self) -> list[str]:
        told = {root.sentence for root in self._writeup.roots if root.sentence.rstrip(".。") == root.label}
        told |= {exclusion.sentence for exclusion in self._writeup.exclusions} | set(self._writeup.fixes)
        told |= {statement.line for statement in self._seen.statements}
        texts = (each.text[:_LONGEST_PASSAGE] for each in self._writeup.sentences if each.text not in told)
        return [text for text in texts if self._merger.observer.vocabulary.terms(text)]

    def _owners(self, key: Key) -> list[str]:
        """Of the case's causes, those whose chains have most in common with the terms."""
        if len(self._chains) < 2:
            return list(self._chains)
        shared = {cause: [len(key & terms) for terms in own] for cause, own in self._territories.items()}
        return [cause for cause, counts in shared.items() if counts == max(shared.values())]

    @cached_property
    def _territories(self) -> dict[str, tuple[Key, Key]]:
        """For each cause, the terms of its chain, and of the reasoning that leads up to each link."""
        concludes = {
            link.sentence: c
            for c, chain in self._chains.items()
            for link in self._writeup.links
            if link.cause in chain
        }
        opening = {each.sentence for each in self._writeup.figures if each.limits}
        reasoning: dict[str, set[str]] = {cause: set() for cause in self._chains}
        cause = ""
        for sentence in reversed(self._writeup.sentences):
            cause = concludes.get(sentence.text, cause)
            if cause and sentence.text not in opening:
                reasoning[cause].update(self._key(sentence.text))
        return {
            cause: (frozenset().union(*map(self._key, chain)), frozenset(reasoning[cause]))
            for cause, chain in self._chains.items()
        }

    def _step(self, label: str, kind: EntityType, citation: Citation) -> str:
        if self._nodes.get(label) not in self._chains:
            self._nodes[label] = self._merger.named(kind, label, citation)
        return self._nodes[label]

    def _cite(self, sentence: str) -> Citation:
        return Citation(self._case.id, sentence)
