"""What a loop is told: `loopconf.yaml`, checked and typed."""

import os
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Annotated, Any, get_args

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from caseloop.config.engine_names import engine_name
from caseloop.errors import InputError
from caseloop.formats.columns import ROLES, Columns
from caseloop.formats.document import check_version
from caseloop.services.placeholders import Template, check_template
from caseloop.text.messages import unknown_name
from caseloop.text.width import narrow

FILE_NAME = "loopconf.yaml"
FORMAT_VERSION = 1
ENGINE_STAGES = ("augment", "agent", "judge")
EXAMINED_STAGES = ("augment", "examiner", "agent", "judge")  # the examiner is optional
MODEL_ENGINES = ("openai", "anthropic")
LOCAL, LOCAL_CLUSTER = "local", "dask"  # any other executor is the address of a Dask scheduler
AUTO, NO_ENCODER = "auto", "none"  # any other encoder is a model's name or folder

# Each description completes "must be ...".
Score = Annotated[float, Meta(ge=0, le=10, description="a number from 0 to 10")]
Iterations = Annotated[int, Meta(ge=1, le=9999, description="a whole number from 1 to 9999")]
_Share = Annotated[float, Meta(ge=0, le=1, description="a share from 0 to 1, such as 0.9")]
_Count = Annotated[int, Meta(ge=0, description="a whole number, 0 or more")]
_Limit = Annotated[float, Meta(gt=0, le=1e15, description="a number above 0")]
_Seconds = Annotated[float, Meta(gt=0, le=1e9, description="a number of seconds above 0")]
_Text = Annotated[str, Meta(min_length=1, pattern=r"\A[^\x00]*\Z", description="text")]
_Price = Annotated[float, Meta(ge=0, le=1e9, description="the price of a million tokens, 0 or more")]
_Several = Annotated[int, Meta(ge=1, le=256, description="a whole number from 1 to 256")]
_Size = Annotated[int, Meta(ge=1, le=10**9, description="a whole number above 0")]
_Characters = Annotated[int, Meta(ge=500, le=10**9, description="a number of characters, 500 or more")]
_Temperature = Annotated[float, Meta(ge=0, le=2, description="a number from 0 to 2")]
_Scale = Annotated[float, Meta(ge=1, le=1e6, description="the highest score, such as 1 or 100")]
_Paths = Annotated[tuple[_Text, ...], Meta(description="a list of paths")]
_Options = Annotated[dict[str, Any], Meta(description='"key: value" lines')]

_SWITCH = {"1": True, "true": True, "yes": True, "on": True}
_SWITCH |= {"0": False, "false": False, "no": False, "off": False}
_KEYS = (
    "cases",
    "loop",
    "glossary",
    "corrections",
    "questions",
    "columns",
    "encoder",
    "stages",
    "executor",
    "neo4j",
    "verification_harness",
    "format_version",
)
_SCHEDULER = re.compile(r"(?:tcp|tls)://(?:[\w.-]+|\[[0-9a-f:]+\]):([0-9]{1,5})", re.ASCII | re.IGNORECASE)
_KEY_VARIABLE = re.compile(r"[A-Z_][A-Z0-9_]*|none")
_NAME = re.compile(r"\w[\w.-]{0,99}")


class LoopSettings(msgspec.Struct, frozen=True):
    """When to stop. A `patience` of 0 turns the plateau breaker off, and a limit of None is no limit."""

    max_iters: Iterations = 5
    stop_accuracy: Score = 9.0
    stop_overall: Score = 8.0
    stop_chain: Score = 0.0
    stop_pass_rate: _Share = 0.9
    patience: _Count = 0
    min_improvement: Score = 1.0
    caveat_floor: Score = 7.0
    max_tokens: _Limit | None = None
    max_cost: _Limit | None = None
    max_seconds: _Seconds | None = None


class StageSettings(msgspec.Struct, frozen=True):
    """From `model` on, the keys are for a language model, but `options` are for a package's engine."""

    engine: str = "offline"
    command: Template = ()
    deps: _Paths = ()
    timeout: _Seconds = 600.0
    concurrency: _Several | None = None
    scale: _Scale | None = None
    model: _Text | None = None
    base_url: _Text | None = None
    api_key_env: _Text | None = None
    prompt: _Text | None = None
    excerpt_prompt: _Text | None = None
    temperature: _Temperature | None = None
    max_output_tokens: _Size = 8192
    max_input_chars: _Characters = 24_000
    samples: _Several = 1
    retries: _Count | None = None
    input_price: _Price | None = None
    output_price: _Price | None = None
    options: _Options = {}

    def with_engine(self, engine: str) -> "StageSettings":
        """One provider's model, address, key and prices are not the other's."""
        if {self.engine, engine} == set(MODEL_ENGINES):
            theirs = "model", "base_url", "api_key_env", "input_price", "output_price"
            return replace(self, engine=engine, **dict.fromkeys(theirs))
        return replace(self, engine=engine)


class Scores(msgspec.Struct, frozen=True):
    """`overall` is the composite. `chain` is None if the judge gave none."""

    accuracy: float
    overall: float
    chain: float | None


class DryRun(msgspec.Struct, frozen=True):
    """Synthetic scores: one for each iteration, or else just enough to be accepted at `stop_iter`."""

    stop_iter: int = 1
    scores: tuple[Scores, ...] = ()

    def scores_at(self, iteration: int, loop: LoopSettings) -> Scores:
        if self.scores:
            return self.scores[min(iteration, len(self.scores)) - 1]
        short = 1 if iteration < self.stop_iter else 0
        thresholds = loop.stop_accuracy, loop.stop_overall, loop.stop_chain
        return Scores(*(max(round(score - short, 12), 0.0) if short else score for score in thresholds))


class Settings(msgspec.Struct, frozen=True):
    """Paths are relative to `folder`, as written. `configured` are the keys that the file's `loop:` sets.

    On a Dask worker, `folder` is a copy, and `home` is the folder that has `.env` and the cache.
    """

    folder: Path = Path()
    cases: Mapping[str, str] = {}
    loop: LoopSettings = LoopSettings()
    glossary: str | None = None
    corrections: str | None = None
    stages: Mapping[str, StageSettings] = {}
    dry_run: DryRun | None = None
    configured: frozenset[str] = frozenset()
    neo4j_graph: str | None = None
    verify: bool = False
    executor: str = LOCAL
    home: Path | None = None
    questions: str | None = None
    columns: Columns = {}
    encoder: str = msgspec.field(default_factory=lambda: _encoder(None, ""))

    @property
    def uses_dask(self) -> bool:
        return self.executor != LOCAL and not self.dry_run

    @property
    def is_remote(self) -> bool:
        """Whether the engines run on workers that may have another disk and other keys."""
        return self.uses_dask and self.executor != LOCAL_CLUSTER

    def concurrency(self, stages: Collection[str] = ENGINE_STAGES) -> int | None:
        """The lowest that any of these stages is held to."""
        return min(filter(None, (self.stage(name).concurrency for name in stages)), default=None)

    def engine(self, stage: str) -> str:
        return "dry" if self.dry_run else self.stage(stage).engine

    def stage(self, name: str) -> StageSettings:
        return self.stages.get(name) or StageSettings()


def load_settings(folder: Path = Path()) -> Settings:
    """The folder's `loopconf.yaml`, or the defaults if it has none."""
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
        None if top.get(key) is None else checked(top[key], _Text, f"{source}: {key}")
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
        encoder=_encoder(top.get("encoder"), f"{source}: encoder"),
        columns=_columns(top.get("columns"), f"{source}: columns"),
    )


def loop_value(key: str, value: object, source: str = "") -> Any:
    return checked(value, LoopSettings.__annotations__[key], f"{source}: {key}" if source else key)


def checked(value: object, kind: Any, source: str) -> Any:
    """The value as `kind`, which is annotated with its description. A number may be given as text."""
    described = kind if hasattr(kind, "__metadata__") else get_args(kind)[0]
    numeric = described.__origin__ in (int, float) and isinstance(value, str)
    try:
        return msgspec.convert(_number(str(value)) if numeric else value, kind, strict=False)
    except (msgspec.ValidationError, UnicodeError):
        shown = "nothing" if value is None else f"{value!r:.60}"
        raise InputError(f"{source} must be {described.__metadata__[0].description}, not {shown}.") from None


def switch(text: str, source: str) -> bool:
    if (word := narrow(text).lower()) not in _SWITCH:
        raise InputError(f"{source} must be 1 or 0 (on or off), not {text!r:.60}.")
    return _SWITCH[word]


def check_name(name: str, source: str) -> str:
    """A case's name or a run id, which becomes part of a path."""
    if not _NAME.fullmatch(name) or ".." in name or len(name.encode()) > 200:
        raise InputError(
            f'{source}: {name!r:.120} cannot be a name. Use up to 100 letters, digits, "_", "-" and single '
            "dots, starting with a letter or a digit."
        )
    return name


def executor_name(name: object, source: str) -> str:
    text = narrow(name).strip().removesuffix("/").lower() if isinstance(name, str) else ""
    if text in (LOCAL, LOCAL_CLUSTER) or ((url := _SCHEDULER.fullmatch(text)) and 0 < int(url[1]) < 1 << 16):
        return text
    shown = "nothing" if name is None else f"{name!r:.60}"
    raise InputError(
        f"{source} must be local, dask or a scheduler's address, as tcp://HOST:8786, not {shown}."
    )


def _encoder(raw: object, source: str) -> str:
    """Where the file names no encoder, the environment may. YAML reads `off` and `on` as switches."""
    if isinstance(raw, bool):
        return AUTO if raw else NO_ENCODER
    name = os.environ.get("CASELOOP_ENCODER", "") if raw is None else str(checked(raw, _Text, source))
    word = narrow(name).strip().lower() or AUTO
    return word if word in (AUTO, NO_ENCODER) else name.strip()


def _executor(raw: object, source: str) -> str:
    if not isinstance(raw, dict):
        return LOCAL if raw is None else executor_name(raw, source)
    address = _section(raw, ("dask",), source).get("dask")
    return LOCAL_CLUSTER if address == LOCAL else executor_name(address, source)


def _number(text: str) -> float | str:
    """As people type numbers, which JSON's grammar does not cover: full-width, `05` or `.5`."""
    try:
        return float(narrow(text))
    except ValueError:
        return text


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
    return str(checked(entry["data"], _Text, f"{source}: {name}: data"))


def _columns(raw: object, source: str) -> Columns:
    """Return the columns' names by role. A role takes one name or a list."""
    listed = {role: x if isinstance(x, list) else [x] for role, x in _section(raw, ROLES, source).items()}
    return {
        role: tuple(checked(x, _Text, f"{source}: {role}") for x in names) for role, names in listed.items()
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
