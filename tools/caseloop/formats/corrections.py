"""The corrections file: what people say about a graph's cases. They edit it too, so its layout is kept."""

import re
import textwrap
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import partial
from math import inf
from pathlib import Path

import msgspec
import yaml

from caseloop.errors import InputError
from caseloop.formats.case import tidy
from caseloop.formats.document import check_version
from caseloop.formats.roster import Identity
from caseloop.formats.runbook import without_pointers
from caseloop.formats.yaml_document import QUOTE_IT, compose_yaml
from caseloop.text.decoding import MEGABYTE, read_text
from caseloop.text.messages import unknown_name
from caseloop.text.secrets import MASK, masked, without_addresses

FORMAT_VERSION = 1
MAX_BYTES = 64 * MEGABYTE  # some thousands of pasted logs
KINDS = ("cause", "fix", "same_as", "ignore", "confirm", "reject", "repeats", "unlike")
GROUPING = ("repeats", "unlike")
PAIRED = ("same_as", *GROUPING)  # the kinds that name a second case

_HEAD = "# What people say about the graph's cases. Edit it freely: the next `caseloop learn` follows it.\n"
_FLAGS = {"true": True, "yes": True, "false": False, "no": False}
_IDENTITIES = ("was", "same_as_was")
# YAML takes any " #" for a comment. After a text, only two spaces before it and one after make it one here.
_TEXT_GOES_ON = re.compile(r"(?:[ \t]#|[ \t]+#(?=\S))(?:(?![ \t]{2}#(?!\S)).)*")
_ID_GOES_ON = re.compile(r"[ \t]#\d(?:(?![ \t]#(?!\S)).)*")


class Correction(msgspec.Struct, frozen=True, omit_defaults=True):
    """One thing that is said about a case. `confirm` and `reject` hold observations.

    A case that `repeats` another is the same problem again, and one that is `unlike` it is not.
    `was` and `same_as_was` record what the two cases were when it was said. A typed entry has neither.
    """

    case: str
    cause: str = ""
    fix: str = ""
    same_as: str = ""
    ignore: bool = False
    confirm: str = ""
    reject: str = ""
    repeats: str = ""
    unlike: str = ""
    was: Identity | None = None
    same_as_was: Identity | None = None

    @property
    def other(self) -> str:
        """The second case, if it names one."""
        return self.same_as or self.repeats or self.unlike


def corrections_beside(graph: Path) -> Path:
    """A link stands for its graph, so that both names share one file."""
    return (graph.resolve() if graph.is_symlink() else graph).with_suffix(".corrections.yaml")


def read_corrections(path: Path) -> tuple[Correction, ...]:
    return parse_corrections(read_corrections_text(path), str(path))


def read_corrections_text(path: Path) -> str:
    return read_text(path, MAX_BYTES)


def parse_corrections(text: str, source: str) -> tuple[Correction, ...]:
    """Every value is text, so that the case 007 is not 7, and the case 2024-03-01 is not a date."""
    root = compose_yaml(text, source, MAX_BYTES)
    if root is None or root.tag.endswith(":null"):
        return ()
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
    return tuple(_parse_entry(x, text, f"{source}: line {x.start_mark.line + 1}") for x in entries.value)


def checked(correction: Correction, source: str) -> Correction:
    """The correction with its texts tidied and masked, if it says exactly one thing."""
    correction = msgspec.structs.replace(
        correction,
        cause=" ".join(masked(tidy(correction.cause)).split()),
        fix=" ".join(masked(tidy(correction.fix)).split()),
        confirm=without_addresses(masked(without_pointers(tidy(correction.confirm)))),
        reject=without_addresses(masked(without_pointers(tidy(correction.reject)))),
    )
    if not correction.case:
        raise InputError(f'{source}: no case is named. Give "case" the id that `caseloop list` shows.')
    if len(given := [kind for kind in KINDS if getattr(correction, kind)]) != 1:
        found = " and ".join(given) + " are both given" if given else "nothing is said"
        raise InputError(f"{source}: {found}. A correction has exactly one of {', '.join(KINDS)}.")
    if correction.other == correction.case:
        relation = "unlike" if correction.unlike else "the same as"
        raise InputError(f'{source}: "{correction.case}" cannot be {relation} itself. Name another case.')
    try:
        msgspec.json.encode(correction)
    except UnicodeError:
        raise InputError(f"{source}: the text is not valid Unicode. Give it as UTF-8.") from None
    return correction


def holds_secret(text: str, corrections: Sequence[Correction]) -> bool:
    """Return whether something was masked in reading these corrections from this text."""
    return sum(str(getattr(each, kind)).count(MASK) for each in corrections for kind in KINDS) > text.count(
        MASK
    )


def with_added(text: str, added: Sequence[Correction], source: str) -> str:
    """The file's text with more entries at the end of its list. Comments and layout stay as they are."""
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
    """What a case was takes one line, which a reader can pass over."""
    fields = msgspec.to_builtins(correction)
    identities = {key: fields.pop(key) for key in _IDENTITIES if key in fields}
    dump = partial(yaml.dump, Dumper=_Dumper, allow_unicode=True, sort_keys=False)
    lines = [f"  {key}: {dump(was, default_flow_style=True, width=inf)}" for key, was in identities.items()]
    return "".join((str(dump([fields])), *lines))


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        """Lines stay lines, for the sake of whoever reviews the file."""
        style = '"' if re.search("[\x85\u2028\u2029]", text) else "|" if "\n" in text else None
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _Dumper.represent_text)


def _parse_entry(node: yaml.Node, text: str, source: str) -> Correction:
    if not isinstance(node, yaml.MappingNode):
        raise InputError(f'{source}: not a correction. Begin each entry with "- case:".')
    _check_keys([str(key.value) for key, _ in node.value], Correction.__struct_fields__, source)
    nodes = {key.value: value for key, value in node.value}
    was, same_as_was = (
        _identity(nodes.pop(key), key, source) if key in nodes else None for key in _IDENTITIES
    )
    fields = {key: _text(value, key, text, source) for key, value in nodes.items()}
    if (ignore := _FLAGS.get(fields.pop("ignore", "false").lower())) is None:
        raise InputError(f'{source}: "ignore" must be true. To undo it, remove the entry.')
    case = fields.pop("case", "")
    return checked(Correction(case, ignore=ignore, was=was, same_as_was=same_as_was, **fields), source)


def _text(node: yaml.Node, key: str, text: str, source: str) -> str:
    """Return a value as it was meant. YAML would drop a first word that has & or !, and all after #."""
    if not isinstance(node, yaml.ScalarNode):
        raise InputError(f'{source}: "{key}" must be text. Put it in quotes.')
    start, end = node.start_mark.index, node.end_mark.index
    if marked := re.match(r"(?!!!str\s)[&!](\S*)", text[start:end]):
        is_anchor = marked[0].startswith("&") and f"*{marked[1]}" in text
        if not is_anchor:
            raise InputError(f'{source}: "{key}" begins with {marked[0][0]}, which YAML drops. {QUOTE_IT}')
    if node.style or key == "ignore":
        return str(node.value)
    rest = (_ID_GOES_ON if key in ("case", *PAIRED) else _TEXT_GOES_ON).match(text, end)
    return f"{node.value}{rest[0]}".strip() if rest else str(node.value)


def _identity(node: yaml.Node, key: str, source: str) -> Identity:
    pairs = node.value if isinstance(node, yaml.MappingNode) else None
    try:
        fields = pairs and {str(name.value): value.value for name, value in pairs}
        return msgspec.convert(fields, Identity, strict=False)
    except msgspec.ValidationError:
        raise InputError(f'{source}: "{key}" is not as caseloop wrote it. Restore or remove it.') from None


def _check_keys(keys: Sequence[str], known: Sequence[str], source: str) -> None:
    for key in keys:
        if key not in known:
            raise InputError(f"{source}: {unknown_name('key', key, known)}")
