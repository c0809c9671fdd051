"""What a run starts from. Each source is read once, so an edit during a run cannot mix two versions."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from caseloop.build.files import read_if_present
from caseloop.build.receipts import digest_value
from caseloop.errors import InputError
from caseloop.formats.case import Case
from caseloop.formats.corrections import Correction, corrections_beside, read_corrections
from caseloop.formats.document import dump_json, dump_json_lines, parse_json
from caseloop.formats.fixes import parse_fixes
from caseloop.loop import digests
from caseloop.loop.plan import Plan
from caseloop.loop.summary import read_summary
from caseloop.reader.cases import Corpus, read_case, read_corpus
from caseloop.text.decoding import read_bytes, read_text
from caseloop.text.inert import printable

if TYPE_CHECKING:
    from caseloop.formats.graph import Graph

_EMPTY_GRAPH = dump_json({"entities": [], "relations": [], "metadata": {}})


class _Head(msgspec.Struct):
    """A graph's metadata, which is quick to read without the rest."""

    metadata: dict[str, object] | None = None


class Inputs:
    """`cases` and `base_ckg` stand in for the files that the plan names.

    The `ignored` files are known to hold no cases, so they are neither read nor reported as skipped.
    """

    def __init__(
        self,
        plan: Plan,
        cases: Sequence[Case] | Corpus | None = None,
        base_ckg: bytes | None = None,
        *,
        ignored: Sequence[Path | None] = (),
    ) -> None:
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
        if plan.layout.is_corpus:
            return read_corpus(plan.data, list(filter(None, self._ignored)))
        return Corpus((read_case(plan.data, plan.case_id),))

    @cached_property
    def cases(self) -> tuple[Case, ...]:
        plan, corpus = self._plan, self.corpus
        if not (corpus.named and plan.base_ckg and plan.data):
            return corpus.cases
        return corpus.beside(self.base_graph, plan.data)

    @cached_property
    def unretracted(self) -> tuple[Case, ...]:
        if not self._plan.layout.is_corpus:
            return self.cases
        from caseloop.stages.augment.retraction import retracted

        try:
            metadata = msgspec.json.decode(self.base_ckg, type=_Head).metadata or {}
        except msgspec.DecodeError:
            metadata = self.base_graph.metadata
        barred = retracted(metadata).union(self._plan.retract)
        return tuple(case for case in self.cases if case.id not in barred)

    @cached_property
    def corrections(self) -> tuple[Correction, ...]:
        """Without a file, the base graph keeps its own, unless the file that is gone was beside it."""
        file, base = self._plan.corrections, self._plan.base_ckg
        if file and os.path.lexists(file):
            return read_corrections(file)
        if not base or b'"corrections"' not in self.base_ckg:
            return ()
        from caseloop.stages.augment.corrections import corrections_in

        is_own = file and os.path.realpath(file) == os.path.realpath(corrections_beside(base))
        return () if is_own else corrections_in(self.base_graph)

    @cached_property
    def heeded(self) -> tuple[Case, ...]:
        """The cases to test: those that are neither retracted nor ignored."""
        ignored = {each.case for each in self.corrections if each.ignore}
        return tuple(case for case in self.unretracted if case.id not in ignored)

    @cached_property
    def judged(self) -> tuple[Case, ...]:
        return tuple(case for case in self.heeded if case.query)

    @cached_property
    def unasked(self) -> tuple[str, ...]:
        """The ids of the cases with no query."""
        return tuple(case.id for case in self.heeded if not case.query)

    def tested(self, derived: Mapping[str, str]) -> list[Case]:
        """The cases that have a query, their own or a `derived` one."""
        cases = (
            replace(case, query=derived[case.id]) if case.id in derived else case for case in self.heeded
        )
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
        if self._given_base is not None:
            return self._given_base
        path, _ = self._base_paths
        return read_text(path).encode() if path else _EMPTY_GRAPH

    @cached_property
    def base_digest(self) -> str:
        return digests.of_bytes(self.base_ckg, digests.graph)

    @cached_property
    def base_fix_db(self) -> bytes:
        """Empty if there is none."""
        _, path = self._base_paths
        return read_bytes(path) if path else b""

    @cached_property
    def base_graph(self) -> "Graph":
        from caseloop.formats.graph import parse_graph

        source = str(self._base_paths[0])
        return parse_graph(parse_json(self.base_ckg.decode(), source), source)

    def check(self) -> None:
        """Refuse bad input. A base run's graph is left out: it may not be built yet."""
        plan = self._plan
        self._check_placement()
        _ = self.cases, self.corrections
        if not plan.layout.is_corpus and not self.heeded:
            raise InputError(
                f"{plan.case_id}: a correction ignores this case, so there is nothing to test. "
                "Run another case, or remove that correction."
            )
        for path in filter(None, (plan.base_ckg, plan.base_fix_db)):
            if path.resolve().is_relative_to(plan.layout.root.resolve()):
                raise InputError(
                    f"{path}: a run cannot start from one of its own files, which it would replace. "
                    "Choose another run id, or copy the file out."
                )
        # What matches the snapshot was checked when that was taken, and a large graph is slow to parse.
        if plan.base_ckg and self.base_ckg != read_if_present(plan.layout.base_ckg):
            _ = self.base_graph
        if plan.retract:
            from caseloop.stages.augment.retraction import check_retraction

            check_retraction(self.base_graph, self.cases, plan.retract)
        if plan.base_fix_db:
            parse_fixes(self.base_fix_db, str(plan.base_fix_db))

    def snapshot(self) -> dict[Path, bytes]:
        layout = self._plan.layout
        if layout.is_corpus:
            skipped = [printable(str(each)) for each in self.corpus.skipped]
            files = {layout.prompt: dump_json_lines(self.cases), layout.skipped: _listed(skipped)}
        else:
            (case,) = self.cases
            files = {layout.human_report: _listed([case.report]), layout.prompt: _listed([case.query])}
        files |= {layout.data_source: _listed([self._plan.data or ""]), layout.base_ckg: self.base_ckg}
        return files | ({layout.base_fix_db: self.base_fix_db} if self.base_fix_db else {})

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
        if not (best_iter := read_summary(base.layout.summary).best_iter):
            raise InputError(f"its base case {base.case_id} has no graph yet. Raise that case's budget.")
        best = base.layout.iteration(best_iter)
        return best.ckg, best.fix_db


def _listed(lines: Sequence[object]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode(errors="replace")
