"""Reading `loopconf.yaml` into settings, with an error that names the key for each mistake."""

import re
from collections.abc import Collection
from pathlib import Path

from caseloop.config.engine_names import engine_name
from caseloop.config.settings import (
    EXAMINED_STAGES,
    FILE_NAME,
    LOCAL,
    LOCAL_CLUSTER,
    LoopSettings,
    Settings,
    StageSettings,
    Text,
    check_name,
    checked,
    encoder_name,
    executor_name,
    loop_value,
    reader_name,
    switch,
)
from caseloop.errors import InputError
from caseloop.formats.columns import ROLES, Columns
from caseloop.formats.document import check_version
from caseloop.services.placeholders import Template, check_template
from caseloop.text.messages import unknown_name

FORMAT_VERSION = 1
_KEYS = (
    "cases",
    "loop",
    "glossary",
    "corrections",
    "questions",
    "columns",
    "reader",
    "encoder",
    "stages",
    "executor",
    "neo4j",
    "verification_harness",
    "format_version",
)
_KEY_VARIABLE = re.compile(r"[A-Z_][A-Z0-9_]*|none")


def load_settings(folder: Path = Path()) -> Settings:
    """Return the folder's `loopconf.yaml`, or the defaults if it has none."""
    path = folder / FILE_NAME
    if not path.exists():
        return Settings(folder)
    from caseloop.formats.yaml_document import read_yaml

    return parse_settings(read_yaml(path), folder, str(path))


def parse_settings(raw: object, folder: Path, source: str) -> Settings:
    if isinstance(raw, dict):
        check_version(raw.get("format_version"), FORMAT_VERSION, source)
    top = _section(raw, _KEYS, source)
    loop = _section(top.get("loop"), LoopSettings.__struct_fields__, f"{source}: loop")
    stages = _section(top.get("stages"), EXAMINED_STAGES, f"{source}: stages")
    cases = _section(top.get("cases"), None, f"{source}: cases")
    glossary, corrections, questions = (
        None if top.get(key) is None else checked(top[key], Text, f"{source}: {key}")
        for key in ("glossary", "corrections", "questions")
    )
    return Settings(
        folder,
        {name: _case(name, entry, f"{source}: cases") for name, entry in cases.items()},
        LoopSettings(**{key: loop_value(key, value, f"{source}: loop") for key, value in loop.items()}),
        glossary,
        corrections,
        {name: _stage(name, entry, f"{source}: stages: {name}") for name, entry in stages.items()},
        configured=frozenset(loop),
        questions=questions,
        neo4j_graph=_neo4j_graph(top.get("neo4j"), f"{source}: neo4j"),
        verify=switch(str(top.get("verification_harness") or "off"), f"{source}: verification_harness"),
        executor=_executor(top.get("executor"), f"{source}: executor"),
        reader=reader_name(top.get("reader"), f"{source}: reader"),
        encoder=encoder_name(top.get("encoder"), f"{source}: encoder"),
        columns=_columns(top.get("columns"), f"{source}: columns"),
    )


def _executor(raw: object, source: str) -> str:
    if not isinstance(raw, dict):
        return LOCAL if raw is None else executor_name(raw, source)
    address = _section(raw, ("dask",), source).get("dask")
    return LOCAL_CLUSTER if address == LOCAL else executor_name(address, source)


def _section(raw: object, keys: Collection[str] | None, source: str) -> dict[str, object]:
    if raw is None:
        return {}
    if not isinstance(raw, dict):
        raise InputError(f'{source}: expected "key: value" lines, not {raw!r:.60}.')
    section = {str(key): value for key, value in raw.items()}
    for key in section:
        if keys is not None and key not in keys:
            raise InputError(f"{source}: {unknown_name('key', key, keys)}")
    return section


def _case(name: str, raw: object, source: str) -> str:
    entry = _section(raw, ("data",), f"{source}: {check_name(name, source)}")
    if "data" not in entry:
        raise InputError(f'{source}: {name}: no "data". Write {name}: {{data: PATH}}.')
    return str(checked(entry["data"], Text, f"{source}: {name}: data"))


def _columns(raw: object, source: str) -> Columns:
    """Return the columns' names by role. A role takes one name or a list."""
    listed = {role: x if isinstance(x, list) else [x] for role, x in _section(raw, ROLES, source).items()}
    return {
        role: tuple(checked(x, Text, f"{source}: {role}") for x in names) for role, names in listed.items()
    }


def _neo4j_graph(raw: object, source: str) -> str | None:
    if raw is None:
        return None
    from caseloop.services.neo4j.schema import check_graph_name

    name, source = _section(raw, ("graph",), source).get("graph"), f"{source}: graph"
    if not isinstance(name, str) or re.search("[{}]", name.replace("{case_id}", "")):
        raise InputError(f'{source} must be a name in quotes, such as "incidents" or "{{case_id}}".')
    return check_graph_name(name, source)


def _stage(name: str, raw: object, source: str) -> StageSettings:
    entry = _section(raw, StageSettings.__struct_fields__, source)
    for key in ("samples", "excerpt_prompt", "scale"):
        if key in entry and name != "judge":
            raise InputError(f'{source}: only the judge has "{key}". Move it there.')
    if "api_key_env" in entry and not _KEY_VARIABLE.fullmatch(str(entry["api_key_env"])):
        raise InputError(  # the value is not shown, as it may be the key itself
            f"{source}: api_key_env must be a variable's name in capitals, such as JUDGE_API_KEY, or none. "
            "Put the key itself in the environment or in .env."
        )
    command = _template(entry.pop("command"), f"{source}: command") if "command" in entry else ()
    engine = engine_name(entry.pop("engine", "command" if command else "offline"), source)
    if name == "examiner" and engine == "offline":
        raise InputError(f'{source}: it needs "engine: openai", "engine: anthropic" or a "command".')
    if command:
        check_template(command, name, f"{source}: command")
    elif engine == "command":
        raise InputError(f'{source}: the engine is "command", but there is no "command". Add one.')
    if "scale" in entry and not command:
        raise InputError(f'{source}: "scale" is for a judge with a "command". Others score from 0 to 10.')
    kinds = StageSettings.__annotations__
    rest = {key: checked(value, kinds[key], f"{source}: {key}") for key, value in entry.items()}
    return StageSettings(engine, command, **rest)


def _template(raw: object, source: str) -> Template:
    def argument(value: object) -> str:
        if isinstance(value, dict) and len(value) == 1:  # YAML reads a bare {name} as a mapping
            raise InputError(f'{source}: put quotes around the placeholder: "{{{next(iter(value))}}}".')
        if isinstance(value, bool) or not isinstance(value, str | int | float):
            raise InputError(f"{source}: {value!r:.60} is not an argument. Put it in quotes.")
        return str(value)

    if not isinstance(raw, list) or not raw or not isinstance(raw[0], str):
        raise InputError(f"{source} must be a list that starts with the program, such as [python, tool.py].")
    return tuple(tuple(map(argument, part)) if isinstance(part, list) else argument(part) for part in raw)
