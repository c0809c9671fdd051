"""Confluence's storage format, the XHTML that its API returns, as the HTML that a reader of the page sees."""

import html
import re

from bs4 import BeautifulSoup, Tag

_CDATA = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)
_EMPTY = re.compile(r"<((?:ac|ri):[\w-]+|time)(\s[^<>]*?)?/>")
_SETTINGS = ("parameter", "placeholder", "task-id", "task-uuid", "task-status", "image", "emoticon")
_SETTINGS_OF_NEW_EDITOR = ("adf-attribute", "adf-parameter", "adf-fallback")
_MACROS = ["ac:structured-macro", "ac:macro"]


def as_parseable(source: str) -> str:
    """Spell out the two things in XML that an HTML parser misreads: CDATA, and tags that close themselves."""
    return _EMPTY.sub(r"<\1\2></\1>", _CDATA.sub(lambda data: html.escape(data[1]), source))


def render_macros(page: BeautifulSoup) -> None:
    """Replace Confluence's own elements with plain ones."""
    for link in page.find_all("ac:link"):
        target = link.find(re.compile("^ri:"))
        if target and not link.get_text(strip=True):
            names = (target.get(f"ri:{key}") for key in ("content-title", "filename", "username"))
            link.string = "@" * (target.name == "ri:user") + str(next(filter(None, names), "user"))
    for task in page.find_all("ac:task"):
        status = task.find("ac:task-status")
        task.insert(0, "☑ " if status and status.get_text(strip=True) == "complete" else "☐ ")
        task.name = "li"
    for tasks in page.find_all("ac:task-list"):
        tasks.name = "ul"
    for macro in reversed(page.find_all(_MACROS)):
        _render(page, macro)
    for setting in page.find_all([f"ac:{name}" for name in (*_SETTINGS, *_SETTINGS_OF_NEW_EDITOR)]):
        setting.extract()
    for block in page.find_all(["ac:rich-text-body", "ac:layout-cell", "ac:adf-content"]):
        block.name = "div"


def _render(page: BeautifulSoup, macro: Tag) -> None:
    settings = {
        str(each.get("ac:name")): each.get_text(strip=True)
        for each in macro.find_all("ac:parameter", recursive=False)
    }
    kind, title = macro.get("ac:name"), settings.get("title", "")
    if code := macro.find("ac:plain-text-body", recursive=False):
        macro.replace_with(page.new_tag("pre", string=code.get_text()))
    elif kind == "status":
        macro.replace_with(page.new_tag("span", attrs={"class": "status-macro"}, string=title))
    elif kind == "jira":
        macro.replace_with(settings.get("key", ""))
    elif title and macro.find("ac:rich-text-body", recursive=False):
        macro.name = "details"
        macro.insert(0, page.new_tag("summary", string=title))
