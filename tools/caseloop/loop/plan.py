"""Which runs a command asks for, and everything that each of them is told."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

import msgspec

from caseloop.config.settings import ENGINE_STAGES, EXAMINED_STAGES, FILE_NAME, Settings, check_name
from caseloop.config.variables import (
    RememberedRun,
    Variables,
    apply_variables,
    check_variables,
    is_dry,
    merge,
    override_note,
    overrides,
    read_memory,
)
from caseloop.errors import InputError
from caseloop.loop.layout import CORPUS, OUTPUT_ROOT, Layout, case_folder, memory_path, run_folder
from caseloop.reader.cases import is_corpus
from caseloop.text.messages import unknown_name

PROJECT_CORRECTIONS = "ckg.corrections.yaml"


class Plan(msgspec.Struct, frozen=True, kw_only=True):
    """One run. It starts from `base_ckg`, from the best graph of the `base` run, or from nothing.

    `data` is None when the cases come from no file. The file of `corrections` need not exist yet.
    Nor need the file of `questions`, which an examiner would create.
    A run that `replaces` a graph may drop the cases that came into it from elsewhere.
    """

    case_id: str
    run_id: str
    data: Path | None
    settings: Settings
    layout: Layout
    base_ckg: Path | None = None
    base_fix_db: Path | None = None
    base: "Plan | None" = None
    retract: tuple[str, ...] = ()
    replaces: bool = False
    corrections: Path | None = None
    questions: Path | None = None
    select_best: bool = True
    prefer_earlier: bool = True
    prefer_smaller_diff: bool = True
    variables: dict[str, str] = {}
    notes: tuple[str, ...] = ()

    @property
    def examines(self) -> bool:
        """Whether each iteration has an examiner. One case alone has nothing to be told apart from."""
        is_set = "examiner" in self.settings.stages and not self.settings.dry_run
        return is_set and self.layout.is_corpus and self.questions is not None

    @property
    def engine_stages(self) -> tuple[str, ...]:
        return EXAMINED_STAGES if self.examines else ENGINE_STAGES

    @property
    def assignments(self) -> str:
        return shlex.join(f"{name}={value}" for name, value in self.variables.items())


def plan_runs(settings: Settings, given: Variables, mentioned: Sequence[str] = ()) -> list[Plan]:
    """Return the runs of `case=`, or else of the cases that task names mention, or else of every case."""
    check_variables(given)
    cases = _cases(settings, given, mentioned)
    for name in ("run_id", "data"):
        if given.get(name) and len(cases) > 1:
            raise InputError(
                f"{name}={given[name]} is for one case, but {', '.join(cases)} are selected. "
                "Choose one with case=NAME."
            )
    base = given.get("base_case")
    if base in cases and len(cases) > 1:
        others = {name: value for name, value in given.items() if name != "base_case"}
        first = _plan(settings, base, others)
        rest = (_plan(settings, case, given) for case in cases if case != base)
        return [first, *(msgspec.structs.replace(plan, base=first) for plan in rest)]
    return [_plan(settings, case, given) for case in cases]


def with_bases(plans: Sequence[Plan]) -> list[Plan]:
    """Return the plans and those that they start from. Two runs of one case are refused."""
    found = {plan.case_id: plan for plan in plans}
    for plan in plans:
        while base := plan.base:
            if found.setdefault(base.case_id, base).run_id != base.run_id:
                raise InputError(
                    f"{plan.case_id} starts from run {base.run_id}, but this command also asks for run "
                    f"{found[base.case_id].run_id} of {base.case_id}. Run the cases one at a time."
                )
            plan = base
    return list(found.values())


def subject(case_id: str, data: Path, number: int | None = None) -> str:
    return CORPUS if is_corpus(data) else case_folder(case_id, number)


def _cases(settings: Settings, given: Variables, mentioned: Sequence[str]) -> list[str]:
    if given.get("case"):
        return list(dict.fromkeys(check_name(name.strip(), "case") for name in given["case"].split(",")))
    if mentioned:
        return list(dict.fromkeys(mentioned))
    if given.get("run_id") and (memory := _memory(settings, given["run_id"])):
        return [memory.case]
    if given.get("data"):
        return [re.sub(r"[^\w-]+", "_", Path(given["data"]).stem).strip("_-") or "case"]
    return list(settings.cases)


def _memory(settings: Settings, run_id: str) -> RememberedRun | None:
    return read_memory(memory_path(run_folder(settings.folder / OUTPUT_ROOT, check_name(run_id, "run_id"))))


def _plan(settings: Settings, case: str, given: Variables, waiting: tuple[str, ...] = ()) -> Plan:
    if case in waiting:
        circle = " → ".join((*waiting, case))
        raise InputError(f"base_case goes in a circle: {circle}. To forget a case's base, give it base_case=")
    run_id = given.get("run_id") or (f"{case}_dry" if is_dry(given) else case)
    memory = _memory(settings, run_id) or RememberedRun(case)
    if memory.case != case:
        raise InputError(f"run_id={run_id} is a run of {memory.case}. Choose another run_id for {case}.")
    variables = merge(memory.variables, given)
    data = variables.get("data") or _configured_data(settings, case)
    notes = overrides(settings, variables, given)
    if "data" not in given and data != settings.cases.get(case, data):
        notes.append(override_note("data", data))
    base = None
    if "base_case" in variables:
        # The base keeps its own settings. Only whether and where services are called carries over.
        inherited = {"dry_run": "1"} if is_dry(variables) else {}
        inherited |= {name: given[name] for name in ("engine", "executor") if name in given}
        base = _plan(settings, check_name(variables["base_case"], "base_case"), inherited, (*waiting, case))
    settings = apply_variables(settings, variables)
    given_file = settings.folder / variables["questions"] if "questions" in variables else None
    if "questions" in given and given_file and not is_corpus(settings.folder / data):
        raise InputError(f"questions= is for a corpus, and {data} is one case. Give data=FOLDER.")
    return Plan(
        case_id=case,
        run_id=run_id,
        data=settings.folder / data,
        settings=settings,
        layout=Layout(
            run_folder(settings.folder / OUTPUT_ROOT, run_id), subject(case, settings.folder / data)
        ),
        base_ckg=settings.folder / variables["base_ckg"] if "base_ckg" in variables else None,
        base=base,
        corrections=configured_corrections(settings),
        questions=questions_file(settings, given_file, settings.folder / f"{case}.json"),
        variables=variables,
        notes=tuple(notes),
    )


def configured_corrections(settings: Settings) -> Path:
    path = settings.folder / (settings.corrections or PROJECT_CORRECTIONS)
    if settings.corrections and not path.exists():
        raise InputError(f"{path}: no such file. Create it, or correct corrections: in {FILE_NAME}.")
    return path


def questions_file(settings: Settings, given: Path | None, graph: Path) -> Path:
    """Return the file that is given, or else configured, or else beside the graph."""
    path = given or (settings.folder / settings.questions if settings.questions else None)
    if path is None:
        return (graph.resolve() if graph.is_symlink() else graph).with_suffix(".questions.jsonl")
    if not path.exists() and "examiner" not in settings.stages:
        raise InputError(f"{path}: no such file of questions. Correct its name, or create it.")
    return path


def _configured_data(settings: Settings, case: str) -> str:
    if case not in settings.cases:
        raise InputError(
            f"{FILE_NAME}: {unknown_name('case', case, settings.cases)} "
            'For a new case, add it under "cases" or give data=FILE.'
        )
    return settings.cases[case]
