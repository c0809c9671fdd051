"""YAML documents, parsed within limits."""

import re
from pathlib import Path
from typing import Any

import yaml

from caseloop.errors import InputError
from caseloop.formats.document import MAX_DEPTH, too_deep
from caseloop.text.decoding import MEGABYTE, read_text

MAX_BYTES = 4 * MEGABYTE
MAX_NODES = 200_000
MAX_DIGITS = 1000  # converting a number takes quadratic time

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def read_yaml(path: Path) -> Any:
    return parse_yaml(read_text(path, MAX_BYTES), str(path))


def parse_yaml(text: str, source: str) -> Any:
    try:
        _check_size(text, source)
        loader = _Loader(text)
        root = loader.get_single_node()
        if root is None:
            return None
        _check_keys(root, source)
        return loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        if "nesting depth" in str(error.problem):  # libyaml reads ahead, and can reach its own limit first
            raise too_deep(source) from None
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise InputError(f"{source}: {line}not valid YAML: {error.problem}.") from None
    except InputError:
        raise
    except (yaml.YAMLError, ValueError, OverflowError, LookupError, AttributeError, TypeError) as error:
        # PyYAML's constructors let plain errors out, for a date such as 2026-13-01 or a bad tag.
        raise InputError(f"{source}: not valid YAML: {' '.join(str(error).split())}.") from None


def _check_size(text: str, source: str) -> None:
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
        if characters > MAX_BYTES:
            limit = MAX_BYTES // MEGABYTE
            raise InputError(f"{source}: larger than the limit of {limit} MB, aliases expanded.")


def _is_number(event: yaml.ScalarEvent) -> bool:
    if event.tag and event.tag != "!":
        return event.tag.endswith((":int", ":float"))
    return bool(re.fullmatch(r"[-+]?[0-9][0-9a-fA-Fx_:.]*", event.value))


def _check_keys(root: yaml.Node, source: str) -> None:
    """YAML lets a repeated key silently replace the first."""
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
