"""Web pages and wiki exports: the page's own content as Markdown, without what surrounds it."""

import re
from typing import Any

from bs4 import BeautifulSoup, Tag
from markdownify import ATX, MarkdownConverter

from caseloop.documents.callouts import CLOSE, OPEN, is_title, with_headings
from caseloop.documents.confluence import as_parseable, render_macros
from caseloop.documents.document import Document
from caseloop.documents.markdown import escaped, ticked, without_pictures
from caseloop.documents.titles import heading_of, titled
from caseloop.errors import InputError
from caseloop.formats.case import MAX_CASE_BYTES
from caseloop.text.decoding import MEGABYTE

# Where wikis and site generators put the content, the most exact first.
_CONTENT = ("#main-content", "#mw-content-text", ".markdown-body", "article", "main", "[role=main]")
_TITLES = "#title-text, #firstHeading, h1.page-title, p.title"
_UNREAD_TAGS = frozenset(
    {"head", "title", "script", "style", "noscript", "template", "nav", "footer", "button", "select"}
    | {"iframe", "svg", "img", "video", "dialog"}
)
_UNREAD_ROLES = frozenset({"navigation", "banner", "contentinfo", "search"})
_UNREAD_NAMES = re.compile(
    r"(?:(?:site|page|main|wiki|mw)[-_])?(?:breadcrumbs?(?:-section)?|sidebar|nav|navbar|navigation|footer"
    r"|toc(?:-macro)?|table[-_]of[-_]contents|metadata|editsection|headerlink|cookie[-\w]*|linenos?)",
    re.IGNORECASE,
)
_DATES = "meta[name=date], meta[name='dcterms.date'], meta[property='article:published_time']"
_HIDDEN = re.compile(r"display: *none|visibility: *hidden|mso-hide: *all")
_PROMPTS = ".text-placeholder, .MsoPlaceholderText"
_BOX_TITLES = (
    "details > summary, .admonition-title, .topic-title, .sidebar-title, .panelHeader, .expand-control, "
    ".confluence-information-macro > .title, .admonitionblock .title, "
    "div:is(.note, .tip, .important, .warning, .caution, :not([class])) > div.title"
)
_STYLES = {"del": r"line-through", "strong": r"font-weight: *(?:bold|[6-9]00)"}
_EMPHASES = ("strong", "b", "em", "i")
_INLINE = (*_EMPHASES, "span", "font", "u")
_WITHIN_WORD = re.compile(r"[\w-]{2}", re.ASCII)
_LONGEST_LABEL = 6  # words


class _Converter(MarkdownConverter):
    def escape(self, text: str, parent_tags: Any) -> str:
        return escaped(text)

    def convert_strike(self, el: Tag, text: str, parent_tags: Any) -> str:
        return str(self.convert_del(el, text, parent_tags))  # type: ignore[attr-defined]


def read_html(html: str, source: str) -> Document:
    """Return a page's content. Its title is the one that it shows, or else that of its window."""
    html = without_pictures(html)
    if len(html) > MAX_CASE_BYTES:
        limit = MAX_CASE_BYTES // MEGABYTE
        raise InputError(f"{source}: larger than the limit of {limit} MB without its pictures. Split it.")
    is_storage = "<ac:" in html or "<time " in html
    page, title = BeautifulSoup(f"<!doctype html>{as_parseable(html) if is_storage else html}", "lxml"), ""
    if is_storage:
        render_macros(page)
    stamp = page.select_one(f"{_DATES}, .page-metadata")
    fields = (("published", str(stamp.get("content") or stamp.get_text(" "))),) if stamp else ()
    shown = page.select_one(_TITLES)
    if named := shown or page.select_one("head title"):
        title = " ".join(named.get_text().split()).split(" : ", 1)[-1]  # Confluence puts the space first
    styles = " ".join(style.get_text() for style in page.find_all("style"))
    content = _content(page)
    if shown and shown.name == "p":
        shown.name = "h1"
    _drop_surroundings(content)
    _apply_styles(page, content, styles)
    _mark_boxes(content)
    _simplify(page, content)
    _keep_words_whole(content)
    for table in reversed(content.find_all("table")):
        _unfold(page, table)
    converter = _Converter(heading_style=ATX, bullets="-", table_infer_header=True)
    text = with_headings(ticked(converter.convert_soup(content).replace("\xa0", " "))).strip()
    text = titled(text, title) if text else ""
    return Document(text, heading_of(text) if title else "", fields)


def _content(page: BeautifulSoup) -> Tag:
    for selector in _CONTENT:
        if len(found := page.select(selector, limit=2)) == 1 and found[0].get_text(strip=True):
            return found[0]
    body = page.body or page
    for banner in body.select("header, aside, #header"):
        if not banner.find("h1"):
            banner.extract()
    return body


def _drop_surroundings(content: Tag) -> None:
    size = len(content.get_text())
    for tag in content.find_all():
        names = [] if re.fullmatch(r"h\d|section", tag.name) else [str(tag.get("id")), *_classes(tag)]
        is_folded = "expand-content" in names  # a click shows it
        is_hidden = (tag.has_attr("hidden") or _HIDDEN.search(str(tag.get("style")))) and not is_folded
        if (
            tag.name in _UNREAD_TAGS
            or tag.get("role") in _UNREAD_ROLES
            or is_hidden
            or (any(map(_UNREAD_NAMES.fullmatch, names)) and 2 * len(tag.get_text()) < size)
        ):
            tag.extract()


def _apply_styles(page: BeautifulSoup, content: Tag, sheet: str) -> None:
    """Give tags to the bold and struck text that word processors mark only by style."""
    rules = re.findall(r"\.([\w-]+) *\{([^{}]*)\}", sheet)
    for name, sign in _STYLES.items():
        classes = {each for each, rule in rules if re.search(sign, rule)}
        for tag in content.find_all(["span", "p", "li"]):
            if classes.intersection(_classes(tag)) or re.search(sign, str(tag.get("style"))):
                mark = page.new_tag(name)
                mark.extend(list(tag.contents))
                tag.append(mark)


def _mark_boxes(content: Tag) -> None:
    for box in content.select("input[type=checkbox i], .checkbox-on, .checkbox-off"):
        box.replace_with("☑ " if box.has_attr("checked") or "checkbox-on" in _classes(box) else "☐ ")
    for item in content.select("ul.inline-task-list > li"):
        item.insert(0, "☑ " if "checked" in _classes(item) else "☐ ")


def _simplify(page: BeautifulSoup, content: Tag) -> None:
    """Rewrite what Markdown has no form for, such as callouts, lists of terms and coloured labels."""
    for prompt in content.select(_PROMPTS):
        prompt.extract()
    for label in content.select(".status-macro"):  # it would read as a word of the sentence beside it
        cell = label.find_parent(["td", "th"])
        if not cell or cell.get_text(strip=True) != label.get_text(strip=True):
            label.extract()
    for back in content.select(".footnote-back, [role=doc-backlink]"):
        back.extract()
    for link in content.select("a[href^='#']"):  # the places that these point to are not kept
        is_note = link.get("role") == "doc-noteref" or str(link.get("id")).startswith("footnote-ref")
        (link.extract if is_note else link.unwrap)()
    for foot in content.find_all("tfoot"):
        foot.name = "tbody"
    for code in content.select("span.docutils.literal"):
        code.name = "code"
    for struck in content.select("span.line-through"):
        struck.name = "del"
    for day in content.select("time[datetime]"):
        day.string = day.get_text() or str(day["datetime"])
    for title in content.select(_BOX_TITLES):
        if is_title(text := " ".join(title.get_text().split())) and title.parent:
            title.parent.append(page.new_tag("p", string=CLOSE))
            title.insert_before(page.new_tag("p", string=OPEN + text))
        title.extract()
    for term in content.find_all("dt"):
        if (meaning := term.find_next_sibling()) and meaning.name == "dd":
            _label(page, meaning, term.extract().get_text(" ", strip=True))
    for each in content.find_all(["dl", "dt", "dd"]):
        each.name = "div"


def _keep_words_whole(content: Tag) -> None:
    """Drop emphasis that starts or ends inside a word. Its stars would split a name, or hide a credential."""
    for tag in content.find_all(_EMPHASES):
        text = tag.get_text()
        before, after = _beside(tag, "previous_sibling")[-1:], _beside(tag, "next_sibling")[:1]
        if _WITHIN_WORD.match(before + text[:1]) or _WITHIN_WORD.match(text[-1:] + after):
            tag.name = "span"


def _beside(tag: Tag, side: str) -> str:
    """Return the text that stands next to a tag on the same line."""
    while (neighbour := getattr(tag, side)) is None and tag.parent and tag.parent.name in _INLINE:
        tag = tag.parent
    return str(neighbour.get_text()) if neighbour and neighbour.name in (None, *_INLINE) else ""


def _label(page: BeautifulSoup, value: Tag, label: str) -> None:
    """Put a label in bold before its value, in the value's first paragraph if it opens with one."""
    first = value.find(True)
    opens = first is not None and first.name == "p" and not str(first.previous_sibling or "").strip()
    start = first if first and opens else value
    start.insert(0, " ")
    start.insert(0, page.new_tag("strong", string=f"{label.rstrip(':： ')}:"))


def _unfold(page: BeautifulSoup, table: Tag) -> None:
    """Replace a table that only lays text out, as a frame or as labels beside values, with that text."""
    lines = [row for row in table.find_all("tr") if row.find_parent("table") is table]
    rows = [row.find_all(["td", "th"], recursive=False) for row in lines]
    is_form = all(
        len(row) < 2 or (len(row) == 2 and len(row[0].get_text().split()) <= _LONGEST_LABEL) for row in rows
    )
    has_header = any(len(row) > 1 and all(map(_is_head, row)) for row in rows[:1])
    if (has_header or not is_form) and not table.select_one("pre, h1, h2, h3"):
        return
    unfolded = page.new_tag("div")
    for row in rows:
        if is_form and len(row) == 2 and (label := row.pop(0).get_text(" ", strip=True)):
            if not row[0].get_text(strip=True):
                continue  # a field that nobody filled in
            _label(page, row[0], label)
        for cell in row:
            cell.name = "div"
            unfolded.append(cell)
    table.replace_with(unfolded)


def _is_head(cell: Tag) -> bool:
    bold = "".join(each.get_text(strip=True) for each in cell.find_all(["strong", "b"]))
    return cell.name == "th" or (bool(bold) and bold == cell.get_text(strip=True))


def _classes(tag: Tag) -> list[str]:
    return tag.get_attribute_list("class")
