"""A write-up as HTML, with what was read from it marked in place.

Its own HTML stays text, its links are those to the web and to mail, and its pictures are never fetched.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from html import escape
from itertools import groupby

import minijinja
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from caseloop.documents.inline import literal_marks, prepared
from caseloop.formats.record import Record
from caseloop.text.quotes import Source, gist

KINDS = ("", "symptom", "fix", "cause")  # of what was read; a later one is shown over an earlier one

Spans = Callable[[str], Iterable[tuple[int, int]]]

_LONGEST = 300_000  # characters, which take about a second to render
_WRAPPED = 60  # characters; a line that is this long was probably broken by an editor
_DISTINCTIVE = 30  # characters; a shorter sentence may well stand elsewhere too
_SAFE_LINK = re.compile(r"https?://|mailto:", re.IGNORECASE)
_ADDRESS = re.compile(r"https?://[^\s<>\"'`|\u3000-\uffef]*[A-Za-z0-9/=#_-]")
_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)
_BLOCKS = ("fence", "code_block")


def write_up_html(
    text: str, title: str = "", read: Iterable[tuple[str, str]] = (), matches: Spans = lambda _: ()
) -> str:
    """Render Markdown below its `title`. `read` has a kind and a sentence for each mark."""
    cut = "\n\n… The rest is too long to show." * (len(text) > _LONGEST)
    tokens = _parsed(text[:_LONGEST] + cut)
    if tokens and tokens[0].type == "heading_open" and gist(tokens[1].content) == gist(title):
        del tokens[:3]
    leaves = list(_leaves(tokens))
    marks, start = _Marks("".join(leaf.content for leaf, _ in leaves), read, matches), 0
    for leaf, may_link in leaves:
        end = start + len(leaf.content)
        leaf.meta["html"] = marks.html(start, end, may_link=may_link)
        start = end
    return minijinja.safe("".join(map(_html, tokens)))


def as_typed(text: str) -> str:
    """Return a write-up as unrendered text, which takes no time."""
    return minijinja.safe(f'<p class="typed">{escape(text)}</p>')


def markdown_of(record: Record) -> str:
    """Return a write-up as it was written, or its sentences under their headings if only those are known."""

    def plain(text: str) -> str:
        return re.sub(r"[^\w\s]|_", lambda sign: f"&#{ord(sign[0])};", text)

    if text := record.text:
        return text
    blocks = []
    for heading, run in groupby((x for x in record.sections if x.role != "title"), lambda x: x.heading):
        blocks += [f"## {plain(heading)}"] * bool(heading)
        for section in run:
            lines = section.text
            blocks += (
                ["\n".join(f"    {x}" for x in lines)] if section.role == "output" else map(plain, lines)
            )
    return "\n\n".join(blocks)


def marks_of(kind: str, quotes: Iterable[str], record: Record) -> Iterator[tuple[str, str]]:
    """Yield what to mark for these quotes. One may pass over a heading, so its sentences are marked too."""
    sentences = [text for each in record.sections for text in each.text if len(text) >= _DISTINCTIVE]
    for part in (part for quote in quotes for part in quote.split(" … ")):
        yield from ((kind, text) for text in sentences if text in part)
        yield kind, part


class _Marks:
    """For each character of a text, what was read from it and whether it matches."""

    def __init__(self, text: str, read: Iterable[tuple[str, str]], matches: Spans) -> None:
        self._text, self._kinds, self._matches = text, bytearray(len(text)), bytearray(len(text))
        self._openings: set[int] = set()
        source = Source(text) if (read := sorted(read, key=lambda each: KINDS.index(each[0]))) else None
        for kind, sentence in read:
            if source and (span := source.span(sentence)):
                start, end = span
                self._kinds[start:end] = [KINDS.index(kind)] * (end - start)
                self._openings = {each for each in self._openings if not start <= each < end} | {start}
        for start, end in matches(text):
            self._matches[start:end] = [1] * (end - start)

    def html(self, start: int, end: int, *, may_link: bool) -> str:
        parts = []
        for found in _ADDRESS.finditer(self._text, start, end) if may_link else ():
            parts += [
                self._marked(start, found.start()),
                _link(found[0]),
                self._marked(*found.span()),
                "</a>",
            ]
            start = found.end()
        return "".join([*parts, self._marked(start, end)])

    def _marked(self, start: int, end: int) -> str:
        parts = []
        for (kind, matches), run in groupby(
            zip(self._kinds[start:end], self._matches[start:end], strict=True)
        ):
            length = sum(1 for _ in run)
            html = escape(self._text[start : start + length])
            html = f"<mark>{html}</mark>" if matches else html
            opens = " opens" * (start in self._openings)
            parts.append(f'<span class="read {KINDS[kind]}{opens}">{html}</span>' if kind else html)
            start += length
        return "".join(parts)


def _parsed(text: str) -> list[Token]:
    """Return the tokens in one flat list. A sign that may be part of a command or a name stays text."""
    parser, references, flat = _parser(), dict[str, object](), []
    for token in parser.parse(text, references):
        if token.type != "inline":
            flat.append(token)
            continue
        inline = parser.inline.parse(prepared(token.content), parser, references, [])
        for place in list(literal_marks(inline)):
            inline[place] = _text(inline[place].markup)
        flat += [token, *_joined(inline)]
    return flat


def _joined(inline: Sequence[Token]) -> Iterator[Token]:
    """Yield the tokens with each picture as a link, and without the breaks that only wrap a long line."""
    length = 0
    for place, token in enumerate(inline):
        length += len(token.content)
        if token.type == "softbreak":
            follows = next((each.content[:1] for each in inline[place + 1 : place + 4] if each.content), "")
            is_word = follows.islower() or follows.isupper()  # and not a time, a bullet or Chinese
            yield _text(" ") if length >= _WRAPPED and is_word else token
            length = 0
        elif token.type == "image":
            link = Token("link_open", "a", 1, attrs={"href": token.attrs["src"]})
            yield from (
                link,
                _text(f"[picture: {token.content}]".replace(": ]", "]")),
                Token("link_close", "a", -1),
            )
        else:
            yield _text(token.content) if token.type == "text_special" else token


def _leaves(tokens: Sequence[Token]) -> Iterator[tuple[Token, bool]]:
    """Yield the tokens that hold text, each with whether an address in it may become a link."""
    links = 0
    for token in tokens:
        links += token.nesting * (token.tag == "a")
        if token.type in ("text", "code_inline", *_BLOCKS):
            yield token, token.type == "text" and not links
        elif token.type in ("inline", "softbreak", "hardbreak"):
            yield _text("\n"), False


def _html(token: Token) -> str:
    if token.type == "text":
        return str(token.meta["html"])
    if token.type == "code_inline":
        return f"<code>{token.meta['html']}</code>"
    if token.type in _BLOCKS:
        return f"<pre>{token.meta['html']}</pre>"
    if token.type == "link_open":
        return _link(str(token.attrs["href"]))
    if token.type == "ordered_list_open":
        return f'<ol start="{int(token.attrs.get("start", 1))}">'
    if token.type == "table_open":
        return '<div class="table"><table>'
    if token.type == "table_close":
        return "</table></div>"
    # The page's own headings come above a write-up's.
    tag = f"h{min(int(token.tag[1]) + 2, 6)}" if token.type.startswith("heading") else token.tag
    return f"<{'/' * (token.nesting < 0)}{tag}>" if tag and not token.hidden else ""


def _link(address: str) -> str:
    return f'<a href="{escape(address)}" rel="noreferrer">'


def _text(content: str) -> Token:
    return Token("text", "", 0, content=content)


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """Accept only links to the web and to mail. Any other stays as it was typed, with its address."""
        return bool(_SAFE_LINK.match(url))


@cache
def _parser() -> MarkdownIt:
    def line_break(state: StateInline, silent: bool) -> bool:
        """Parse `<br>`, since a table's cell has no other way to break a line."""
        if found := _BREAK.match(state.src, state.pos):
            state.pos = found.end()
            if not silent:
                state.push("hardbreak", "br", 0)
        return bool(found)

    parser = _Parser("commonmark", {"html": False}).enable(["table", "strikethrough"])
    parser.inline.ruler.before("autolink", "line_break", line_break)
    return parser.disable(["inline", "text_join"])
