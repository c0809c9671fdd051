"""A loop's settings as typed values, and the checks of single values."""

import os
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Annotated, Any, get_args

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from caseloop.errors import InputError
from caseloop.formats.columns import Columns
from caseloop.services.placeholders import Template
from caseloop.text.width import narrow

FILE_NAME = "loopconf.yaml"
ENGINE_STAGES = ("augment", "agent", "judge")
EXAMINED_STAGES = ("augment", "examiner", "agent", "judge")  # the examiner is optional
MODEL_ENGINES = ("openai", "anthropic")
LOCAL, LOCAL_CLUSTER = "local", "dask"  # any other executor is the address of a Dask scheduler
AUTO, NO_ENCODER = "auto", "none"  # any other encoder is a model's name or folder
PLAIN_READER, QA_READER = "plain", "qa"

# Each description completes "must be ...".
Score = Annotated[float, Meta(ge=0, le=10, description="a number from 0 to 10")]
Iterations = Annotated[int, Meta(ge=1, le=9999, description="a whole number from 1 to 9999")]
_Share = Annotated[float, Meta(ge=0, le=1, description="a share from 0 to 1, such as 0.9")]
_Count = Annotated[int, Meta(ge=0, description="a whole number, 0 or more")]
_Limit = Annotated[float, Meta(gt=0, le=1e15, description="a number above 0")]
_Seconds = Annotated[float, Meta(gt=0, le=1e9, description="a number of seconds above 0")]
Text = Annotated[str, Meta(min_length=1, pattern=r"\A[^\x00]*\Z", description="text")]
_Price = Annotated[float, Meta(ge=0, le=1e9, description="the price of a million tokens, 0 or more")]
_Several = Annotated[int, Meta(ge=1, le=256, description="a whole number from 1 to 256")]
_Size = Annotated[int, Meta(ge=1, le=10**9, description="a whole number above 0")]
_Characters = Annotated[int, Meta(ge=500, le=10**9, description="a number of characters, 500 or more")]
_Temperature = Annotated[float, Meta(ge=0, le=2, description="a number from 0 to 2")]
_Scale = Annotated[float, Meta(ge=1, le=1e6, description="the highest score, such as 1 or 100")]
_Paths = Annotated[tuple[Text, ...], Meta(description="a list of paths")]
_Options = Annotated[dict[str, Any], Meta(description='"key: value" lines')]

_SWITCH = {"1": True, "true": True, "yes": True, "on": True}
_SWITCH |= {"0": False, "false": False, "no": False, "off": False}
_SCHEDULER = re.compile(r"(?:tcp|tls)://(?:[\w.-]+|\[[0-9a-f:]+\]):([0-9]{1,5})", re.ASCII | re.IGNORECASE)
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
    """One stage's settings.

    The keys from `model` on are for a model, and `options` for a package's engine.
    """

    engine: str = "offline"
    command: Template = ()
    deps: _Paths = ()
    timeout: _Seconds = 600.0
    concurrency: _Several | None = None
    scale: _Scale | None = None
    model: Text | None = None
    base_url: Text | None = None
    api_key_env: Text | None = None
    prompt: Text | None = None
    excerpt_prompt: Text | None = None
    temperature: _Temperature | None = None
    max_output_tokens: _Size = 8192
    max_input_chars: _Characters = 24_000
    samples: _Several = 1
    retries: _Count | None = None
    input_price: _Price | None = None
    output_price: _Price | None = None
    options: _Options = {}

    def with_engine(self, engine: str) -> "StageSettings":
        """Return these settings for another engine. A change of provider drops the model, key and prices."""
        if {self.engine, engine} == set(MODEL_ENGINES):
            theirs = "model", "base_url", "api_key_env", "input_price", "output_price"
            return replace(self, engine=engine, **dict.fromkeys(theirs))
        return replace(self, engine=engine)


class Scores(msgspec.Struct, frozen=True):
    """A verdict's scores. `overall` is the composite, and `chain` is None if the judge gave none."""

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
    reader: str = PLAIN_READER
    encoder: str = msgspec.field(default_factory=lambda: encoder_name(None, ""))

    @property
    def uses_dask(self) -> bool:
        return self.executor != LOCAL and not self.dry_run

    @property
    def is_remote(self) -> bool:
        """Whether the engines run on workers that may have another disk and other keys."""
        return self.uses_dask and self.executor != LOCAL_CLUSTER

    def concurrency(self, stages: Collection[str] = ENGINE_STAGES) -> int | None:
        """Return the lowest that any of these stages is held to."""
        return min(filter(None, (self.stage(name).concurrency for name in stages)), default=None)

    def engine(self, stage: str) -> str:
        return "dry" if self.dry_run else self.stage(stage).engine

    def stage(self, name: str) -> StageSettings:
        return self.stages.get(name) or StageSettings()


def loop_value(key: str, value: object, source: str = "") -> Any:
    return checked(value, LoopSettings.__annotations__[key], f"{source}: {key}" if source else key)


def checked(value: object, kind: Any, source: str) -> Any:
    """Return the value as `kind`, which is annotated with its description. A number may be given as text."""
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
    """Return a case's name or a run id, or refuse it if it is not safe as a part of a path."""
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


def reader_name(raw: object, source: str) -> str:
    name = PLAIN_READER if raw is None else narrow(str(raw)).strip().lower()
    if name not in (PLAIN_READER, QA_READER):
        raise InputError(f"{source} must be {PLAIN_READER} or {QA_READER}, not {raw!r:.60}.")
    return name


def encoder_name(raw: object, source: str) -> str:
    """Return the encoder that the file names, or else the environment. YAML reads `off` as a switch."""
    if isinstance(raw, bool):
        return AUTO if raw else NO_ENCODER
    name = os.environ.get("CASELOOP_ENCODER", "") if raw is None else str(checked(raw, Text, source))
    word = narrow(name).strip().lower() or AUTO
    return word if word in (AUTO, NO_ENCODER) else name.strip()


def _number(text: str) -> float | str:
    """Return a number as people type it (full-width, `05` or `.5`), or the text if it is none."""
    try:
        return float(narrow(text))
    except ValueError:
        return text
