"""Jira's wiki markup, as Markdown."""

import re

from caseloop.documents.markdown import as_typed

_CODE = re.compile(r"(?<!\{)\{(code|noformat)(?::[^}\n]{0,200})?\}(.*?)(?:\{\1\}|\Z)", re.DOTALL)
_SIGN = re.compile(
    r"^h[1-6]\. |\{(?:code|noformat|quote|panel|color)\b|\{\{(?![ .])|\[~|\|https?://|^\|\||\{[*_-]\}|^bq\. "
    r"|^ ?\*[A-Z][\w :]*\*|^ ?(?:\*{2,}|#) \S.*\n ?[*#]|![^!\n]+\.(?:png|jpe?g|gif)\b"
    r"|(?<!\S)-[A-Za-z][\w ]*\w-(?!\S)",
    re.MULTILINE,
)
_MARKDOWN_SIGN = re.compile(r"^```|^#{1,6} .*\n\n|(?<!\S)\*\*\w|\]\(http", re.MULTILINE)
_RULES = tuple(
    (re.compile(pattern, re.MULTILINE), replacement)
    for pattern, replacement in (
        (r"\{(?:color|panel|quote|anchor)(?::[^}\n]{0,200})?\}|\[~[^\]\n]{1,100}\]", ""),
        (r"!\S[^!\n]{0,200}\.(?:png|jpe?g|gif)(?:\|[^!\n]{0,200})?!", ""),
        (r"\{([*_-])\}", r"\1"),
        (r"\{\{([^\n]{1,500}?)\}\}", r"`\1`"),
        (r"\[([^\[\]|\n]{1,200})\|([^\[\]|\s]{1,2000})(?:\|[\w-]+)?\]", r"[\1](\2)"),
        (r"(?<![^\s(|])\*(?=[^\W_])([^*\n/]{1,200})(?<=\S)\*(?![\w*/]|\.\w)", r"**\1**"),
        (r"(?<!\S)-(?=[^\W\d])((?:(?! -)[^\n]){1,200}?)(?<=[^\s-])-(?=[\s.,;]|$)", r"~~\1~~"),
        (r"^bq\. ", "> "),
    )
)
_ITEM = re.compile(r"^[ \t]*([*#]+) ", re.MULTILINE)
_HEADING = re.compile(r"^[ \t]*h([1-6])\. *", re.MULTILINE)
_HEADER_ROW = re.compile(r"^\|\|(.*)\|\|[ \t]*$", re.MULTILINE)


def as_markdown(text: str) -> str:
    """Return a cell as Markdown. It may be that already, and with no sure sign of either it is plain text."""
    if not _SIGN.search(text):
        return text if _MARKDOWN_SIGN.search(text) else as_typed(text)
    first, *rest = _CODE.split(text)
    parts = [_prose(first)]
    for code, after in zip(rest[1::3], rest[2::3], strict=True):
        parts += ["````\n" + code.strip("\n") + "\n````", _prose(after)]
    return "\n\n".join(filter(None, parts))


def _prose(text: str) -> str:
    text = _ITEM.sub(lambda item: "   " * (len(item[1]) - 1) + ("- " if item[1][-1] == "*" else "1. "), text)
    for pattern, replacement in _RULES:
        text = pattern.sub(replacement, text)
    text = _HEADER_ROW.sub(
        lambda row: f"\n|{row[1].replace('||', '|')}|\n|{'-|' * len(row[1].split('||'))}", text
    )
    return _HEADING.sub(lambda heading: "\n" + "#" * max(2, int(heading[1])) + " ", text).strip()
