"""Variables, as in `max_iters=3`: given on the command line, remembered by a run, laid over the settings."""

from collections.abc import Mapping
from pathlib import Path

import msgspec
from msgspec.structs import replace

from caseloop.config.engine_names import engine_name
from caseloop.config.settings import (
    ENGINE_STAGES,
    FILE_NAME,
    LOCAL,
    DryRun,
    Iterations,
    LoopSettings,
    Score,
    Scores,
    Settings,
    checked,
    executor_name,
    loop_value,
    switch,
)
from caseloop.errors import InputError
from caseloop.formats.document import read_versioned
from caseloop.text.messages import unknown_name

FORMAT_VERSION = 1
DRY_VARIABLES = ("dry_run", "dry_run_stop_iter", "dry_run_scores")
VARIABLES = (
    *("case", "data", "run_id", "base_ckg", "base_case", "questions", "engine", "executor", "verify"),
    *LoopSettings.__struct_fields__,
    *DRY_VARIABLES,
)

Variables = Mapping[str, str]

# Giving one of a pair forgets the other.
_ALTERNATIVES = (("base_ckg", "base_case"), ("dry_run_stop_iter", "dry_run_scores"))


class RememberedRun(msgspec.Struct, frozen=True):
    """A run's `run.json`."""

    case: str
    variables: dict[str, str] = {}
    format_version: int = FORMAT_VERSION


def read_memory(path: Path) -> RememberedRun | None:
    if not path.exists():
        return None
    memory = read_versioned(path, RememberedRun, FORMAT_VERSION)
    check_variables(memory.variables, f"{path}: ")
    return memory


def check_variables(given: Variables, source: str = "") -> None:
    for name, value in given.items():
        if name not in VARIABLES:
            raise InputError(source + unknown_name("variable", name, VARIABLES))
        if any("\ud800" <= character <= "\udfff" for character in value):
            raise InputError(f"{source}{name} is not valid UTF-8. Type it again, or rename the file.")
    for one, other in _ALTERNATIVES:
        if given.get(one) and given.get(other):
            raise InputError(f"{source}{one} and {other} exclude each other. Give one of them.")
    if given.get("dry_run") and not switch(given["dry_run"], "dry_run"):
        for name in DRY_VARIABLES[1:]:
            if given.get(name):
                raise InputError(f"{source}{name} needs a dry run, but dry_run is off. Drop one of them.")


def merge(remembered: Variables, given: Variables) -> dict[str, str]:
    """Return the run's variables. A given one beats a remembered one, and an empty value forgets it."""
    dropped = {name for pair in _ALTERNATIVES if any(map(given.get, pair)) for name in pair}
    if "dry_run" in given and not is_dry(given):
        dropped.update(DRY_VARIABLES)
    elif is_dry(given) and not is_dry(remembered):
        dropped.add("dry_run")
    merged = {name: value for name, value in remembered.items() if name not in dropped} | dict(given)
    return {name: merged[name] for name in VARIABLES if merged.get(name) and name not in ("case", "run_id")}


def is_dry(variables: Variables) -> bool:
    if variables.get("dry_run"):
        return switch(variables["dry_run"], "dry_run")
    return any(map(variables.get, DRY_VARIABLES))


def apply_variables(settings: Settings, variables: Variables) -> Settings:
    loop = {name: loop_value(name, text) for name, text in variables.items() if hasattr(settings.loop, name)}
    if "dry_run_stop_iter" in variables:
        loop.setdefault("patience", 0)  # the synthetic scores are flat until that iteration
    settings = replace(settings, loop=replace(settings.loop, **loop), dry_run=_dry_run(variables))
    if "executor" in variables:
        settings = replace(settings, executor=executor_name(variables["executor"], "executor"))
    if "verify" in variables:
        settings = replace(settings, verify=switch(variables["verify"], "verify"))
    return _with_engine(settings, variables["engine"]) if "engine" in variables else settings


def overrides(settings: Settings, variables: Variables, given: Variables) -> list[str]:
    """Return a note for each remembered value that hides another in `loopconf.yaml`."""
    notes = []
    for name, text in variables.items():
        if name in given:
            continue
        if name in settings.configured:
            hides = loop_value(name, text) != getattr(settings.loop, name)
        elif name == "executor":
            hides = settings.executor not in (LOCAL, executor_name(text, name))
        elif name == "verify":
            hides = settings.verify and not switch(text, name)
        else:
            hides = name == "engine" and any(
                settings.stage(s).engine != text for s in ENGINE_STAGES if s in settings.stages
            )
        if hides:
            notes.append(override_note(name, text))
    return notes


def override_note(name: str, text: str) -> str:
    return f"{name}={text} is remembered by this run and overrides {FILE_NAME}. To forget it, give {name}="


def _dry_run(variables: Variables) -> DryRun | None:
    if not is_dry(variables):
        return None
    if "dry_run_scores" not in variables:
        return DryRun(checked(variables.get("dry_run_stop_iter", 1), Iterations, "dry_run_stop_iter"))
    texts = variables["dry_run_scores"].replace("，", ",").split(",")
    scores = (checked(text.strip(), Score, "each of dry_run_scores") for text in texts)
    return DryRun(scores=tuple(Scores(score, score, score) for score in scores))


def _with_engine(settings: Settings, name: str) -> Settings:
    engine = engine_name(name, "engine")
    for stage in ENGINE_STAGES:
        if engine == "command" and not settings.stage(stage).command:
            raise InputError(f"engine=command: {FILE_NAME} has no command for {stage}. Add it under stages.")
    kept = {} if engine == "offline" else dict(settings.stages)  # there is no offline examiner
    return replace(settings, stages=kept | {s: settings.stage(s).with_engine(engine) for s in ENGINE_STAGES})
