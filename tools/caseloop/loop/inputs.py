"""What a run starts from. Each source is read once, so an edit during a run cannot mix two versions."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from caseloop.build.files import read_if_present
from caseloop.errors import InputError
from caseloop.formats.case import Case, is_corpus, read_case
from caseloop.formats.document import dump_json, parse_json
from caseloop.formats.fixes import parse_fixes
from caseloop.loop.plan import Plan
from caseloop.loop.summary import read_summary
from caseloop.text.decoding import read_bytes, read_text

if TYPE_CHECKING:
    from caseloop.formats.graph import Graph

_EMPTY_GRAPH = dump_json({"entities": [], "relations": [], "metadata": {}})


class Inputs:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan

    @cached_property
    def case(self) -> Case:
        if is_corpus(self._plan.data):
            raise InputError(f"{self._plan.data}: a loop runs on one case file, not a folder or JSON Lines.")
        return read_case(self._plan.data, self._plan.case_id)

    @cached_property
    def base_ckg(self) -> bytes:
        path, _ = self._base_paths
        return read_text(path).encode() if path else _EMPTY_GRAPH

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
        _ = self.case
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

    def snapshot(self) -> dict[Path, bytes]:
        layout = self._plan.layout
        return {
            layout.human_report: f"{self.case.report}\n".encode(),
            layout.prompt: f"{self.case.query}\n".encode(),
            layout.data_source: f"{self._plan.data}\n".encode(errors="replace"),
            layout.base_ckg: self.base_ckg,
        } | ({layout.base_fix_db: self.base_fix_db} if self.base_fix_db else {})

    @cached_property
    def _base_paths(self) -> tuple[Path | None, Path | None]:
        base = self._plan.base
        if base is None:
            return self._plan.base_ckg, self._plan.base_fix_db
        if not base.layout.summary.exists():
            raise InputError(f"its base case {base.case_id} has not finished. Run that case first.")
        best = base.layout.iteration(read_summary(base.layout.summary).best_iter)
        return best.ckg, best.fix_db
