"""The "Root cause:" line, by which a writer overrules any reader."""

import re
from collections.abc import Iterable

from caseloop.text.names import is_unknown
from caseloop.text.quotes import gist

_LINE = re.compile(
    r"(?:^|[.。] ?)[ \t>*_#-]*(?:root cause|根本原因|根因)[*_ ]*[:：][*_ ]*(\w.*)",
    re.IGNORECASE | re.MULTILINE,
)


def ignores_explicit_line(report: str, texts: Iterable[str]) -> bool:
    """Tell whether the report has such a line, and none of a reading's labels and quotes is from it."""
    lines = [gist(line) for line in _LINE.findall(report) if not is_unknown(line)]
    read = list(filter(None, map(gist, texts)))
    return bool(lines) and not any(text in line or line in text for line in lines for text in read)
