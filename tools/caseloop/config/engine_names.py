"""The names that `engine:` takes, each with its class as `module:name`."""

from functools import cache

from caseloop.errors import InputError
from caseloop.text.messages import unknown_name

BUILT_IN = {
    "offline": "caseloop.engines.offline:OfflineEngine",
    "command": "caseloop.engines.command:CommandEngine",
    "openai": "caseloop.engines.model:OpenAIEngine",
    "anthropic": "caseloop.engines.model:AnthropicEngine",
}
DRY = {"dry": "caseloop.engines.dry:DryEngine"}  # chosen by `dry_run`, never by name


@cache
def installed_engines() -> dict[str, str]:
    """Return the engines of other packages. This is slow, so call it only for a name that is not built in."""
    from importlib.metadata import entry_points

    return {each.name: each.value for each in entry_points(group="caseloop.engines") if each.name not in DRY}


def engine_name(name: object, source: str) -> str:
    if isinstance(name, str) and (name in BUILT_IN or name in installed_engines()):
        return name
    raise InputError(f"{source}: {unknown_name('engine', str(name), [*BUILT_IN, *installed_engines()])}")
