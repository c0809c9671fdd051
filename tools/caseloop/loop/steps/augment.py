"""The step that learns a candidate graph."""

from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from caseloop.build.code import digest_code
from caseloop.build.files import read_if_present
from caseloop.build.receipts import Fingerprint, digest_value
from caseloop.engines.base import Material
from caseloop.formats.document import dump_json
from caseloop.formats.feedback import read_feedback
from caseloop.formats.fixes import dump_fixes, parse_fixes
from caseloop.loop import digests
from caseloop.loop.steps.step import Product, Step
from caseloop.services.call import Call
from caseloop.text.decoding import read_bytes
from caseloop.text.inert import printable


class AugmentStep(Step):
    stage = "augment"
    purpose = "learn a candidate graph"

    def reads(self) -> tuple[Path, ...]:
        layout, last = self._plan.layout, self._previous
        base = (last.ckg, last.fix_db, last.feedback) if last else (layout.base_ckg,)
        return *dict.fromkeys((layout.human_report, layout.prompt)), *base

    def writes(self) -> tuple[Path, ...]:
        notes = (self.files.notes,) if self._is_corpus or self._spends_tokens else ()
        return self.files.ckg, self.files.diff, self.files.fix_db, *notes

    def fingerprint(self) -> Fingerprint:
        cases = {self._each("query"): self._inputs.queries, self._each("report"): self._inputs.reports}
        if self._inputs.corrections:  # not shared: a case's reading does not depend on them
            cases["the corrections file"] = digest_value((self._inputs.corrections, self._inputs.identities))
            cases["the corrections' version"] = digest_code("caseloop.stages.augment.correcting.notes")
        if moves := self._inputs.practice.moves:
            cases["the case of a question"] = digest_value(moves)
        if self._inputs.practice.rounds.all and self._previous:
            cases["the teaching's version"] = digest_code("caseloop.stages.augment.practice")
        return self._shared() | cases

    def produce(self, call: Call) -> Product:
        from caseloop.formats.diff import diff_graphs
        from caseloop.formats.graph import dump_graph
        from caseloop.stages.augment import practice
        from caseloop.stages.augment.correcting import corrections
        from caseloop.stages.augment.correcting.notes import absent_notes, undone_notes

        last, roster, listed = self._previous, self._inputs.intake.roster, self._inputs.corrections
        if read_if_present(pruned := self._plan.layout.forgotten) != digests.of_ignores(listed):
            pruned.unlink(missing_ok=True)  # a case that was pruned may be coming back
        base = self._artifacts.graph(last) if last else self._inputs.base_graph
        call.fix_db = base_db = read_bytes(last.fix_db) if last else self._inputs.base_fix_db
        material = Material(
            self._inputs.cases,
            corrections.pending(base, roster, listed),
            fixes=parse_fixes(base_db, str(last.fix_db if last else "")) if base_db else (),
            feedback=read_feedback(last.feedback) if last else None,
            withhold=True,
        )
        learnt = self._engines[self.stage].augment(material, call, self._calls(call, self._shared()))
        learnt = corrections.completed(learnt, roster, listed)
        # A case that is read again gets a new record, which must have the questions of its old one.
        asked = [each.question for each in material.feedback.practice] if material.feedback else []
        lessons = [*practice.questions_in(base), *self._inputs.practice.teachable(asked)]
        graph = practice.with_moves(practice.taught(learnt.graph, lessons), self._inputs.practice.moves)
        learnt = replace(learnt, graph=graph)
        diff = diff_graphs(base, learnt.graph, learnt.conflicts)
        now = datetime.now(UTC).isoformat(timespec="seconds")
        files = {
            self.files.ckg: dump_graph(learnt.graph),
            self.files.diff: dump_json(diff),
            self.files.fix_db: learnt.fix_db or dump_fixes(learnt.fixes, now, base_db),
        }
        # The project's file is about all its cases, and a run of one case lacks the others.
        is_whole = self._is_corpus or self._plan.settings.corrections
        notes = absent_notes(learnt.graph) if is_whole else ()
        notes += undone_notes(base, listed)
        notes += (*learnt.notes, *(f"conflict: {text}" for text in learnt.conflicts))
        if self.files.notes in self.writes():
            files[self.files.notes] = "".join(f"{printable(note)}\n" for note in notes).encode()
        headline = (
            f"entities {len(learnt.graph.entities)} ({_change(diff.added_entities, diff.removed_entities)}), "
            f"relations {len(learnt.graph.relations)} "
            f"({_change(diff.added_relations, diff.removed_relations)})"
        )
        headline += f", questions taught {len(asked):,}" if asked else ""
        return Product(files, headline, notes)

    def _shared(self) -> dict[str, str | None]:
        if last := self._previous:
            return self._engine() | {
                "the previous graph": digests.of_file(last.ckg, digests.graph),
                "the previous fix DB": digests.of_file(last.fix_db, digests.fixes),
                "the previous feedback": digests.of_file(last.feedback, digests.feedback),
            }
        found = self._engine() | {
            "the base graph": self._inputs.base_digest,
            "the base fix DB": digests.of_bytes(self._inputs.base_fix_db, digests.fixes),
        }
        if not self._inputs.cases:  # done offline, whichever engine learns
            found["the glossary"] = digest_value(self._engines.glossary)
            found["the refit's version"] = digest_code("caseloop.stages.augment.offline")
        return found


def _change(added: tuple[object, ...], removed: tuple[object, ...]) -> str:
    return f"+{len(added)}" + (f", -{len(removed)}" if removed else "")
