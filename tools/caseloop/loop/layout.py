"""Where each file of a run lives. No other module spells these names."""

import re
from pathlib import Path

OUTPUT_ROOT = Path("output/closed_loop_runs")
RUNS = ".caseloop"  # hidden, so that it is not read as cases when the graph is kept among them
CORPUS = "corpus"


def run_folder(output_root: Path, run_id: str) -> Path:
    return output_root / f"run_{run_id}"


def memory_path(run: Path) -> Path:
    return run / "run.json"


def case_folder(case_id: str, number: int | None = None) -> str:
    """Return `case_02` for `case2`. A case whose id does not end in a number is the run's case 1."""
    if number is None:
        digits = re.search(r"[0-9]{1,9}$", case_id)
        number = int(digits[0]) if digits else 1
    return f"case_{number:02d}"


def iteration_name(number: int) -> str:
    return f"iter_{number:04d}"


class IterationFiles:
    """The paths of one iteration's files."""

    def __init__(self, folder: Path, subject: str) -> None:
        tag = f"{folder.name}_{subject}"
        report, record = ("jsonl", "jsonl") if subject == CORPUS else ("md", "json")
        self.folder = folder
        self.ckg = folder / f"ckg/candidate_ckg_{tag}.json"
        self.diff = folder / f"ckg/augmentation_diff_{tag}.json"
        self.notes = folder / f"ckg/notes_{tag}.txt"
        self.fix_db = folder / f"fix/fixes_{tag}.db"
        self.agent_report = folder / f"agent/agent_report_{tag}.{report}"
        self.diagnosis = folder / f"agent/diagnosis_{tag}.{record}"
        self.questions = folder / f"examiner/questions_{tag}.jsonl"
        self.attempts = folder / f"agent/practice_{tag}.jsonl"
        self.verdict = folder / f"judge/judge_result_{tag}.{record}"
        self.feedback = folder / f"feedback/feedback_{tag}.json"
        self.decision = folder / f"decision/decision_{tag}.json"

    def receipt(self, stage: str) -> Path:
        return self.folder / f".receipts/{stage}.json"

    def journal(self, stage: str) -> Path:
        return self.folder / f".receipts/{stage}.calls.jsonl"

    def log(self, stage: str) -> Path:
        return self.folder / f"logs/{stage}.log"


class Layout:
    """The paths of a run's files. `subject` is the folder of what it learns from: `case_02`, or `corpus`."""

    def __init__(self, root: Path, subject: str) -> None:
        self.root = root
        self.subject = subject
        self.is_corpus = subject == CORPUS
        self.memory = memory_path(root)
        self.human_report = root / f"inputs/human_report_{subject}.txt"
        self.prompt = root / f"inputs/prompt_{subject}.txt"
        if self.is_corpus:
            self.human_report = self.prompt = root / "inputs/cases.jsonl"
        self.skipped = root / "inputs/skipped_files.txt"
        self.published = root / "published.json"
        self.replaced = root / "replaced"
        self.data_source = root / "inputs/data_source.txt"
        self.base_ckg = root / "inputs/base_ckg_snapshot.json"
        self.base_fix_db = root / "inputs/base_fix_db_snapshot.db"
        self.best = root / subject / "best/best.json"
        self.practised = root / subject / "best/ckg.json"
        self.practised_receipt = root / ".receipts/practised.json"
        self.summary = root / "summary.json"
        self.page = root / "report.html"
        self.page_receipt = root / ".receipts/report.json"
        self.forgotten = root / ".receipts/forgotten"  # the ignored cases that `prune` has dealt with
        self.readings = root / ".cache/readings"
        self.documents = root / ".cache/documents"
        self.comments = root / "final_judge_comments.md"
        self.escalation = root / "escalation.md"
        self._iterations = root / subject / "iterations"
        self._known: dict[int, IterationFiles] = {}

    def iteration(self, number: int) -> IterationFiles:
        if number not in self._known:
            self._known[number] = IterationFiles(self._iterations / iteration_name(number), self.subject)
        return self._known[number]

    def iterations_after(self, number: int) -> list[Path]:
        found = self._iterations.glob("iter_[0-9][0-9][0-9][0-9]")
        return sorted(folder for folder in found if folder.name > iteration_name(number))
