"""YAML documents, parsed within limits."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from caseloop.errors import InputError
from caseloop.formats.document import MAX_DEPTH, too_deep
from caseloop.text.decoding import MEGABYTE, read_text

MAX_BYTES = 4 * MEGABYTE
MAX_NODES = 200_000
MAX_DIGITS = 1000  # converting a number takes quadratic time
QUOTE_IT = "If a text holds a sign such as : # * & ! [ or {, put the whole of it in quotes."

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def read_yaml(path: Path) -> Any:
    return parse_yaml(read_text(path, MAX_BYTES), str(path))


def parse_yaml(text: str, source: str) -> Any:
    root = compose_yaml(text, source)
    with _errors(source):
        return None if root is None else _Loader("").construct_document(root)


def compose_yaml(text: str, source: str, limit: int = MAX_BYTES) -> yaml.Node | None:
    """Return the document's nodes, in which every value is still the text that was written."""
    with _errors(source):
        _check_size(text, source, limit)
        root = _Loader(text).get_single_node()
        if root is not None:
            _check_keys(root, source)
        return root


@contextmanager
def _errors(source: str) -> Iterator[None]:
    try:
        yield
    except yaml.MarkedYAMLError as error:
        if "nesting depth" in str(error.problem):  # libyaml reads ahead, and can reach its own limit first
            raise too_deep(source) from None
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise InputError(f"{source}: {line}not valid YAML: {error.problem}. {QUOTE_IT}") from None
    except InputError:
        raise
    except (yaml.YAMLError, ValueError, OverflowError, LookupError, AttributeError, TypeError) as error:
        # PyYAML's constructors let plain errors out, for a date such as 2026-13-01 or a bad tag.
        raise InputError(f"{source}: not valid YAML: {' '.join(str(error).split())}.") from None


def _check_size(text: str, source: str, limit: int) -> None:
    """Count the values and characters that aliases would expand to, without expanding them."""
    sizes: dict[str | None, tuple[int, int]] = {}
    opened: list[tuple[str | None, int, int]] = []
    values = characters = 0
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _, _ in opened):
                raise InputError(f"{source}: the alias *{event.anchor} refers to itself.")
            more_values, more_characters = sizes.get(event.anchor, (1, 0))
            values, characters = values + more_values, characters + more_characters
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values, characters))
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, values_before, characters_before = opened.pop()
            sizes[anchor] = values - values_before, characters - characters_before
        elif isinstance(event, yaml.ScalarEvent):
            if len(event.value) > MAX_DIGITS and _is_number(event):
                raise InputError(f"{source}: a number is longer than the limit of {MAX_DIGITS:,} digits.")
            sizes[event.anchor] = 1, len(event.value)
            values, characters = values + 1, characters + len(event.value)
        if len(opened) > MAX_DEPTH:
            raise too_deep(source)
        if values > MAX_NODES:
            raise InputError(f"{source}: more than the limit of {MAX_NODES:,} values, aliases expanded.")
        if characters > limit:
            raise InputError(f"{source}: larger than the limit of {limit // MEGABYTE} MB, aliases expanded.")


def _is_number(event: yaml.ScalarEvent) -> bool:
    if event.tag and event.tag != "!":
        return event.tag.endswith((":int", ":float"))
    return bool(re.fullmatch(r"[-+]?[0-9][0-9a-fA-Fx_:.]*", event.value))


def _check_keys(root: yaml.Node, source: str) -> None:
    """Refuse a key that is given twice, as YAML would let the second replace the first in silence."""
    pending = [root]
    while pending:
        node = pending.pop()
        if isinstance(node, yaml.SequenceNode):
            pending.extend(node.value)
        elif isinstance(node, yaml.MappingNode):
            seen = set()
            for key, value in node.value:
                if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                    if key.value in seen:
                        line = key.start_mark.line + 1
                        raise InputError(f'{source}: line {line}: "{key.value}" is given twice. Keep one.')
                    seen.add(key.value)
                pending.append(value)
