"""From an engine's name to its class. A built-in engine is named as an entry point would name it."""

from functools import cache
from pkgutil import resolve_name

from caseloop.config.engine_names import BUILT_IN, DRY, installed_engines
from caseloop.engines.base import Engine
from caseloop.errors import InputError

_METHODS = {
    "augment": ("learn", "learner", "augment"),
    "agent": ("diagnose", "agent"),
    "judge": ("score", "judge"),
    "examiner": ("examiner",),
}


@cache
def engine_class(name: str, stage: str) -> type[Engine]:
    target = (BUILT_IN | DRY).get(name) or installed_engines()[name]
    try:
        found = resolve_name(target)
    except Exception as error:
        raise InputError(f"the {name} engine cannot be loaded: {error!r}. Reinstall its package.") from error
    if not (isinstance(found, type) and issubclass(found, Engine)):
        raise InputError(f"the {name} engine, {target}, must be a subclass of caseloop.Engine.")
    if all(getattr(found, method) is getattr(Engine, method) for method in _METHODS[stage]):
        raise InputError(
            f"{stage}: the {name} engine has no {_METHODS[stage][0]} method. Give this stage another engine."
        )
    return found
