"""A criterion written as one item of a list, such as: AC-1: out.csv has a header. Verify: `sh check.sh`"""

import re

from caseloop.text.width import narrow

ID = re.compile("AC[-\u2010-\u2014\u2212][0-9]{1,9}(?![0-9])", re.IGNORECASE)

_CHECKBOX = re.compile(r"^\[[ xX]\]\s+")
_NAMED = re.compile(rf"[*_`(\[]*({ID.pattern})[*_`)\]]*\s*[:：.–—-]?(?:\*\*|__)?\s*", re.IGNORECASE)
_CODE = re.compile(r"(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)", re.DOTALL)
_LABELS = {
    "verify": "verify method|verification|verify|verified|验证方法|驗證方法|验证|驗證",
    "accept": "accept|accepted",
    "artifact": "artifact",
    "visual": "visual",
    "deps": "deps",
}
# A label has a colon, or else "by" or "with" and then a code span. Code spans are masked as \0.
_LABEL = re.compile(
    r"(?<![A-Za-z])[*_]{0,2}(?:"
    + "|".join(f"(?P<{key}>{words})" for key, words in _LABELS.items())
    + r")(?:(?: by| with)?[*_]{0,2} ?[:：](?:[*_]{1,2}(?=\s))?\s*| (?:by|with)\s+(?=\0))",
    re.IGNORECASE,
)
_OPENERS = tuple(".。;；,，(（—–-→\n\0")
_JOINTS = " \n;；,，(（—–-→"


def read_bullet(text: str) -> dict[str, str]:
    """Return the keys that a YAML spec would give it. `criterion` keeps its Markdown."""
    text = _CHECKBOX.sub("", text.strip())
    entry = {}
    if named := _NAMED.match(narrow(text)):
        entry["id"], text = named[1], text[named.end() :]
    masked = _CODE.sub(lambda span: "\0" * len(span[0]), text)
    labels = [each for each in _LABEL.finditer(masked) if _is_label(each, masked)]
    starts = [each.start() for each in labels] + [len(text)]
    entry["criterion"] = text[: starts[0]].rstrip(_JOINTS)
    for label, end in zip(labels, starts[1:], strict=True):
        value = text[label.end() : end]
        spans = _CODE.findall(value)
        if masked[: label.start()].rstrip().endswith(("(", "（")):
            value = re.sub(r"[)）][.。]?\s*$", "", value)
        entry[str(label.lastgroup)] = spans[0][1].strip() if len(spans) == 1 else value.strip()
    return entry


def _is_label(label: re.Match[str], masked: str) -> bool:
    """Return whether a label opens a field. In "the header has Accept: text/csv" it does not."""
    before = masked[: label.start()].rstrip(" ")
    if label.lastgroup == "verify":
        return before.endswith(_OPENERS) or masked.startswith("\0", label.end())
    return before.endswith(_OPENERS)
