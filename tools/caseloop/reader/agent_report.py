"""Reading any agent's Markdown report into its parts."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from caseloop.formats.agent_report import GUESS, POSSIBLY
from caseloop.formats.diagnosis import Cause, Diagnosis
from caseloop.reader.blame import named_causes
from caseloop.reader.blocks import Block, read_blocks
from caseloop.text.sentences import split_sentences
from caseloop.text.terms import Vocabulary, fold

Part = Literal["mode", "cause", "conclusion", "chain", "fix", "excluded", "aside", "cited", "body"]

# The first row that a heading matches wins.
_HEADINGS: tuple[tuple[Part, str], ...] = (
    ("mode", "^mode$"),
    ("cited", "^similar past cases$|^check next$"),
    ("excluded", "ruled[ -]out|排除"),
    ("aside", "less likely|unexplained|alternative|hypothes|^observations|what is missing|coverage"),
    ("cause", "root[ -]causes?|^(?:likely |probable |possible )?causes?$|根因|根本原因|^原因$"),
    ("chain", "chain|因果"),
    ("fix", "fix|next steps|recommend|action|remediation|resolution|mitigation|建议|修复|解决|对策"),
    ("conclusion", "conclusion|结论"),
)
# Cited cases and the writer's words under a cause claim nothing, and are a third of a report to parse.
_CITATIONS = re.compile(
    rf"^## Similar Past Cases\n(?:(?:- |  > ).*\n?)*|(?<=\)\n)   > .*\n|(?<=^\d\. ){POSSIBLY}"
    r"|^## (?:Recurrence\n- This|Open Actions\n- Not marked) .*\n(?:(?:  )?- .*\n?)*"
    r"|^## Runbook: .*\n(`{3,})markdown\n(?s:.*?)\n\1$",
    re.MULTILINE,
)
_BLAME = re.compile(r"\b(?:is|was|are|were) (?:caused by|due to)\b", re.IGNORECASE)
_CONFIDENCE = re.compile(r" ?\(confidence:? ?([\w.%]*)(, doubtful)?\)", re.IGNORECASE)
_LEAD_IN = re.compile(
    r"cause|follow|one of|either|candidate|possib|primary|secondary|因|以下|如下", re.IGNORECASE
)
_REMARK = re.compile(
    r"(?:this|these|it|that)\b|(?:supporting )?(?:evidence|confidence|reason|reasoning|rationale|why"
    r"|explanation|impact|note)s? ?:|[这這]|(?:证据|證據|依据|依據|理由|置信度)[:：]",
    re.IGNORECASE,
)
_LONGEST_LABEL = 40  # characters
_LONGEST_TITLE = 60  # characters


class Claim(NamedTuple):
    """A cause that the agent puts forward. `detail` is what it adds below, line by line.

    A `doubtful` one is marked as a write-up's guess.
    """

    text: str
    detail: str = ""
    confidence: float = 0
    doubtful: bool = False


class Report(NamedTuple):
    abstained: bool
    claims: list[Claim]
    parts: dict[Part, list[str]]

    def lines(self, *parts: Part) -> list[str]:
        return [line for part in parts for line in self.parts.get(part, ())]


def parse_report(markdown: str, case_id: str) -> Diagnosis:
    """Return what any agent's report claims. Its evidence stays in the Markdown."""
    report = read_agent_report(markdown)
    chains = [tuple(re.split(r" ?(?:→|->) ?", line)) for line in report.lines("chain")]
    causes = tuple(
        Cause(
            claim.text,
            claim.confidence,
            chain=next((chain for chain in chains if chain[1:] and chain[0] in claim.text), ()),
            claimed=True,
            description=claim.detail.replace("\n", " "),
            doubtful=claim.doubtful,
        )
        for claim in report.claims
    )
    return Diagnosis(case_id, not causes, causes)


def read_agent_report(markdown: str) -> Report:
    blocks = list(read_blocks(_CITATIONS.sub("", markdown)))
    if all(block.kind == "output" for block in blocks):  # the whole report is in a fence
        blocks = list(read_blocks("\n".join(block.text for block in blocks)))
    parts: dict[Part, list[Block]] = {}
    part: Part = "body"
    for block in blocks:
        is_heading = block.kind == "heading"
        if is_heading or (block.bold and not block.item):
            title = re.split("[:：]", block.text)[0] if is_heading else block.bold
            named = _part(title) if is_heading or len(title) <= _LONGEST_LABEL else None
            if named or (is_heading and block.level <= 2):
                part, block = named or "body", Block("prose", block.text[len(title) :].lstrip(":： "))
            else:
                block = Block("prose", block.text, level=int(is_heading), item=True)
        if block.text and not block.unticked:
            parts.setdefault(part, []).append(block)
    lines = {part: [_plain(block.text) for block in own] for part, own in parts.items()}
    abstained = any("abstain" in line.lower() for line in lines.get("mode", ()))
    claiming = parts.get("cause", [])
    if not claiming and "~~" not in markdown:  # a cause that is struck out is withdrawn everywhere
        claiming = _named_in_prose(lines) or parts.get("conclusion", [])
    return Report(abstained, [] if abstained else _claims(claiming), lines)


@lru_cache(maxsize=256)
def _part(title: str) -> Part | None:
    folded = fold(title).strip(": ")
    return next((name for name, pattern in _HEADINGS if re.search(pattern, folded)), None)


def _plain(text: str) -> str:
    return (_CONFIDENCE.sub("", text) if "(" in text else text).strip()


def _claims(blocks: list[Block]) -> list[Claim]:
    """Return a claim for each line, but for one that is indented under a claim or goes on from it."""
    claims: list[Claim] = []
    depth, is_title = 0, False
    for block in blocks:
        text = _plain(next((cell for cell in block.cells if any(map(str.isalpha, cell))), block.text))
        is_table_head = block.kind == "row" and block.opens
        if text.startswith(GUESS) or not any(map(str.isalnum, text)) or is_table_head:
            continue
        indent = max(0, block.level - block.item) + (block.kind == "output" and bool(claims))
        is_prose = not block.item and text.endswith((".", "。")) and len(text) > _LONGEST_TITLE
        is_remark = _REMARK.match(text) and not (block.item and _CONFIDENCE.search(block.text))
        if claims and (indent > depth or is_remark or (is_prose and is_title)):
            claims[-1] = claims[-1]._replace(detail=f"{claims[-1].detail}\n{text}".strip())
            depth = -1 if indent <= depth and text.endswith((":", "：")) else depth  # its list follows
        elif not text.endswith((":", "：")) or (block.item and not _LEAD_IN.search(text)):
            stated = _CONFIDENCE.search(block.text)
            confidence = float(stated[1]) if stated and re.fullmatch(r"[01](?:\.\d+)?", stated[1]) else 0
            claims.append(
                Claim(text.rstrip(":："), confidence=confidence, doubtful=bool(stated and stated[2]))
            )
            depth, is_title = indent, block.item or not text.endswith((".", "。"))
    return claims


def _named_in_prose(lines: dict[Part, list[str]]) -> list[Block]:
    vocabulary = Vocabulary()
    prose = lines.get("conclusion", []) + lines.get("body", [])
    sentences = [sentence for line in prose for sentence in split_sentences(line)]
    named = list(dict.fromkeys(label for each in sentences for label in named_causes(each, vocabulary)))
    return [Block("prose", text) for text in named or [each for each in sentences if _BLAME.search(each)][:1]]
