"""Markdown as site generators keep it: front matter and template tags are taken out."""

import re
from collections.abc import Callable, Iterator, Mapping

from caseloop.documents.callouts import without_callouts
from caseloop.documents.document import Document
from caseloop.documents.inline import plain_lines
from caseloop.documents.titles import titled

_FRONT_MATTER = re.compile(r"\A\s*(---|\+\+\+)[ \t]*\n(\w.*?|#.*?)\n(?:\1|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
# What front matter says about the page, and not about the incident.
_PUBLISHING = re.compile(
    r"title|author|owner|review|layout|slug|link|url|sidebar|nav|tag|categor|keyword|image|date|format|alias"
)
_CODE = r"(?P<code>^[ \t]*(?P<fence>`{3,}|~{3,})(?s:.*?)(?:^[ \t]*(?P=fence)|\Z)|`[^`\n]+`)"
_TAGS = re.compile(
    rf"""{_CODE}
    | <%[^%]{{0,500}}%>             | \{{%[^%\n]{{0,500}}%\}}           # ERB, Liquid and Jinja
    | \{{\{{[<%][^}}\n]{{0,500}}\}}\}} | \{{/\*[^*]{{0,2000}}\*/\}}    # Hugo's shortcodes, MDX's comments
    | ^import\ [^\n]{{1,200}}\ from\ ["'][^\n]*$ | ^export\ const\ [^\n]*$
    | ^:{{3,}}[ \t]*(?:\{{[^\n]*\}}|\w*)[ \t]*$ | ^\([\w-]+\)=$        # Pandoc's divs, MyST's targets
    | [ \t]\{{\#[^\s{{}}]+\}}$                                            # a heading's anchor
    """,
    re.MULTILINE | re.VERBOSE,
)
_TAG_SIGNS = ("<%", "{%", "{{", "{/*", "import ", "export ", ":::", ")=", "{#")
_SIGNS = re.compile(r"[*\\`]|<(?=[a-zA-Z/!])|&(?=#?\w+;)|~(?=~)|\](?=\()|(?<!\w)_")
_TYPED_LINE = re.compile(
    r"^[ \t]*(?P<fence>`{3,}|~{3,})(?s:.*?)(?:^[ \t]*(?P=fence)|\Z)|^(?: {4}|\t).*"  # code
    r"|^.*(?i:e2e\s+test\s+query)(?s:.*)"  # a case's query, which is never read as Markdown
    r"|^(?P<bullet>[ \t]*(?:\*[ \t]+)?)(?P<line>.+)",
    re.MULTILINE,
)
_TYPED_MARKUP = re.compile(r"(\*\*|~~|<!--|\]\(http)")
_BOX = re.compile(r"^([ \t]*)(?:- +)?([☐☑☒])\ufe0f?\s*", re.MULTILINE)
_EMBEDDED = re.compile(r"data:[\w/+.-]{1,60};base64,[\w+/=]*")
_EMBEDDED_DEFINITION = re.compile(r"^ {0,3}\[([^\]\n]{1,100})\]: *<?data:,>?.*\n?", re.MULTILINE)
_DEFINITION = re.compile(r"^ {0,3}\[([^\]\n^]{1,100})\]: *<?(\S+?)>?(?: +[\"'(].*)?$", re.MULTILINE)
_REFERENCE = re.compile(
    rf"{_CODE}|(?P<picture>!?)\[(?P<text>[^\[\]]{{0,300}})\](?:\[(?P<label>[^\[\]\n]{{0,100}})\]|(?![(:\[]))",
    re.MULTILINE,
)
_QUERY = re.compile(r"^(?:-{3,}\n+)?[\W_]*e2e\s+test\s+query", re.IGNORECASE | re.MULTILINE)


def read_markdown(text: str) -> Document:
    """Return a Markdown document as it was written, but for its template tags, callouts and references."""
    return _under_front_matter(text, lambda body: Document(_as_commonmark(body)))


def read_plain(text: str) -> Document:
    """Return a .txt file's document, in which a template tag or an asterisk is text."""
    return read_markdown(text) if _FRONT_MATTER.match(text) else Document(as_typed(text))


def read_markup(text: str, read: Callable[[str], Document]) -> Document:
    """Return a document in another markup, which `read` converts. A case's query is left as it was typed."""
    end = query.start() if "e2e" in text.lower() and (query := _QUERY.search(text)) else len(text)
    document = _under_front_matter(text[:end], read)
    return Document(f"{document.text}\n\n{text[end:]}".rstrip(), document.title, document.fields)


def without_pictures(text: str) -> str:
    """Return the text with each embedded picture's data cut to `data:,`."""
    return _EMBEDDED.sub("data:,", text)


def _under_front_matter(text: str, read: Callable[[str], Document]) -> Document:
    fields, rest = _split(text)
    body = read(rest)
    title = " ".join(str(fields.get("title") or "").split())
    text = (
        titled("\n\n".join([body.text, *_statements(fields)]), title) if body.text.strip() or fields else ""
    )
    return Document(text, title or body.title, (*((key, str(x)) for key, x in fields.items()), *body.fields))


def _as_commonmark(text: str) -> str:
    text = without_callouts(text)
    if any(sign in text for sign in _TAG_SIGNS):
        text = _TAGS.sub(lambda found: found["code"] or "", text)
    if "]:" not in text:
        return text
    # Each link takes its address, so that a sentence can be read and quoted apart from the rest.
    addresses = {label.lower(): address for label, address in _DEFINITION.findall(text)}

    def inlined(found: re.Match[str]) -> str:
        address = addresses.get((found["label"] or found["text"] or "").lower())
        if found["code"] or not address:
            return found[0]
        return "" if address.startswith("data:") else f"{found['picture']}[{found['text']}]({address})"

    return _EMBEDDED_DEFINITION.sub("", _REFERENCE.sub(inlined, text))


def escaped(text: str) -> str:
    """Return plain text as Markdown in which none of it is markup."""
    return _SIGNS.sub(r"\\\g<0>", text)


def as_typed(text: str) -> str:
    """Return Markdown for text that was typed where nothing renders it, such as a .txt file or a cell.

    Headings, lists, fences, bold, struck text and links still count. Other signs are the writer's own.
    """
    return _TYPED_LINE.sub(lambda f: f["bullet"] + _typed_line(f["line"]) if f["line"] else f[0], text)


def _typed_line(line: str) -> str:
    """Escape a line only if Markdown would lose a sign of it, so that most read as they were typed."""
    parts = _TYPED_MARKUP.split(line)
    for place, part in list(enumerate(parts))[::2]:
        if "".join(text for text, _ in plain_lines(part)) != " ".join(part.split()):
            parts[place] = escaped(part)
    return "".join(parts)


def ticked(text: str) -> str:
    """Return the text with each line that starts with a box as an item of a task list."""
    return _BOX.sub(lambda box: f"{box[1]}- [{' ' if box[2] == '☐' else 'x'}] ", text)


def _split(text: str) -> tuple[Mapping[str, object], str]:
    """Return the front matter and the rest. Text between two rules counts only if it parses as a mapping."""
    if not (found := _FRONT_MATTER.match(text)):
        return {}, text
    import tomllib

    import yaml

    try:
        # The base loader keeps each value as it was typed.
        fields = tomllib.loads(found[2]) if found[1] == "+++" else yaml.load(found[2], yaml.BaseLoader)
    except (ValueError, yaml.YAMLError, RecursionError):
        # An unquoted colon in a title is the usual slip.
        pairs = [re.fullmatch(r"([\w-]+): *(.*)", line) for line in found[2].split("\n") if line[:1].strip()]
        fields = {pair[1]: pair[2].strip("\"'") for pair in pairs if pair} if all(pairs) else None
    if not isinstance(fields, dict):
        return {}, text
    flat = {re.sub("[-_]", " ", str(key)).lower(): _flat(value) for key, value in fields.items()}
    return flat, text[found.end() :]


def _flat(value: object) -> str:
    items = value if isinstance(value, list) else [value]
    return "; ".join(str(item) for item in items if not isinstance(item, list | dict))


def _statements(fields: Mapping[str, object]) -> Iterator[str]:
    """Yield fields such as `root_cause` and `summary` as labelled lines."""
    for key, value in fields.items():
        words = str(value).split()
        if not _PUBLISHING.search(key) and len(words) > ("cause" not in key):
            yield f"{key.capitalize()}: {' '.join(words)}"
