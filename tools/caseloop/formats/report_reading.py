"""Reading any agent's Markdown report into its parts."""

import re
from typing import Literal, NamedTuple

from caseloop.text.sentences import split_sentences, without_bullet
from caseloop.text.terms import Vocabulary, fold

Part = Literal["mode", "cause", "conclusion", "chain", "fix", "excluded", "aside", "body"]

# The first row that a heading matches wins.
_HEADINGS: tuple[tuple[Part, str], ...] = (
    ("mode", "^mode$"),
    ("excluded", "ruled[ -]out|排除"),
    ("aside", "less likely|unexplained|alternative|hypothes|^observations|what is missing|coverage"),
    ("cause", "root[ -]causes?|^(?:likely |probable |possible )?causes?$|根因|根本原因|^原因$"),
    ("chain", "chain|因果"),
    ("fix", "fix|next steps|recommend|action|remediation|resolution|mitigation|建议|修复|解决|对策"),
    ("conclusion", "conclusion|结论"),
)
_HEADING = re.compile(r"\s{0,3}(?:#{1,6}\s+(.*)|\*\*([^*]{1,40}?)[:：]?\*\*[:：]?\s*(.*))")
_GAP = re.compile(r"(?<=\S)\s{4,}")
_ESCAPE = re.compile(r"\\([<`\]#>])")
_CONFIDENCE = re.compile(r" ?\(confidence:? ?([\w.%]*)\)", re.IGNORECASE)


class Claim(NamedTuple):
    """A cause that the agent puts forward. `detail` is what it adds on the following lines."""

    text: str
    detail: str = ""
    confidence: float = 0


class Report(NamedTuple):
    abstained: bool
    claims: list[Claim]
    parts: dict[Part, list[str]]

    def lines(self, *parts: Part) -> list[str]:
        found = (without_bullet(line).strip() for part in parts for line in self.parts.get(part, ()))
        return [_CONFIDENCE.sub("", line) for line in found]


def read_report(markdown: str) -> Report:
    parts: dict[Part, list[str]] = {}
    part: Part = "body"
    for line in markdown.split("\n"):
        if heading := _HEADING.fullmatch(line.rstrip()):
            title, rest = (
                (heading[2], heading[3])
                if heading[2]
                else (*re.split("[:：]", heading[1], maxsplit=1), "")[:2]
            )
            named = next(
                (name for name, pattern in _HEADINGS if re.search(pattern, fold(title).strip("#*: "))), None
            )
            if named or line.lstrip().startswith(("# ", "## ")):
                part, line = named or "body", rest.strip()
            else:
                line = f"- {line.lstrip('# ')}"
        if line.strip():
            parts.setdefault(part, []).append(_ESCAPE.sub(r"\1", _GAP.sub(" ", line.replace("**", ""))))
    abstained = any("abstain" in line.lower() for line in parts.get("mode", ()))
    return Report(abstained, [] if abstained else _claims(parts), parts)


def _claims(parts: dict[Part, list[str]]) -> list[Claim]:
    lines = parts.get("cause") or _named_in_prose(parts) or parts.get("conclusion", [])
    claims: list[Claim] = []
    for line in lines:
        stated = _CONFIDENCE.search(line)
        text = _CONFIDENCE.sub("", without_bullet(line)).strip()
        if claims and line.startswith(("  ", "\t")) and without_bullet(line) == line:
            claims[-1] = claims[-1]._replace(detail=f"{claims[-1].detail} {text}".strip())
        elif text and not text.endswith((":", "：")):
            confidence = float(stated[1]) if stated and re.fullmatch(r"[01](?:\.\d+)?", stated[1]) else 0
            claims.append(Claim(text, confidence=confidence))
    return claims


def _named_in_prose(parts: dict[Part, list[str]]) -> list[str]:
    from caseloop.text.statements import read_named_roots

    vocabulary = Vocabulary()
    lines = parts.get("conclusion", []) + parts.get("body", [])
    sentences = (sentence for line in lines for sentence in split_sentences(line))
    return list(
        dict.fromkeys(root.label for each in sentences for root in read_named_roots(each, vocabulary))
    )
