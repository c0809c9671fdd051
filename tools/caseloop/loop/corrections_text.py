"""Adding and removing entries in a corrections file's text, without disturbing its comments or layout."""

import re
import textwrap
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import partial
from math import inf

import msgspec
import yaml

from caseloop.errors import InputError
from caseloop.formats.corrections import Correction
from caseloop.formats.yaml_document import compose_yaml
from caseloop.reader.corrections import (
    FORMAT_VERSION,
    IDENTITIES,
    MAX_BYTES,
    parse_corrections,
)
from caseloop.text.decoding import MEGABYTE

_HEAD = "# What people say about the graph's cases. Edit it freely: the next `caseloop learn` follows it.\n"


def with_added(text: str, added: Sequence[Correction], source: str) -> str:
    """Return the file's text with more entries at the end of its list.

    Comments and layout stay as they are.
    """
    wanted = (*parse_corrections(text, source), *added)
    text = (text if text.endswith("\n") else f"{text}\n") if text.strip() else _HEAD
    root = compose_yaml(text, source, MAX_BYTES)
    pairs = (root.value or ()) if root else ()
    members = {key.value: value for key, value in pairs}
    if "corrections" not in members:
        text += f"format_version: {FORMAT_VERSION}\n" * ("format_version" not in members) + "corrections:\n"
    entries, indent, end = members.get("corrections"), 2, len(text)
    if entries is not None:
        later = [key.start_mark for key, _ in pairs if key.start_mark.index > entries.start_mark.index]
        end = later[0].index - later[0].column if later else end
        if entries.value:
            indent = entries.start_mark.column
        else:  # "[]" cannot be added to
            blank = slice(entries.start_mark.index, entries.end_mark.index)
            text, end = text[: blank.start] + text[blank.stop :], end - (blank.stop - blank.start)
    text = text[:end] + textwrap.indent("".join(map(_dumped, added)), " " * indent) + text[end:]
    try:
        if len(text.encode()) + text.count("\n") > MAX_BYTES:  # Windows ends each line with one more byte
            raise InputError(f"{source}: it would be larger than the limit of {MAX_BYTES // MEGABYTE} MB.")
        if parse_corrections(text, source) == wanted:
            return text
    except InputError as error:
        if "limit of" in str(error):
            raise InputError(f"{error} Nothing was added. Remove entries that you no longer need.") from None
    raise InputError(
        f'{source}: cannot be added to as it is laid out. End it with "corrections:" and its list, '
        'each entry on lines of its own that begin with "- case:".'
    )


def with_removed(text: str, places: Collection[int], source: str) -> str:
    """Return the file's text without the entries at these places. Other lines stay as they are."""
    wanted = tuple(each for place, each in enumerate(parse_corrections(text, source)) if place not in places)
    root = compose_yaml(text, source, MAX_BYTES)
    nodes = next(value for key, value in root.value if key.value == "corrections").value if root else []
    for place in sorted(places, reverse=True):
        first, last = nodes[place].start_mark.index, nodes[place].value[-1][1].end_mark.index
        start = text.rfind("\n", 0, len(text[:first].rstrip())) + 1  # the line that has its dash
        end = text.find("\n", len(text[:last].rstrip())) + 1 or len(text)
        text = text[:start] + text[end:]
    with suppress(InputError):
        if parse_corrections(text, source) == wanted:
            return text
    raise InputError(
        f"{source}: the entry cannot be removed as it is laid out. Delete it there, and learn again."
    )


def _dumped(correction: Correction) -> str:
    """Return a correction as YAML. The record of what its case was takes one line, to be easy to skip."""
    fields = msgspec.to_builtins(correction)
    identities = {key: fields.pop(key) for key in IDENTITIES if key in fields}
    dump = partial(yaml.dump, Dumper=_Dumper, allow_unicode=True, sort_keys=False)
    lines = [f"  {key}: {dump(was, default_flow_style=True, width=inf)}" for key, was in identities.items()]
    return "".join((str(dump([fields])), *lines))


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        """Write a text of several lines as a block, so that the file is easy to review."""
        style = '"' if re.search("[\x85\u2028\u2029]", text) else "|" if "\n" in text else None
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _Dumper.represent_text)
