"""What one action item says of itself: whether it is done, and its owner, date and link."""

import re
from collections.abc import Iterable, Sequence

from caseloop.documents.dates import date_in
from caseloop.documents.inline import plain_lines
from caseloop.documents.vocabulary import folded
from caseloop.formats.actions import Action
from caseloop.reader.phrasing import is_only, mentions, pattern

BOX = re.compile(r"\s*(?:\\?\[([ xX✓✔]?)\\?\](?!\()|([☐⬜☑☒✅✔✓])\ufe0f?)\s*")
FIELDS = ("due", "owner", "status", "link", "other", "text")  # "Completion date" is a date before a status

_LONGEST = 2000  # characters of an item's text
_LONGEST_VALUE = 60  # characters of an owner or a date
_TICK = re.compile(r"[☑✅✔✓]|:white_check_mark:|:heavy_check_mark:")
_URL = re.compile(r"https?://[^\s<>()\[\]\"`|，。、]+(?:\([^\s()]*\)[^\s<>()\[\]]*)?")
_AUTOLINK = re.compile(r"<(https?://[^\s<>]+)>")
_HANDLE = re.compile(r"(?<![A-Za-z0-9/.@-])@\w(?:[\w.-]*\w)?(?![\w/(])")
_CODE = re.compile(r"(?<![`\\])`[^`\n]+`(?!`)")
_BLANK = re.compile(r"\{\{ ?\w+(?: \w+)? ?\}\}|\[[^\[\]]*\]|<[^<>]*>")  # what a template asks to be filled in
_ASIDE = re.compile(r"[(\[（【]([^()\[\]（）【】]{1,80})[)\]）】]")
_BREAK = re.compile(r"\s[-–—|/]+\s|[()\[\]（）【】,;，；。、]|\.(?:\s|$)")
_LABELLED = re.compile(r"\s*([^:：]{1,24})[:：]\s*(\S.*)")
_DEADLINE = re.compile(r"\b(?:due|by|before|eta|deadline|until)\b:? (?:on |by )?(?=(.{6,20}))", re.IGNORECASE)
_ASSIGNED = re.compile(r"\b(?:[Aa]ssigned to|[Oo]wned by) ((?:[A-Z][\w.-]* ?){1,3})")
_REMARK = re.compile(r"(?: (?:as|in|on|during|by|via|with|at|see|since)\b.*)?")
_ACHIEVED = re.compile(
    r"^we (?:have |ve )(?:already |now |since |also )?[a-z]+ed\b|\balready (?:been )?(?:done|completed)\b"
)


def plain(markdown: str) -> str:
    """Return a paragraph as one line. Struck text is kept, since that is how some teams tick an item."""
    unstruck = _AUTOLINK.sub(r"\1", markdown[: 4 * _LONGEST]).replace("~~", "")
    return " ".join(text for text, _ in plain_lines(unstruck))


def field_of(label: str) -> str:
    """Return which of `FIELDS` a line's label names, or nothing."""
    return next((name for name in FIELDS if is_only(label, "fields", name)), "")


def labelled(text: str) -> tuple[str, str]:
    """Return the field and the value of a line such as "Owner: Ops", or two empty strings."""
    found = _LABELLED.fullmatch(text)
    field = field_of(found[1]) if found else ""
    return (field, found[2].strip()) if found and field else ("", "")


def status_in(text: str) -> bool | None:
    """Return what a status cell or a sub-heading says: done, not done, or nothing."""
    if box := BOX.match(text):
        return _is_ticked(box)
    if mentions(text, "status", "open") or is_only(text, "status", "no"):
        return False
    is_done = _TICK.search(text) or mentions(text, "status", "done") or is_only(text, "status", "yes")
    return (
        (True if not re.search(r"(?i)\b(?:not|to be|will|when|once)\b", text) else None) if is_done else None
    )


def action_of(
    markdown: str,
    details: Sequence[str] = (),
    fields: Iterable[tuple[str, str]] = (),
    done: bool | None = None,
) -> Action | None:
    """Return the action that an item states, or None if it is a placeholder.

    `details` are the paragraphs below it, `fields` its table's other cells, and `done` its group's state.
    """
    box = BOX.match(markdown)
    markdown = markdown[box.end() :] if box else markdown
    text = plain(_CODE.sub(lambda code: f"`` {code[0]} ``", markdown))  # code keeps its backticks
    if not any(map(str.isalpha, _BLANK.sub("", text))) or is_only(text, "status", "nothing"):
        return None
    cells = dict(fields)
    lines = [plain(line) for each in details for line in each.split("\n")]
    parts = [part for line in (text, *lines) for part in _BREAK.split(line)]
    stated = dict(map(labelled, reversed([*lines, *parts]))) | {k: plain(v) for k, v in cells.items()}
    owner, due = (_value(stated.get(name, "")) for name in ("owner", "due"))
    states = (
        _is_ticked(box) if box else None,
        status_in(stated.get("status", "")),
        True if markdown.startswith("~~") and not folded(markdown.split("~~")[-1])[_LONGEST_VALUE:] else None,
        *map(_marked, [text, *(line for line in lines if len(line) < _LONGEST_VALUE)]),
        done,
    )
    url = _URL.search(" ".join([cells.get("link", ""), markdown, *cells.values(), *details]))
    return Action(
        text if len(text) <= _LONGEST else text[:_LONGEST] + "…",
        next((state for state in states if state is not None), None),
        owner or _owner_in(plain(_CODE.sub("", markdown))),
        next(filter(None, map(date_in, [due, *_DEADLINE.findall(text)])), due),
        url[0].rstrip(".,;:*_~").replace("\\", "") if url else "",
    )


def _is_ticked(box: re.Match[str]) -> bool:
    return (box[1] or box[2] or " ") not in " ☐⬜"


def _value(text: str) -> str:
    is_blank = not any(map(str.isalnum, text)) or is_only(text, "status", "nothing")
    return "" if is_blank or len(text) > _LONGEST_VALUE else text


def _owner_in(text: str) -> str:
    assigned = _ASSIGNED.search(text)
    return assigned[1].strip(" .") if assigned else ", ".join(dict.fromkeys(_HANDLE.findall(text)))


def _marked(text: str) -> bool | None:
    """Return a status that is set apart in the text, if any. "Alert when a job is done" has none."""
    pieces = re.split(r"\s[-–—]+\s|[:：]\s*|\.\s|。|→|->", _URL.sub("", text))
    shouted = re.findall(r"^[A-Z ]{4,}\b|\b[A-Z ]{4,}$", text)
    for piece in map(folded, (*_ASIDE.findall(text), pieces[0], pieces[-1], *shouted)):
        for name in ("open", "done"):
            found = pattern("status", name).match(piece)
            if (
                found
                and _REMARK.fullmatch(piece, found.end())
                and (piece != folded(text) or found[0] == piece)
            ):
                return name == "done"
    is_achieved = _ACHIEVED.search(folded(text)) and not mentions(text, "sentences", "promises")
    return True if is_achieved or _TICK.search(text) else None
