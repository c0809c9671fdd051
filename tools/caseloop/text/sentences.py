"""The sentences of a write-up, unwrapped, each with the section that it stands in."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from caseloop.text.lexicon import phrases
from caseloop.text.terms import HAN, alternation, fold

Section = Literal["", "title", "symptom", "cause", "factors", "fix", "excluded", "other"]

# The first row with a phrase in the heading wins.
_HEADINGS: tuple[tuple[Section, str], ...] = (
    ("excluded", "ruled out | ruled-out | red herrings | dead ends | 已排除 | 排除项 | 排除的原因"),
    ("factors", "contributing cause | contributing causes | 间接原因 | 次要原因"),
    ("cause", "root cause | root causes | cause | causes | cause analysis | root cause analysis | rca | why"
     " | whys | reason | reasons | possible cause | possible causes | probable cause | likely cause"
     " | direct cause"
     " | why it happened | what went wrong"
     " | 可能原因 | 直接原因 | 五个为什么 | 根因 | 原因 | 原因分析 | 根本原因"
     " | 问题根因 | 根因分析 | 故障原因 | 问题原因"),
    ("factors", "contributing factors | contributing factor | 促成因素 | 影响因素"),
    ("fix", "fix | fixes | resolution | solution | mitigation | remediation | remedy | workaround | procedure"
     " | repair | recovery | corrective action | corrective actions | action items | 处理办法 | 处理方法"
     " | 解决方案 | 解决办法 | 解决方法 | 处理步骤 | 修复 | 对策 | 处理 | 处置 | 改善措施"
     " | actions taken | action taken | what we did | countermeasure | countermeasures | correction | 措施"
     " | 解决 | 处理措施 | 处理结果 | 纠正措施"),
    ("symptom", "symptom | symptoms | impact | problem | what happened | observation | observations"
     " | 现象 | 问题现象"
     " | 故障现象 | 症状 | 问题描述 | 影响 | 故障描述 | 异常现象 | complaint | what we saw"),
    ("other", "summary | overview | background | timeline | investigation | analysis | conclusion | notes"
     " | lessons learned | 背景 | 概述 | 排查过程 | 排查 | 分析 | 结论 | 总结"),
)  # fmt: skip
_SECTIONS = [(section, re.compile(alternation(phrases(row)))) for section, row in _HEADINGS]

_FENCE = re.compile(r"\s*(```|~~~)")
_HEADING = re.compile(r"\s{0,3}(#{1,6})\s+(.*)")
_LABEL = re.compile(
    r"[\s*_【]*(?:\d+[.、]\s*)?([^:：*_】]{1,30})[*_】]*(?:(?:[:：]"
    r"|(?<=[*_】])(?:\s+[-–—]\s)?)[*_]*\s*(.*)|$)"
)
_UNDERLINE = re.compile(r"(=+|-{3,})\s*")
_FRONT_MATTER = re.compile(r"--- *\n((?:[\w-]+:.*\n|[ #-].*\n|\n){1,200}?)--- *$", re.MULTILINE)
_FIELD = re.compile(r"^([\w-]+):[ >|-]*(.*(?:\n +[^\s-].*)*)((?:\n *- .*)*)", re.MULTILINE)
_NUMBERED = re.compile(r"(?:\d{1,2}[.)、]|\D{1,20}\d{1,2}\s*[:：])\s*(.+)")
_ITEM = re.compile(r"\s*(?:[-*+•]\s+|\d{1,3}(?:[.)]\s+|、))")
_RULE = re.compile(r"[\s|:]*(?:[-=*_][\s|:]*){3,}")
_INLINE = re.compile(
    r"\*\*|`|!?\[([^\[\]\n]*)\]\([^()\n]*\)|</?(?:a|b|br|p|span|div|td|tr|th|table|strong|em|code"
    r"|li|ul)\b[^<>]*>"
    r"|\\([_*()\[\]<>#|~+!-])|(?<![\w*])(?:\*([^\s*][^*\n]{0,200}?)\*|__?([^\s_][^_\n]{0,200}?)__?)(?![\w*])"
    r"|\[!(?:NOTE|TIP|IMPORTANT|WARNING|CAUTION)\]"
)
_STATEMENT = re.compile("root cause|caused|根因|根本原因|导致")
_CLOSED = re.compile(r"[.!?:。！？：．][\"'”’)）]*$")
_END = re.compile(
    r"[。！？；．]+[”’）]*|(?<![.!?])[.!?]++[\"”)]*(?=\s+[^a-z\s]|\s*[\u3400-\u9fff]"
    r"|\s+\S{0,40}[_\d])|(?<=[\u3400-\u9fff%])\.(?!\d)"
)
_ABBREVIATION = re.compile(r"\b(?:[A-Z]\.[A-Z]|e\.g|i\.e|vs|Mr|Mrs|Ms|Dr|St|approx|No|Fig)\.$")
_BARE_TITLE = re.compile(
    r"(?:[a-z][ -~]{5,70}(?<![.!?:, ])\n\n(?=[a-z])"
    r"|[^\n,。]{2,30}(?:报告|记录|纪录|复盘|报修单|通报)\n)"
)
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
    columns: list[Section] = []
    for number, line in enumerate(_as_headings(_without_front_matter(report).split("\n"), verbatim)):
        text = line.strip()
        if _FENCE.match(line) and text.count(text[:3]) == 1:
            fenced = not fenced
        elif not text:
            columns = []
            yield None
        elif fenced or text in verbatim:
            yield Sentence(text, section, 0, prose=False)
        elif text.startswith("|") and not _RULE.fullmatch(text):
            cells = [_plain(cell).strip() for cell in text.strip("|").split("|")]
            yield Sentence(text, section, 0, prose=False)
            yield from _cells(cells, columns, section)
            columns = columns or [_section(cell, whole=True) for cell in cells]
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
            listed = _NUMBERED.match(title) if section == "cause" else None
            listed = None if listed and _section(listed[1], whole=True) else listed
            rest = [listed[1]] if listed else re.split("[:：]", title, maxsplit=1)[1:] if named else []
            rest = [title] if named == "cause" and title.endswith(("?", "？")) else rest
            yield from (Sentence(part.strip(), section, 0, item=bool(listed)) for part in ("", *rest, ""))
        elif (
            number == 0
            and _BARE_TITLE.match(fold(report[:200]))
            and not _STATEMENT.search(fold(text))
            and not _is_labelled(text)
        ):
            yield Sentence(text, "title", 0)
        elif _RULE.fullmatch(text):
            yield Sentence("", section, 0)
        elif (label := _LABEL.match(without_bullet(text.lstrip("> ")))) and (
            named := _label(label[1], label[2])
        ):
            yield Sentence("", section, 0)
            if label[2]:  # "Fix: …" holds for its own paragraph alone
                yield Sentence(label[2], named, 0)
            else:
                section = named
        else:
            yield Sentence(without_bullet(text).lstrip("> "), section, 0, item=bool(_ITEM.match(line)))


def _without_front_matter(report: str) -> str:
    """The fields that say something become a title and labelled paragraphs."""
    matter = _FRONT_MATTER.match(report)
    if not matter:
        return report
    parts: list[str] = []
    for name, value, listed in _FIELD.findall(matter[1]):
        label, text = re.sub("[_-]", " ", name), " ".join(value.split()).strip("\"'")
        if label == "title":
            parts.insert(0, f"# {text}")
        elif _section(label, whole=True):
            parts.append(f"{label}: {text}" if text else f"## {label}{listed}\n\n## Notes")
    return "\n\n***\n\n".join([*parts, report[matter.end() :]])


def _as_headings(lines: list[str], verbatim: frozenset[str]) -> Iterator[str]:
    """A lone line that is underlined is a heading."""
    fenced = False
    for before, line, after in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
        text = line.strip()
        fenced ^= bool(_FENCE.match(line)) and text.count(text[:3]) == 1
        is_lone = text[:1].isalnum() and not before.strip() and not fenced and text not in verbatim
        if is_lone and _UNDERLINE.fullmatch(after) and not _CLOSED.search(text[-4:]):
            yield f"{'#' if after[0] == '=' else '##'} {text}"
        else:
            yield line


def _cells(cells: list[str], columns: list[Section], section: Section) -> Iterator[Sentence]:
    """The cells that state something: under or beside a label such as "Cause", or naming a root cause."""
    beside = _section(cells[0].rstrip(":："), whole=True) if len(cells) == 2 else ""
    for index, cell in enumerate(cells):
        above = columns[index] if index < len(columns) else ""
        named = beside if beside and index else above if above in ("cause", "fix") else ""
        if not _section(cell, whole=True) and (named or _STATEMENT.search(fold(cell))):
            yield from (Sentence(text, named or section, 0, item=named == "cause") for text in ("", cell, ""))


def _is_labelled(line: str) -> bool:
    label = _LABEL.match(line)
    return bool(label and _label(label[1], label[2]))


def _label(label: str, rest: str | None) -> Section:
    """A line of a log may well say "Reason: …", so that word opens a section only on a line of its own."""
    return "" if rest and fold(label).strip() in ("reason", "why") else _section(label, whole=True)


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
    return _INLINE.sub(lambda match: "".join(filter(None, match.groups())), text)
