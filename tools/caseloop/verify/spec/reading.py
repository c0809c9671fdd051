"""Reading a spec, from YAML or Markdown."""

import os
import re
import shlex
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import get_args

import yaml
from msgspec.structs import replace

from caseloop.config.settings import StageSettings, checked, switch
from caseloop.errors import InputError
from caseloop.formats.document import check_version
from caseloop.formats.yaml_document import MAX_BYTES, parse_yaml
from caseloop.text.decoding import read_text
from caseloop.text.messages import unknown_name
from caseloop.text.width import narrow
from caseloop.verify.spec.bullets import ID, read_bullet
from caseloop.verify.spec.lanes import choose
from caseloop.verify.spec.model import FORMAT_VERSION, Command, Criterion, Lane, Spec, Task

_COMMANDS = ("claims", "integration", "fix")
_KEYS = ("task", "lane", "root_cause", "tasks", "criteria", *_COMMANDS, "timeout", "format_version")
_TASK_KEYS = ("id", "covers", "run", "deliverable", "deps")
_CRITERION_KEYS = ("id", "criterion", "verify", "accept", "artifact", "visual", "deps")
_IS_NAME = re.compile(r"\w")  # and not a dash that stands for none
_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\"""", re.DOTALL)
_NEEDS_SHELL = re.compile(r"[|&;<>`$*\n]")


class _AsTyped(yaml.SafeLoader):
    """Plain YAML would hand a command 1.1 for `1.10`, 8 for `010` and True for `yes`."""


for _tag in ("bool", "int", "float", "timestamp", "value"):
    _AsTyped.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda _, node: node.value)


def is_markdown(source: str) -> bool:
    return source.lower().endswith((".md", ".markdown"))


def read_spec(path: Path) -> Spec:
    text, source = read_text(path, MAX_BYTES), os.fsencode(path).decode(errors="replace")
    if is_markdown(source):
        return _markdown_spec(text, source)
    raw = _yaml(text, source)
    if isinstance(raw, str) and "\n" not in text.strip():
        raw = {"task": raw}
    return parse_spec({"criteria": raw} if isinstance(raw, list) else raw, source)


def _markdown_spec(text: str, source: str) -> Spec:
    from caseloop.verify.spec.markdown import read_markdown

    document = read_markdown(text, source)
    top = _mapping(_yaml(document.front_matter, source), _KEYS, source)
    if document.criteria and top.get("criteria"):
        raise InputError(f"{source}: has criteria both in its front matter and in its text. Keep one.")
    traces = [row for table in document.tables for row in table.rows.values() if "id" in row]
    methods = {criterion_id(row["id"]): row["verify"] for row in traces if row.get("verify")}
    criteria = []
    for row in document.criteria:
        cells = row | {"verify": row.get("verify") or methods.get(criterion_id(row.get("id", "")), "")}
        lists = (key for key, cell in cells.items() if re.fullmatch(r"\[\S.*\]", cell) and key != "criterion")
        criteria.append(cells | {key: _yaml(cells[key], source) for key in lists})
    covers: dict[str, list[str]] = {}
    for row in traces:
        for task in filter(_IS_NAME.search, map(str.strip, re.split("[,，、]", row.get("tasks", "")))):
            covers.setdefault(task, []).append(criterion_id(row["id"]))
    found = {"task": document.title, "root_cause": document.root_cause, "criteria": criteria}
    return parse_spec(found | {key: value for key, value in top.items() if value is not None}, source, covers)


def parse_spec(raw: object, source: str, traced: Mapping[str, Sequence[str]] | None = None) -> Spec:
    """Return a checked spec. `traced` has the criteria that a matrix gives to each task."""
    if isinstance(raw, dict) and str(raw.get("format_version")).isdecimal():
        check_version(int(raw["format_version"]), FORMAT_VERSION, source)
    top = _mapping(raw, _KEYS, source)
    task, criteria = _text(top.get("task"), f"{source}: task"), _criteria(top.get("criteria"), source)
    if not (task or criteria):
        raise InputError(f'{source}: no "task" and no criteria. Say in a line what is to be done.')
    lane, reason = choose(task, _lane(top.get("lane"), f"{source}: lane"))
    claims, integration, fix = (_command(top.get(key), f"{source}: {key}") for key in _COMMANDS)
    return Spec(
        source=source,
        task=task or f"Meet the criteria of {Path(source).name}",
        lane=lane,
        lane_reason=reason,
        root_cause=_text(top.get("root_cause"), f"{source}: root_cause"),
        tasks=_tasks(top.get("tasks"), [each.id for each in criteria], traced or {}, source),
        criteria=criteria,
        claims=claims,
        integration=integration,
        fix=fix,
        timeout=checked(
            top.get("timeout", 600), StageSettings.__annotations__["timeout"], f"{source}: timeout"
        ),
    )


def _yaml(text: str, source: str) -> object:
    parse_yaml(text, source)  # for its limits and its messages
    try:
        return yaml.load(text, _AsTyped)
    except yaml.YAMLError as error:
        raise InputError(f"{source}: not valid YAML: {' '.join(str(error).split())}.") from None


def _tasks(
    raw: object, ids: Sequence[str], traced: Mapping[str, Sequence[str]], source: str
) -> tuple[Task, ...]:
    """Return the tasks. With none, the work counts as done. A lone one covers all criteria by default."""
    entries = _entries(raw, f"{source}: tasks")
    if not entries and ids:
        is_traced = {name for names in traced.values() for name in names} >= {*ids}
        entries = [{"id": name} for name in traced] if is_traced else [{}]
    tasks = []
    for number, entry in enumerate(entries, 1):
        task = _task(entry, number, f"{source}: task {number}")
        if not isinstance(entry, dict) or "covers" not in entry:
            covered = traced.get(task.id, ()) if entries[1:] else ids
            task = replace(task, covers=tuple(name for name in dict.fromkeys(ids) if name in covered))
        tasks.append(task)
    return tuple(tasks)


def _task(raw: object, number: int, source: str) -> Task:
    entry = _mapping(raw, _TASK_KEYS, source)
    covers = " ".join(_texts(entry.get("covers"), f"{source}: covers"))
    return Task(
        id=_text(entry.get("id"), f"{source}: id") or f"T{number}",
        covers=tuple(dict.fromkeys(map(criterion_id, narrow(covers).replace(",", " ").split()))),
        run=_command(entry.get("run"), f"{source}: run"),
        deliverables=_paths(entry.get("deliverable"), f"{source}: deliverable"),
        deps=_paths(entry.get("deps"), f"{source}: deps"),
    )


def _criteria(raw: object, source: str) -> tuple[Criterion, ...]:
    """Return the criteria. Lines of text are numbered, if none of them starts with an id."""
    listed = _entries(raw, f"{source}: criteria")
    entries = [_spelt_out(each) for each in listed]
    if all(isinstance(each, str) and "id" not in read_bullet(each) for each in listed):
        entries = [{"id": f"AC-{n}"} | read_bullet(str(each)) for n, each in enumerate(listed, 1)]
    return tuple(_criterion(each, f"{source}: criterion {n}") for n, each in enumerate(entries, 1))


def _spelt_out(entry: object) -> object:
    """Return a criterion's keys where YAML has read the bullet "AC-1: it is so" as a mapping."""
    if isinstance(entry, dict) and entry and ID.fullmatch(name := str(next(iter(entry)))):
        rest = {key: value for key, value in entry.items() if key != name}
        own = entry[name] if isinstance(entry[name], dict) else read_bullet(str(entry[name] or ""))
        return {"id": name} | own | rest
    return read_bullet(entry) if isinstance(entry, str) else entry


def _criterion(raw: object, source: str) -> Criterion:
    entry = _mapping(raw, _CRITERION_KEYS, source)
    verify = _command(entry.get("verify"), f"{source}: verify")
    artifact = _text(entry.get("artifact"), f"{source}: artifact")
    return Criterion(
        id=criterion_id(_text(entry.get("id"), f"{source}: id")),
        text=_text(entry.get("criterion"), f"{source}: criterion"),
        verify=verify,
        accept=_command(entry.get("accept"), f"{source}: accept") or verify,
        artifact=artifact and os.path.normpath(artifact),
        visual=switch(_text(entry.get("visual"), f"{source}: visual") or "no", f"{source}: visual"),
        deps=_paths(entry.get("deps"), f"{source}: deps"),
    )


def criterion_id(text: str) -> str:
    """Return an id in capitals and with a plain hyphen, which a word processor may have changed."""
    return re.sub("[\u2010-\u2014\u2212]", "-", narrow(text)).upper()


def _lane(raw: object, source: str) -> Lane | None:
    if not (name := _text(raw, source)):
        return None
    lanes: tuple[Lane, ...] = get_args(Lane)
    if found := next((lane for lane in lanes if lane == name.lower()), None):
        return found
    raise InputError(f"{source}: {unknown_name('lane', name, lanes)}")


def _command(raw: object, source: str) -> Command:
    if isinstance(raw, list):
        if ({"evidence": None}) in raw:  # YAML reads a bare {name} as a mapping
            raise InputError(f'{source}: put quotes around the placeholder: "{{evidence}}".')
        if None in raw:
            raise InputError(f"{source}: an argument is empty or null. Put it in quotes.")
        return tuple(_text(part, source) and str(part) for part in raw)
    line = _text(raw, source)
    if found := _NEEDS_SHELL.search(_QUOTED.sub("", line)):
        raise InputError(
            f"{source}: {found[0]!r} needs a shell, and commands run without one. Write sh -c '…' around it."
        )
    try:
        return tuple(shlex.split(line))
    except ValueError as error:
        raise InputError(f"{source}: {str(error).lower()} in {line!r:.60}. Check its quotes.") from None


def _paths(raw: object, source: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(os.path.normpath, _texts(raw, source))))


def _texts(raw: object, source: str) -> list[str]:
    return [text for each in (raw if isinstance(raw, list) else [raw]) if (text := _text(each, source))]


def _text(raw: object, source: str) -> str:
    if raw is not None and (not isinstance(raw, str) or re.search("[\0\ud800-\udfff]", raw)):
        raise InputError(f"{source}: expected text, not {raw!r:.60}. Put it in quotes.")
    return (raw or "").strip()


def _entries(raw: object, source: str) -> list[object]:
    if raw is not None and not isinstance(raw, list):
        raise InputError(f'{source}: expected a list. Start each entry with "- ".')
    return raw or []


def _mapping(raw: object, keys: Collection[str], source: str) -> dict[str, object]:
    if raw is not None and not isinstance(raw, dict):
        raise InputError(f"{source}: expected the keys {', '.join(keys)}, not {raw!r:.60}.")
    for key in raw or ():
        if key not in keys:
            raise InputError(f"{source}: {unknown_name('key', str(key), keys)}")
    return raw or {}
