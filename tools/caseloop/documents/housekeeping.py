"""The files that a folder of write-ups keeps beside them: indexes, templates, READMEs and licences."""

import re
from pathlib import PurePath

from caseloop.documents.dates import date_in
from caseloop.formats.case import Case

_FRONT_PAGES = {"readme": "a README"} | dict.fromkeys(("index", "summary", "toc", "home"), "an index")
_LICENCE = re.compile(r"(?:un)?licen[cs]es?(?: (?:mit|apache|bsd|l?gpl|cc|by|\d+))*|copying|copyright|notice")
_PROJECT_FILES = frozenset(
    {"authors", "changelog", "code of conduct", "codeowners", "contributing", "contributors", "owners"}
    | {"dockerfile", "gemfile", "makefile", "requirements", "robots", "sidebar", "footer"}
)
_TEMPLATE = re.compile(r"templates?|skeleton|boilerplate|yyyy|模板|範本|范本")
_DOCUMENT_WORDS = re.compile(
    r"incidents?|outages?|reports?|reviews?|post|mortems?|postmortems?|rca|pir|retro|retrospective|write|up"
    r"|writeup|blank|blameless|new|for|of|copy|the|an?|mm|dd|title|name|root|cause|analysis|v|故障|事故|報告|报告"
)
_PLACEHOLDER = re.compile(
    r"\{\{[^{}\n]+\}\}|\byyyy\W?mm\b|\bhh:mm\b|<[a-z]+(?: [a-z]+)+>|\[[a-z][a-z /]+\](?![(\[:])",
    re.IGNORECASE,
)
_CAUSE = re.compile(r"^[\W_\d]{0,10}(?:(?:root )?causes?[*_ ]*(?::|$)|根本原因|根因|原因)", re.I | re.M)
_SECTION = re.compile(
    r"^[\W_\d]{0,10}(timeline|impact|symptoms?|resolution|fix|what happened|detection)[*_ ]*(?::|$)",
    re.IGNORECASE | re.MULTILINE,
)
_LINK_LINE = re.compile(r"[\W\d]{0,24}\[[^\n]+\]\([^)\s]*\)")
_FEWEST_LINKS, _LONG_LIST = 3, 10


def why_no_incident(path: PurePath, case: Case, *, is_alone: bool) -> str:
    """Return what the file is, if it is no write-up. It `is_alone` if its folder holds no other document."""
    if case.query:
        return ""
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", path.name.split(".")[0]).lower())
    name, text = " ".join(words), case.report
    if _is_template(path, words, case):
        return "a template"
    is_front_page = name in _FRONT_PAGES and not any(map(str.isdigit, path.name))
    if is_front_page and not is_alone and (_has_blanks(text) or _links(text) >= _LONG_LIST):
        return _FRONT_PAGES[name]  # its sections are those of a template that it shows
    if has_sections(text):
        return ""
    if _LICENCE.fullmatch(name):
        return "a licence"
    if name in _PROJECT_FILES:
        return "a project's own file"
    # An incident may have a folder to itself, with its write-up as the front page.
    if is_front_page and not is_alone:
        return _FRONT_PAGES[name]
    return "an index" if _is_list_of_links(text) else ""


def has_sections(text: str) -> bool:
    """Tell whether the text names a cause, or has two of a write-up's other sections."""
    return bool(_CAUSE.search(text)) or len({found.lower() for found in _SECTION.findall(text)}) > 1


def _is_template(path: PurePath, words: list[str], case: Case) -> bool:
    """Tell whether this is a template. An incident may be about one, so that word alone is not enough."""
    title = re.findall(r"[^\W\d_]+", case.title.lower())
    for name in (words, title, [path.parent.name.strip("_").lower()]):
        others = [word for word in name if not _TEMPLATE.fullmatch(word)]
        if len(others) < len(name) and (
            all(map(_DOCUMENT_WORDS.fullmatch, others)) or (not case.date and _has_blanks(case.report))
        ):
            return not case.date or _has_blanks(case.report) or (name is words and not date_in(path.name))
    return bool(not case.date and _PLACEHOLDER.search(case.title) and _has_blanks(case.report))


def _has_blanks(text: str) -> bool:
    return len(_PLACEHOLDER.findall(re.sub(r"```(?s:.*?)```|`[^`\n]*`", "", text))) > 2


def _is_list_of_links(text: str) -> bool:
    if text.count("](") < _FEWEST_LINKS:
        return False
    lines = [line for line in text.split("\n") if any(map(str.isalpha, line)) and not line.startswith("#")]
    return _links(text) >= max(_FEWEST_LINKS, 0.75 * len(lines))


def _links(text: str) -> int:
    return sum(bool(_LINK_LINE.match(line[:400])) for line in text.split("\n"))
