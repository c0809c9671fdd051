"""Reading the corrections file, which people also edit by hand."""

import re
from collections.abc import Sequence
from pathlib import Path

import msgspec
import yaml

from caseloop.documents.secrets import MASK, masked, without_addresses
from caseloop.errors import InputError
from caseloop.formats.case import tidy
from caseloop.formats.corrections import KINDS, PAIRED, Correction
from caseloop.formats.document import check_version
from caseloop.formats.roster import Identity
from caseloop.formats.runbook import without_pointers
from caseloop.formats.yaml_document import QUOTE_IT, compose_yaml
from caseloop.text.decoding import MEGABYTE, read_text
from caseloop.text.messages import unknown_name

FORMAT_VERSION = 1
MAX_BYTES = 64 * MEGABYTE  # some thousands of pasted logs
_FLAGS = {"true": True, "yes": True, "false": False, "no": False}
IDENTITIES = ("was", "same_as_was")
# YAML takes any " #" for a comment. After a text, only two spaces before it and one after make it one here.
_TEXT_GOES_ON = re.compile(r"(?:[ \t]#|[ \t]+#(?=\S))(?:(?![ \t]{2}#(?!\S)).)*")
_ID_GOES_ON = re.compile(r"[ \t]#\d(?:(?![ \t]#(?!\S)).)*")


def read_corrections(path: Path) -> tuple[Correction, ...]:
    return parse_corrections(read_corrections_text(path), str(path))


def read_corrections_text(path: Path) -> str:
    return read_text(path, MAX_BYTES)


def parse_corrections(text: str, source: str) -> tuple[Correction, ...]:
    """Return a file's corrections. Values stay text, so the case 007 is not 7, nor 2024-03-01 a date."""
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
    """Return the correction with its texts tidied and masked, if it says exactly one thing."""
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


def _parse_entry(node: yaml.Node, text: str, source: str) -> Correction:
    if not isinstance(node, yaml.MappingNode):
        raise InputError(f'{source}: not a correction. Begin each entry with "- case:".')
    _check_keys([str(key.value) for key, _ in node.value], Correction.__struct_fields__, source)
    nodes = {key.value: value for key, value in node.value}
    was, same_as_was = (
        _identity(nodes.pop(key), key, source) if key in nodes else None for key in IDENTITIES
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
