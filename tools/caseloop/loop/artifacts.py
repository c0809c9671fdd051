"""An iteration's per-case files: a document for one case, and JSON Lines for a corpus."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec
from msgspec.structs import replace

from caseloop.formats.diagnosis import Diagnosis, read_diagnosis
from caseloop.formats.document import convert, dump_json, dump_json_lines, json_lines, parse_json
from caseloop.formats.questions import Attempt
from caseloop.formats.verdict import Verdict, parse_verdict, read_verdict
from caseloop.loop.layout import IterationFiles
from caseloop.loop.plan import Plan
from caseloop.text.decoding import read_text

if TYPE_CHECKING:
    from caseloop.formats.graph import Graph
    from caseloop.stages.agent.result import Answer
    from caseloop.stages.judge.result import Judged

T = TypeVar("T")

_CITED_CASES = 5  # were each diagnosis to list all of a cause's cases, the file would grow quadratically


class _Report(msgspec.Struct, omit_defaults=True):
    id: str
    report: str
    derived_query: str = ""


class Artifacts:
    """Mappings are by case id. A large file that several steps read is parsed once."""

    def __init__(self, plan: Plan) -> None:
        self._case_id = plan.case_id
        self._layout = plan.layout
        self._parsed: dict[object, tuple[object, Any]] = {}

    def graph(self, files: IterationFiles) -> "Graph":
        from caseloop.formats.graph import read_graph

        return self._once(read_graph, files.ckg)

    def reports(self, files: IterationFiles) -> dict[str, str]:
        if not self._layout.is_corpus:
            return {self._case_id: read_text(files.agent_report)}
        records = (convert(raw, _Report, source) for raw, source in _records(files.agent_report))
        return {record.id: record.report for record in records}

    def derived_queries(self, files: IterationFiles) -> dict[str, str]:
        """Return what the agent was asked about the cases that have no query of their own."""
        lines = _records(files.agent_report) if self._layout.is_corpus else ()
        records = (convert(raw, _Report, source) for raw, source in lines)
        return {record.id: record.derived_query for record in records if record.derived_query}

    def diagnoses(self, files: IterationFiles) -> dict[str, Diagnosis]:
        if not self._layout.is_corpus:
            return {self._case_id: read_diagnosis(files.diagnosis)}
        records = (convert(raw, Diagnosis, source) for raw, source in _records(files.diagnosis))
        return {diagnosis.id: diagnosis for diagnosis in records}

    def attempts(self, files: IterationFiles) -> tuple[Attempt, ...]:
        return tuple(convert(raw, Attempt, source) for raw, source in _records(files.attempts))

    def verdicts(self, files: IterationFiles) -> dict[str, Verdict]:
        if not self._layout.is_corpus:
            return {self._case_id: read_verdict(files.verdict)}
        return self._once(_read_verdicts, files.verdict)

    def dump_answers(
        self, files: IterationFiles, answers: "Mapping[str, Answer]", derived: Mapping[str, str]
    ) -> dict[Path, bytes]:
        if not self._layout.is_corpus:
            (answer,) = answers.values()
            return {files.agent_report: answer.report.encode(), files.diagnosis: dump_json(answer.diagnosis)}
        return {
            files.agent_report: dump_json_lines(
                _Report(case, each.report, derived.get(case, "")) for case, each in answers.items()
            ),
            files.diagnosis: dump_json_lines(_abridged(each.diagnosis) for each in answers.values()),
        }

    def dump_verdicts(self, files: IterationFiles, judged: "Mapping[str, Judged]") -> dict[Path, bytes]:
        paths = str(self._layout.human_report), str(files.agent_report)
        documents = [each.dump(case, *paths) for case, each in judged.items()]
        if not self._layout.is_corpus:
            return {files.verdict: documents[0]}
        return {files.verdict: b"".join(msgspec.json.format(each, indent=-1) + b"\n" for each in documents)}

    def _once(self, read: Callable[[Path], T], path: Path) -> T:
        """Return the parsed file. The last one of each kind is remembered until it is rebuilt."""
        try:
            status = path.stat()
        except OSError:
            return read(path)
        stamp = path, status.st_ino, status.st_size, status.st_ctime_ns
        if self._parsed.get(read, (None,))[0] != stamp:
            self._parsed[read] = stamp, read(path)
        value: T = self._parsed[read][1]
        return value


def _records(path: Path) -> Iterator[tuple[object, str]]:
    for number, line in json_lines(read_text(path)):
        source = f"{path}: line {number}"
        yield parse_json(line, source), source


def _read_verdicts(path: Path) -> dict[str, Verdict]:
    verdicts = (parse_verdict(raw, source) for raw, source in _records(path))
    return {verdict.case_name: verdict for verdict in verdicts}


def _abridged(diagnosis: Diagnosis) -> Diagnosis:
    causes = tuple(replace(cause, cases=cause.cases[:_CITED_CASES]) for cause in diagnosis.causes)
    return replace(diagnosis, causes=causes)
