"""The corrections file: what people say about a graph's cases. They edit it too, so it is only added to."""

import re
import textwrap
from collections.abc import Sequence
from pathlib import Path

import msgspec
import yaml

from caseloop.errors import InputError
from caseloop.formats.case import tidy
from caseloop.formats.document import check_version
from caseloop.formats.yaml_document import MAX_BYTES, parse_yaml
from caseloop.text.decoding import read_text
from caseloop.text.suggestions import unknown_name

FORMAT_VERSION = 1
KINDS = ("cause", "fix", "same_as", "ignore", "confirm", "reject")

_HEAD = "# What people say about the graph's cases. Edit it freely: the next `caseloop learn` follows it.\n"
# Every value is text, so that the case 007 is not 7, and the case 2024-03-01 is not a date.
_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_FLAGS = {"true": True, "yes": True, "false": False, "no": False}


class Correction(msgspec.Struct, frozen=True, omit_defaults=True):
    """One thing that is said about a case. `confirm` and `reject` hold observations."""

    case: str
    cause: str = ""
    fix: str = ""
    same_as: str = ""
    ignore: bool = False
    confirm: str = ""
    reject: str = ""


def corrections_beside(graph: Path) -> Path:
    """A link stands for its graph, so that both names share one file."""
    return (graph.resolve() if graph.is_symlink() else graph).with_suffix(".corrections.yaml")


def read_corrections(path: Path) -> tuple[Correction, ...]:
    return parse_corrections(read_corrections_text(path), str(path))


def read_corrections_text(path: Path) -> str:
    return read_text(path, MAX_BYTES)


def parse_corrections(text: str, source: str) -> tuple[Correction, ...]:
    if parse_yaml(text, source) is None:
        return ()
    root = yaml.compose(text, _Loader)
    if not isinstance(root, yaml.MappingNode):
        raise InputError(f'{source}: not a corrections file. It has a list under the key "corrections".')
    members = {str(key.value): value for key, value in root.value}
    if (version := members.get("format_version")) is not None:
        if not re.fullmatch("[0-9]{1,9}", str(version.value)):
            raise InputError(f'{source}: "format_version" must be a whole number, such as {FORMAT_VERSION}.')
        check_version(int(version.value), FORMAT_VERSION, source)
    _check_keys(list(members), ("format_version", "corrections"), source)
    entries = members.get("corrections")
    if entries is None or not entries.value:
        return ()
    if not isinstance(entries, yaml.SequenceNode):
        raise InputError(f'{source}: "corrections" must be a list. Begin each entry with "- case:".')
    return tuple(_parse_entry(each, f"{source}: line {each.start_mark.line + 1}") for each in entries.value)


def checked(correction: Correction, source: str) -> Correction:
    """The correction with its texts tidied, if it says exactly one thing."""
    correction = msgspec.structs.replace(
        correction,
        cause=" ".join(tidy(correction.cause).split()),
        fix=" ".join(tidy(correction.fix).split()),
        confirm=tidy(correction.confirm),
        reject=tidy(correction.reject),
    )
    if not correction.case:
        raise InputError(f'{source}: no case is named. Give "case" the id that `caseloop list` shows.')
    if len(given := [kind for kind in KINDS if getattr(correction, kind)]) != 1:
        found = " and ".join(given) + " are both given" if given else "nothing is said"
        raise InputError(f"{source}: {found}. A correction has exactly one of {', '.join(KINDS)}.")
    if correction.same_as == correction.case:
        raise InputError(f'{source}: "{correction.case}" cannot be the same as itself. Name another case.')
    try:
        msgspec.json.encode(correction)
    except UnicodeError:
        raise InputError(f"{source}: the text is not valid Unicode. Give it as UTF-8.") from None
    return correction


def with_added(text: str, added: Sequence[Correction], source: str) -> str:
    """The file's text with more entries at the end of its list. Comments and layout stay as they are."""
    wanted = (*parse_corrections(text, source), *added)
    text = (text if text.endswith("\n") else f"{text}\n") if text.strip() else _HEAD
    root = yaml.compose(text, _Loader)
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
    lines = yaml.dump(msgspec.to_builtins(list(added)), None, _Dumper, allow_unicode=True, sort_keys=False)
    text = text[:end] + textwrap.indent(lines, " " * indent) + text[end:]
    try:
        if parse_corrections(text, source) == wanted:
            return text
    except InputError:
        if len(text.encode()) > MAX_BYTES:
            raise
    raise InputError(
        f'{source}: cannot be added to as it is laid out. End it with "corrections:" and its list, '
        'each entry on lines of its own that begin with "- case:".'
    )


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        """Lines stay lines, for the sake of whoever reviews the file."""
        style = '"' if re.search("[\x85\u2028\u2029]", text) else "|" if "\n" in text else None
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _Dumper.represent_text)


def _parse_entry(node: yaml.Node, source: str) -> Correction:
    if not isinstance(node, yaml.MappingNode):
        raise InputError(f'{source}: not a correction. Begin each entry with "- case:".')
    _check_keys([str(key.value) for key, _ in node.value], Correction.__struct_fields__, source)
    for key, value in node.value:
        if not isinstance(value, yaml.ScalarNode):
            raise InputError(f'{source}: "{key.value}" must be text. Put it in quotes.')
    fields = {key.value: value.value for key, value in node.value}
    if (ignore := _FLAGS.get(fields.pop("ignore", "false").lower())) is None:
        raise InputError(f'{source}: "ignore" must be true. To undo it, remove the entry.')
    return checked(Correction(fields.pop("case", ""), ignore=ignore, **fields), source)


def _check_keys(keys: Sequence[str], known: Sequence[str], source: str) -> None:
    for key in keys:
        if key not in known:
            raise InputError(f"{source}: {unknown_name('key', key, known)}")
