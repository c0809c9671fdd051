"""A write-up's title: the best of those that its file, its opening lines and its name offer."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise
from pathlib import PurePosixPath

from caseloop.documents.dates import without_dates
from caseloop.documents.inline import plain_lines
from caseloop.documents.vocabulary import folded, lists, pattern

_OPENING_CHARACTERS, _OPENING_LINES = 4000, 16  # a banner, badges or a table of facts may precede the title
_LONGEST_TITLE = 200
_LONGEST_PLAIN_TITLE = 100  # a longer line with no markup is a sentence
_UNSEEN = re.compile(r"<!--.*?(?:-->|\Z)|^[ \t]*(`{3,}|~{3,}).*?(?:^[ \t]*\1|\Z)", re.DOTALL | re.MULTILINE)
_UNDERLINED = re.compile(r"^(?![#|>]|[-*] )(.*[^\s.。])\n(={3,}|-{3,})$", re.MULTILINE)
_HEADING = re.compile(r" {0,3}(#{1,6})(?:[ \t]+|(?=[^\x00-\x7f]))(.+)|<h([1-6])\b[^>]*>(.+)")
_BOLD = re.compile(r"\*\*[^*]+[^*:：]\*\*")
_FIELD = re.compile(r"[\W_]{0,6}([^:：|]{1,30})[:：|][*_ ]*(.+)")
_NUMBERING = re.compile(r"^[一二三四五六七八九十ivx]+ ")


def find_title(text: str, stated: str = "", source: str = "") -> str:
    """Return the title of a write-up in Markdown, or nothing if it has none.

    The title that the file `stated` comes first, then those of the opening lines. One that says only what
    kind of document this is, such as "Postmortem", is completed by the next that says more, or by the file's
    name.
    """
    offered = [title for title in (stated, *_opening_titles(text)) if title and not names_section(title)]
    if not offered or _is_specific(offered[0]):
        return offered[0] if offered else ""
    path = PurePosixPath(source)
    names = (" ".join(re.split(r"[\s_-]+", without_dates(name))).strip() for name in _names(path))
    telling = next(
        filter(_is_specific, [*offered, *(name for name in names if " " in name or not name.isascii())]), ""
    )
    if not telling or offered[0].casefold() in telling.casefold():
        return telling or offered[0]
    return f"{offered[0].rstrip(':： ')}: {telling}"


def heading_of(text: str) -> str:
    """Return the heading or the bold line that opens the text, unless it only starts a section."""
    line = next(_opening(text), "")
    heading = _HEADING.fullmatch(line)
    title = _plain(heading[2] or heading[4] if heading else line if _BOLD.fullmatch(line) else "")
    return "" if names_section(title) else title


def titled(text: str, title: str) -> str:
    """Return the text under its title, unless it opens with that already."""
    opening = heading_of(text).casefold()
    if not title or (opening and (opening in title.casefold() or title.casefold() in opening)):
        return text
    return f"# {title}\n\n{text.lstrip(chr(10))}"


def names_section(heading: str) -> bool:
    """Tell whether a heading only names a part of a write-up, as "2. Incident summary" does."""
    words = _NUMBERING.sub("", folded(heading))
    rest, sections = pattern("sections").subn("", words)
    if not sections:
        return bool(words) and not pattern("date_labels", "date").sub("", words).strip()
    return not _is_specific(rest) and not re.search(
        r"\d{4}", heading
    )  # a year or a number names one incident


def _opening_titles(text: str) -> Iterator[str]:
    """Yield the largest heading, a `Title:` field, a subtitle, and a first line that stands alone."""
    lines = list(islice(_opening(text), _OPENING_LINES))
    headings = _headings(lines)
    yield from headings[:1]
    for line, below in pairwise([*lines, ""]):
        is_column_head = bool(re.fullmatch(r"[-|: ]+", below)) and line.count("|") > 3
        if (field := _FIELD.fullmatch(line)) and _is_label(field[1]) and not is_column_head:
            yield _plain(field[2].strip("| "))
        elif _is_label(line) and not _HEADING.fullmatch(below) and not below.endswith((".", "。")):
            yield _plain(below)
    yield from filter(_is_subtitle, headings[1:])
    for line in lines[:-1][:2]:
        if _stands_alone(line, text):
            yield _plain(line)
        if _is_specific(line) or names_section(line):
            break


def _headings(lines: list[str]) -> list[str]:
    """Return the headings above the first section, the largest first. Below prose, only level 1 counts."""
    found: list[tuple[int, str]] = []
    is_below_prose = False
    for place, line in enumerate(lines):
        heading = _HEADING.fullmatch(line)
        if not heading and (place or not _BOLD.fullmatch(line)):
            is_below_prose = is_below_prose or line.endswith((".", "。"))
            continue
        level = int(heading[3] or len(heading[1])) if heading else 2
        title = _plain((heading[2] or heading[4]).rstrip("# \t") if heading else line)
        if pattern("sections", "facts").fullmatch(folded(title)):
            is_below_prose = True
        elif names_section(title):
            break
        elif (level == 1 or not is_below_prose) and not _is_label(title):
            found.append((level, title))
    return [title for _, title in sorted(found, key=lambda each: each[0])]


def _is_subtitle(heading: str) -> bool:
    """Tell a subtitle from the name of a section that the table lacks, which is short or numbered."""
    is_section = re.match(r"(?:\d\d?|[一二三四五])[.、．)]", heading) or pattern("sections").search(
        folded(heading)
    )
    is_long = " " in heading if heading.isascii() else len(heading) > 4
    return is_long and not is_section and not heading.endswith(("?", ":"))


def _stands_alone(line: str, text: str) -> bool:
    """Tell whether a line with no heading's mark is set as a title: short, unpunctuated and apart."""
    field = _FIELD.fullmatch(line)
    is_field = field and (names_section(field[1]) or _is_label(field[1]) or _is_specific(field[1]))
    return (
        len(line) <= _LONGEST_PLAIN_TITLE
        and bool(re.fullmatch(r"(?:\*\*|[\w【「]|\[[^\]]*\] ).*[\w)）】」*]", line))
        and not is_field
        and "://" not in line
        and bool(re.search(rf"{re.escape(line)}\n(?:\n|[\w ]{{1,20}}[:：])", text[:_OPENING_CHARACTERS]))
    )


def _opening(text: str) -> Iterator[str]:
    opening = _UNSEEN.sub("", text[:_OPENING_CHARACTERS])
    opening = _UNDERLINED.sub(lambda found: ("# " if "=" in found[2] else "## ") + found[1], opening)
    return (line.rstrip() for line in opening.split("\n") if line.strip())


def _names(path: PurePosixPath) -> tuple[str, str]:
    """Return the file's name, and its folder's if the file is that folder's front page."""
    name = re.sub(r"(?:\.[a-zA-Z]\w{1,8})+$| [0-9a-f]{32}\b", "", path.name)
    return name, "" if _is_specific(name) else path.parent.name


def _plain(markdown: str) -> str:
    text = " ".join(line for line, _ in plain_lines(markdown))
    return text if len(text) <= _LONGEST_TITLE else ""


def _is_label(text: str) -> bool:
    return folded(text) in lists("titles")["labels"] and not any(map(str.isdigit, text))


def _is_specific(title: str) -> bool:
    return bool(pattern("titles", "generic").sub("", folded(without_dates(title))).strip())
