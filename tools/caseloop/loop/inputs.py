"""What a run starts from. Each source is read once, so an edit during a run cannot mix two versions."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from caseloop.build.files import read_if_present
from caseloop.build.receipts import digest_value
from caseloop.documents.naming import did_you_mean
from caseloop.errors import InputError
from caseloop.formats.case import Case
from caseloop.formats.corrections import Correction, corrections_beside
from caseloop.formats.document import dump_json, dump_json_lines
from caseloop.formats.fixes import parse_fixes
from caseloop.formats.graph import Graph, dump_graph
from caseloop.formats.roster import Roster
from caseloop.loop import digests
from caseloop.loop.corrections import graph_from
from caseloop.loop.plan import Plan
from caseloop.loop.practice import Practice
from caseloop.loop.rosters import metadata_from, roster_from, stored_retractions, stored_roster, upgraded_file
from caseloop.loop.summary import delivered_graph, read_summary
from caseloop.reader.cases import Corpus, read_case, read_corpus
from caseloop.reader.corrections import holds_secret, read_corrections, read_corrections_text
from caseloop.reader.file_cache import FileCache
from caseloop.stages.augment.correcting.intake import Intake, Origin, barred_notes, merged, retracted, take_in
from caseloop.stages.augment.correcting.subjects import ignored_in, with_identities
from caseloop.text.decoding import read_bytes, read_text
from caseloop.text.inert import printable


class Inputs:
    """What a run starts from. `cases` and `base_ckg` stand in for the files that the plan names.

    The `ignored` files are known to hold no cases, so they are neither read nor reported as skipped.
    `out` is the graph that the run will replace. Its cases keep their ids, and unless the plan has a base
    graph or `replaces` it, those that came from elsewhere are the base.
    """

    def __init__(
        self,
        plan: Plan,
        cases: Sequence[Case] | Corpus | None = None,
        base_ckg: bytes | None = None,
        *,
        ignored: Sequence[Path | None] = (),
        out: tuple[Path, bytes | None] | None = None,
    ) -> None:
        self._out = out
        self._files: FileCache | None = None
        self._ignored = ignored
        self._plan = plan
        self._given_cases = cases
        self._given_base = base_ckg

    @cached_property
    def corpus(self) -> Corpus:
        """The cases as their files give them, whatever the base graph holds."""
        plan = self._plan
        if self._given_cases is not None or plan.data is None:
            given = self._given_cases or ()
            return given if isinstance(given, Corpus) else Corpus(tuple(given))
        self._files = FileCache(plan.layout.documents)
        if plan.layout.is_corpus:
            return read_corpus(
                plan.data,
                list(filter(None, (*self._ignored, plan.questions))),
                plan.settings.columns,
                self._files,
            )
        return Corpus((read_case(plan.data, plan.case_id, cache=self._files),))

    @cached_property
    def intake(self) -> Intake:
        return self._take_in(self.corrections)

    @cached_property
    def cases(self) -> tuple[Case, ...]:
        """The cases to learn and test: those that are neither ignored nor retracted."""
        if not self._plan.layout.is_corpus and not self.intake.cases:
            raise InputError(
                f"{self._plan.case_id}: a correction ignores this case, so there is nothing to test. "
                "Run another case, or remove that correction."
            )
        return tuple(case for case in self.intake.cases if case.id not in self._barred)

    @cached_property
    def practice(self) -> Practice:
        return Practice(
            self._plan, self.intake, self._known, self.corrections, self.base_ckg, self._last_graph
        )

    @cached_property
    def notes(self) -> list[str]:
        """What became of the cases that are not learnt as they were read."""
        return [*self.intake.notes, *barred_notes(self.intake.cases, self._barred)]

    @property
    def secret_notes(self) -> list[str]:
        """A sentence on each file that holds a secret."""
        notes, file = self.corpus.secret_notes, self._plan.corrections
        if file and file.exists() and holds_secret(read_corrections_text(file), self._listed):
            notes.append(f"{file} holds a credential or an e-mail address, which is masked. Remove it there.")
        return notes

    @cached_property
    def corrections(self) -> tuple[Correction, ...]:
        return (*self._listed, *self.retractions)

    @cached_property
    def retractions(self) -> tuple[Correction, ...]:
        """The corrections that the plan's retractions add."""
        if not self._plan.retract:
            return ()
        known, now = self._known, self._take_in(self._listed)
        said = (
            {each.case for each in self._listed if each.ignore} - known.cases.keys() - now.roster.cases.keys()
        )
        said |= self._barred | (ignored_in(self._listed, known) & known.cases.keys())
        said |= now.ignored - known.cases.keys()
        added = []
        for name in (name for name in self._plan.retract if name not in said):
            roster = known if name in known.cases else now.roster
            if name not in roster.cases:
                raise InputError(
                    f'Cannot retract "{name}": the graph has no such case.{did_you_mean(name, roster.cases)} '
                    "`caseloop list` shows the ids."
                )
            added.append(with_identities(Correction(name, ignore=True), roster))
        return tuple(added)

    @cached_property
    def identities(self) -> str:
        """The digest of which case each correction is about."""
        return digest_value({key: each.case for key, each in self.intake.roster.subjects.items()})

    @cached_property
    def judged(self) -> tuple[Case, ...]:
        return tuple(case for case in self.cases if case.query)

    @cached_property
    def unasked(self) -> tuple[str, ...]:
        """The ids of the cases with no query."""
        return tuple(case.id for case in self.cases if not case.query)

    def tested(self, derived: Mapping[str, str]) -> list[Case]:
        """Return the cases that have a query, their own or a `derived` one."""
        cases = (replace(case, query=derived[case.id]) if case.id in derived else case for case in self.cases)
        return [case for case in cases if case.query]

    @cached_property
    def queries(self) -> str:
        """The digest of what the agent is asked."""
        return digest_value([(case.id, case.query) for case in self.judged])

    @cached_property
    def reports(self) -> str:
        """The digest of what the experts say."""
        return digest_value([replace(case, query="") for case in self.cases])

    @cached_property
    def base_ckg(self) -> bytes:
        """The graph to start from, without the cases that are ignored or have been renamed."""
        intake, data = self.intake, self._stored_base
        if self._out and self._out[1] and self._keeps_foreign and intake.foreign:
            if self._given_base is not None:
                return self._given_base
            data = upgraded_file(self._out[1], str(self._out[0]))
            leaving = (self._known.cases.keys() - intake.staying) | intake.ignored
        elif not (leaving := intake.leaving(self._base_roster.cases)):
            return data
        from caseloop.stages.augment.correcting.corrections import without_cases

        graph = graph_from(data, str(self._base_paths[0] or (self._out and self._out[0])))
        left = without_cases(graph, leaving, intake.ignored & intake.staying)
        return data if left is graph else dump_graph(left)

    @cached_property
    def base_digest(self) -> str:
        return digests.of_bytes(self.base_ckg, digests.graph)

    @cached_property
    def base_fix_db(self) -> bytes:
        """Empty if there is none."""
        _, path = self._base_paths
        if not path:
            return b""
        from caseloop.stages.augment.correcting.masking import carried_fixes

        return carried_fixes(read_bytes(path), str(path), self.intake.leaving(self._base_roster.cases))

    @cached_property
    def base_graph(self) -> Graph:
        return graph_from(self.base_ckg, str(self._base_paths[0]))

    def check(self) -> None:
        """Refuse bad input. A base run's graph is left out: it may not be built yet."""
        plan = self._plan
        self._check_placement()
        _ = self.corpus, self._listed, plan.base or (self.cases, self.practice)
        for path in filter(None, (plan.base_ckg, plan.base_fix_db)):
            if path.resolve().is_relative_to(plan.layout.root.resolve()):
                raise InputError(
                    f"{path}: a run cannot start from one of its own files, which it would replace. "
                    "Choose another run id, or copy the file out."
                )
        # What matches the snapshot was checked when that was taken, and a large graph is slow to parse.
        if plan.base_ckg and self.base_ckg != read_if_present(plan.layout.base_ckg):
            _ = self.base_graph
        if plan.base_fix_db:
            parse_fixes(self.base_fix_db, str(plan.base_fix_db))

    def keep_documents(self) -> None:
        """Save what the files were parsed into. The caller holds the run's lock."""
        if self._files:
            self._files.save({case.report for case in self.cases})

    def snapshot(self) -> dict[Path, bytes]:
        layout = self._plan.layout
        if layout.is_corpus:
            skipped = [printable(str(each)) for each in self.corpus.skipped]
            files = {layout.prompt: dump_json_lines(self.cases), layout.skipped: _as_lines(skipped)}
        else:
            (case,) = self.cases
            files = {layout.human_report: _as_lines([case.report]), layout.prompt: _as_lines([case.query])}
        files |= {layout.data_source: _as_lines([self._plan.data or ""]), layout.base_ckg: self.base_ckg}
        return files | ({layout.base_fix_db: self.base_fix_db} if self.base_fix_db else {})

    def _take_in(self, corrections: Sequence[Correction]) -> Intake:
        plan, held = self._plan, self._base_roster.cases
        home = Path(os.path.realpath(self._out[0])).parent if self._out else plan.settings.folder
        origin = Origin.of(plan.data, home) if plan.data else Origin()
        return take_in(
            self.corpus, origin, self._known, corrections, held=held, keeps_foreign=self._keeps_foreign
        )

    @property
    def _keeps_foreign(self) -> bool:
        return bool(self._out and self._out[1]) and not self._plan.base_ckg and not self._plan.replaces

    @cached_property
    def _listed(self) -> tuple[Correction, ...]:
        """Without a file, the base graph keeps its own, unless the file that is gone was beside it."""
        file, base = self._plan.corrections, self._plan.base_ckg
        if file and os.path.lexists(file):
            return read_corrections(file)
        if not base or (file and os.path.realpath(file) == os.path.realpath(corrections_beside(base))):
            return ()
        if b'"corrections"' not in self._stored_base:
            return ()
        from caseloop.stages.augment.correcting.corrections import corrections_in

        return corrections_in(graph_from(self._stored_base, str(base)))

    @cached_property
    def _known(self) -> Roster:
        """The cases of the base graph, and of the graph that this run last gave."""
        return merged(self._base_roster, stored_roster(self._last_graph))

    @cached_property
    def _last_graph(self) -> bytes | None:
        return (self._out and self._out[1]) or read_if_present(self._plan.layout.iteration(1).ckg)

    @cached_property
    def _base_roster(self) -> Roster:
        return roster_from(self._stored_base, str(self._base_paths[0]))

    @cached_property
    def _barred(self) -> set[str]:
        metadata = metadata_from(self._stored_base, str(self._base_paths[0]))
        return retracted(metadata) if self._plan.layout.is_corpus else set()

    @cached_property
    def _stored_base(self) -> bytes:
        if self._given_base is not None and not self._keeps_foreign:
            return self._given_base
        path, _ = self._base_paths
        if path:
            return upgraded_file(read_text(path).encode(), str(path))
        return _empty_graph(stored_retractions(self._out[1]) if self._out and self._keeps_foreign else [])

    def _check_placement(self) -> None:
        data, root = self._plan.data, self._plan.layout.root.resolve()
        if data and root.is_relative_to(data.resolve()):
            is_hidden = any(part.startswith(".") for part in root.relative_to(data.resolve()).parts)
            if not is_hidden:
                raise InputError(
                    f"{data}: holds the run's own folder, whose files would be read as cases. "
                    "Move the cases to a folder of their own."
                )

    @cached_property
    def _base_paths(self) -> tuple[Path | None, Path | None]:
        base = self._plan.base
        if base is None:
            return self._plan.base_ckg, self._plan.base_fix_db
        if not base.layout.summary.exists():
            raise InputError(f"its base case {base.case_id} has not finished. Run that case first.")
        if not (summary := read_summary(base.layout.summary)).best_iter:
            raise InputError(f"its base case {base.case_id} has no graph yet. Raise that case's budget.")
        return delivered_graph(base.layout, summary), base.layout.iteration(summary.best_iter).fix_db


def _empty_graph(barred: Sequence[str]) -> bytes:
    return dump_json({"entities": [], "relations": [], "metadata": {"retracted": barred} if barred else {}})


def _as_lines(lines: Sequence[object]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode(errors="replace")
