"""The sentences of a write-up, unwrapped, each with the section that it stands in."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from caseloop.text.lexicon import phrases
from caseloop.text.terms import HAN, alternation, fold

Section = Literal["", "title", "symptom", "cause", "fix", "excluded", "other"]

# The first row with a phrase in the heading wins.
_HEADINGS: tuple[tuple[Section, str], ...] = (
    ("excluded", "ruled out | ruled-out | red herrings | dead ends | 已排除 | 排除项 | 排除的原因"),
    ("cause", "root cause | root causes | cause | causes | cause analysis | root cause analysis | rca | why"
     " | what went wrong | 根因 | 原因 | 原因分析 | 根本原因 | 问题根因 | 根因分析 | 故障原因 | 问题原因"),
    ("fix", "fix | fixes | resolution | solution | mitigation | remediation | remedy | workaround | procedure"
     " | repair | recovery | corrective action | corrective actions | action items | 处理办法 | 处理方法"
     " | 解决方案 | 解决办法 | 解决方法 | 处理步骤 | 修复 | 对策 | 处理 | 处置 | 改善措施"),
    ("symptom", "symptom | symptoms | impact | problem | what happened | observations | 现象 | 问题现象"
     " | 故障现象 | 症状 | 问题描述 | 影响"),
    ("other", "summary | overview | background | timeline | investigation | analysis | conclusion | notes"
     " | lessons learned | 背景 | 概述 | 排查过程 | 分析 | 结论 | 总结"),
)  # fmt: skip
_SECTIONS = [(section, re.compile(alternation(phrases(row)))) for section, row in _HEADINGS]

_FENCE = re.compile(r"\s*(```|~~~)")
_HEADING = re.compile(r"\s{0,3}(#{1,6})\s+(.*)")
_LABEL = re.compile(r"[\s*_【]*(?:\d+[.、]\s*)?([^:：*_】]{1,30})[*_】]*(?:[:：][*_]*\s*(.*)|$)")
_ITEM = re.compile(r"\s*(?:[-*+•]\s+|\d{1,3}(?:[.)]\s+|、))")
_RULE = re.compile(r"[\s|:]*(?:[-=*_][\s|:]*){3,}")
_INLINE = re.compile(
    r"\*\*|`|!?\[([^\[\]\n]*)\]\([^()\n]*\)|</?(?:a|b|br|p|span|div|td|tr|th|table|strong)\b[^<>]*>"
)
_CLOSED = re.compile(r"[.!?:。！？：．][\"'”’)）]*$")
_END = re.compile(
    r"[。！？；．]+[”’）]*|(?<![.!?])[.!?]++[\"”)]*(?=\s+[^a-z\s]|\s*[\u3400-\u9fff]|\s+\S{0,40}[_\d])|(?<=[\u3400-\u9fff%])\.(?!\d)"
)
_ABBREVIATION = re.compile(r"\b(?:[A-Z]\.[A-Z]|e\.g|i\.e|vs|Mr|Mrs|Ms|Dr|St|approx|No|Fig)\.$")
_WRAPPED_FROM = 50  # a shorter English line was ended by its writer


class Sentence(NamedTuple):
    """`paragraph` counts from 0. Code, logs and table rows are not `prose`."""

    text: str
    section: Section
    paragraph: int
    prose: bool = True
    item: bool = False


def read_sentences(report: str, verbatim: frozenset[str] = frozenset()) -> list[Sentence]:
    """Lines in `verbatim` are pasted output: they are kept whole, and are not prose."""
    return [
        block._replace(text=text, paragraph=number, item=block.item and not index)
        for number, block in enumerate(_unwrap(_lines(report, verbatim)))
        for index, text in enumerate(split_sentences(_plain(block.text)) if block.prose else [block.text])
    ]


def split_sentences(text: str) -> list[str]:
    sentences, start = [], 0
    for end in _END.finditer(text):
        if not _ABBREVIATION.search(text, max(start, end.end() - 8), end.end()):
            sentences.append(text[start : end.end()])
            start = end.end()
    return [sentence.strip() for sentence in (*sentences, text[start:]) if any(map(str.isalnum, sentence))]


def without_bullet(line: str) -> str:
    return line[item.end() :] if (item := _ITEM.match(line)) else line


def _lines(report: str, verbatim: frozenset[str]) -> Iterator[Sentence | None]:
    """Each line as a block of its own, and None for a blank one. A heading is an empty block."""
    section: Section = ""
    opened: list[tuple[int, Section]] = []
    fenced = False
    for number, line in enumerate(report.split("\n")):
        text = line.strip()
        if _FENCE.match(line) and text.count(text[:3]) == 1:
            fenced = not fenced
        elif not text:
            yield None
        elif fenced or text in verbatim or (text.startswith("|") and not _RULE.fullmatch(text)):
            yield Sentence(text, section, 0, prose=False)
        elif heading := _HEADING.match(line):
            level, title = len(heading[1]), heading[2].strip("# ")
            named = _section(title)
            if (
                number == 0
                and level == 1
                and not _section(title, whole=True)
                and len(title) > 20 * bool(named)
            ):
                yield Sentence(title, "title", 0)
                continue
            opened = [each for each in opened if each[0] < level]
            section = named or (opened[-1][1] if opened else "other")
            opened.append((level, section))
            rest = re.split("[:：]", title, maxsplit=1)[1:] if named else []
            yield from (Sentence(part.strip(), section, 0) for part in ("", *rest, ""))
        elif _RULE.fullmatch(text):
            yield Sentence("", section, 0)
        elif (label := _LABEL.match(without_bullet(text))) and (named := _section(label[1], whole=True)):
            yield Sentence("", section, 0)
            if label[2]:  # "Fix: …" holds for its own paragraph alone
                yield Sentence(label[2], named, 0)
            else:
                section = named
        else:
            yield Sentence(without_bullet(text).lstrip("> "), section, 0, item=bool(_ITEM.match(line)))


def _section(title: str, *, whole: bool = False) -> Section:
    folded = fold(title).strip()
    return next((name for name, row in _SECTIONS if (row.fullmatch if whole else row.search)(folded)), "")


def _unwrap(lines: Iterator[Sentence | None]) -> Iterator[Sentence]:
    block: Sentence | None = None
    parts: list[str] = []
    gap = False
    for line in lines:
        if line is None:
            gap = True
            continue
        if block and block.prose and block.section != "title" and _continues(parts[-1], line, gap):
            tight = HAN.match(parts[-1][-1]) or HAN.match(line.text[0])
            parts.append(line.text if tight else " " + line.text)
        else:
            if block:
                yield block._replace(text="".join(parts))
            block, parts = (line if line.text else None), [line.text]
        gap = False
    if block:
        yield block._replace(text="".join(parts))


def _continues(previous: str, line: Sentence, gap: bool) -> bool:
    if not line.text or not line.prose or line.item:
        return False
    if _CLOSED.search(previous[-4:]):
        return (
            not gap
            and previous[-1] not in ":："
            and line.text[0].isupper()
            and len(previous) >= _WRAPPED_FROM
        )
    if HAN.search(previous) or HAN.search(line.text):
        return True  # text copied from slides and scans has blank lines even inside words
    return line.text[0].islower() or previous.endswith(",") or (not gap and len(previous) >= _WRAPPED_FROM)


def _plain(text: str) -> str:
    return _INLINE.sub(lambda match: match[1] or "", text)
