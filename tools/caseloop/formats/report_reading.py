"""Reading any agent's Markdown report into its parts."""

import re
from functools import lru_cache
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
_UNDERLINED = re.compile(r"(?:\A|(?<=\n\n)|(?<=\n\r\n))(\w[^\n]{0,40})\n(?:={3,}|-{3,})\r?$", re.MULTILINE)
_BLAME = re.compile(r"\b(?:is|was|are|were) (?:caused by|due to)\b", re.IGNORECASE)
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")  # an agent that prints to a terminal
_GAP = re.compile(r"(?<=\S)\s{4,}")
_ESCAPE = re.compile(r"\\([<`\]#>])")
_CONFIDENCE = re.compile(r" ?\(confidence:? ?([\w.%]*)\)", re.IGNORECASE)
_TABLE_RULE = re.compile(r"\s*\|[\s:|-]*")
_LEAD_IN = re.compile(
    r"cause|follow|one of|either|candidate|possib|primary|secondary|因|以下|如下", re.IGNORECASE
)
_REMARK = re.compile(
    r"(?:this|these|it|that)\b|(?:supporting )?(?:evidence|confidence|reason|reasoning|rationale|why"
    r"|explanation|impact|note)s? ?:|[这這]|(?:证据|證據|依据|依據|理由|置信度)[:：]",
    re.IGNORECASE,
)
_LONGEST_TITLE = 60  # characters


class Claim(NamedTuple):
    """A cause that the agent puts forward. `detail` is what it adds below, line by line."""

    text: str
    detail: str = ""
    confidence: float = 0


class Report(NamedTuple):
    abstained: bool
    claims: list[Claim]
    parts: dict[Part, list[str]]

    def lines(self, *parts: Part) -> list[str]:
        return [line for part in parts for line in self.parts.get(part, ())]


def read_report(markdown: str) -> Report:
    parts: dict[Part, list[str]] = {}
    part: Part = "body"
    for line in _UNDERLINED.sub(r"## \1", _COLOUR.sub("", markdown)).split("\n"):
        if heading := _HEADING.fullmatch(line.rstrip()):
            title, rest = (
                (heading[2], heading[3])
                if heading[2]
                else (*re.split("[:：]", heading[1], maxsplit=1), "")[:2]
            )
            named = _part(title)
            if named or line.lstrip().startswith(("# ", "## ")):
                part, line = named or "body", rest.strip()
            else:
                line = f"- {line.lstrip('# ')}"
        if line.strip():
            parts.setdefault(part, []).append(_unmarked(line))
    abstained = any("abstain" in line.lower() for line in parts.get("mode", ()))
    plain = {part: list(map(_plain, lines)) for part, lines in parts.items()}
    return Report(abstained, [] if abstained else _claims(parts), plain)


@lru_cache(maxsize=256)
def _part(title: str) -> Part | None:
    folded = fold(title).strip("#*: ")
    return next((name for name, pattern in _HEADINGS if re.search(pattern, folded)), None)


def _unmarked(line: str) -> str:
    line = line.replace("**", "").replace("\t", "  ")
    line = _GAP.sub(" ", line) if "    " in line else line
    return _ESCAPE.sub(r"\1", line) if "\\" in line else line


def _plain(line: str) -> str:
    text = without_bullet(line)
    return (_CONFIDENCE.sub("", text) if "(" in text else text).strip()


def _claims(parts: dict[Part, list[str]]) -> list[Claim]:
    """A line is a claim, unless it is indented under one or is prose that goes on from one."""
    lines = parts.get("cause") or _named_in_prose(parts) or parts.get("conclusion", [])
    claims: list[Claim] = []
    depth, is_title = 0, False
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        text, indent = _plain(line), len(line) - len(line.lstrip())
        if not any(map(str.isalnum, text)) or _TABLE_RULE.fullmatch(following):
            continue
        if text.startswith("|"):
            text = next((cell.strip() for cell in text.split("|") if any(map(str.isalpha, cell))), text)
        is_prose = not _is_item(line) and text.endswith((".", "。")) and len(text) > _LONGEST_TITLE
        if claims and (indent >= depth + 2 or _REMARK.match(text) or (is_prose and is_title)):
            claims[-1] = claims[-1]._replace(detail=f"{claims[-1].detail}\n{text}".strip())
            depth = -2 if indent < depth + 2 and text.endswith((":", "：")) else depth  # its list follows
        elif not text.endswith((":", "：")) or (_is_item(line) and not _LEAD_IN.search(text)):
            stated = _CONFIDENCE.search(line)
            confidence = float(stated[1]) if stated and re.fullmatch(r"[01](?:\.\d+)?", stated[1]) else 0
            claims.append(Claim(text.rstrip(":："), confidence=confidence))
            depth, is_title = indent, _is_item(line) or not text.endswith((".", "。"))
    return claims


def _is_item(line: str) -> bool:
    return without_bullet(line) != line


def _named_in_prose(parts: dict[Part, list[str]]) -> list[str]:
    from caseloop.text.statements import read_named_roots

    vocabulary = Vocabulary()
    lines = parts.get("conclusion", []) + parts.get("body", [])
    sentences = [sentence for line in lines for sentence in split_sentences(line)]
    named = [root.label for each in sentences for root in read_named_roots(each, vocabulary)]
    return list(dict.fromkeys(named)) or [each for each in sentences if _BLAME.search(each)][:1]
