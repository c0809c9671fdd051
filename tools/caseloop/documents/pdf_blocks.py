"""From a PDF's lines to its blocks: paragraphs, list items, table cells and code."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise, takewhile
from statistics import median

from caseloop.documents.pdf_lines import Font, Line

_BULLET = r"[•◦▪■□●○‣⁃∙·➢➤►\ue000-\uf8ff]"
_MARK = re.compile(rf"(?:{_BULLET}|[☐☑☒✓✔]) ?|(?:[-–*]|\(?(?:\d{{1,2}}|[a-z]|[ivx]{{2,4}})[.)])(?: |$)|o$")
_PAGE_NUMBER = re.compile(r"\W*(?:page|p\.|第)? ?\d+ ?(?:(?:/|of) ?\d+)? ?[頁页]?\W*", re.IGNORECASE)
_OPENING = re.compile(r"\d\d?:\d\d|\d{4}-\d\d-\d\d|[A-Z]\w*(?: \w+){0,2}: ")  # a time, a date or a label
_SENTENCE_ENDS = tuple(".!?:。！？：")
_SMALL_PRINT = 8.5
_LONGEST_LABEL = 30  # characters
_MARGIN, _EDGE, _LEAP = 0.11, 0.05, 0.25  # shares of a page's height
_NARROW = 0.6  # of the main column's width


@dataclass
class Block:
    """`mark` is a list item's bullet, number or box. A block that `is_beside` is the next cell of a row."""

    lines: list[Line]
    font: Font
    mark: str = ""
    is_beside: bool = False

    @property
    def left(self) -> float:
        return self.lines[0].left


def blocks_of(lines: Sequence[Line]) -> list[Block]:
    """Return the blocks in the order of reading, with a side column last."""
    main, side = _side_column(_without_furniture(lines))
    main, early = _drawn_early(main)
    return _blocks(main) + _blocks(early + side)


def _blocks(lines: Sequence[Line]) -> list[Block]:
    edge = max((line.right for line in lines if not line.glyphs[-1].font.is_code), default=0)
    lines = list(_with_marks(lines, edge))
    fonts = [font_of([line]) for line in lines]
    if sum(font.is_code for font in fonts) > 0.95 * len(fonts):  # typed text, and no listing
        for line in lines:
            line.glyphs = [each._replace(font=each.font._replace(is_code=False)) for each in line.glyphs]
        fonts = [font._replace(is_code=False) for font in fonts]
        edge = max((line.right for line in lines), default=0)
    pitch = _pitch(lines, fonts, edge)
    blocks: list[Block] = []
    for line, font in zip(lines, fonts, strict=True):
        if blocks and _continues(blocks[-1], line, font, edge, pitch):
            blocks[-1].lines.append(line)
            blocks[-1].font = blocks[-1].font._replace(is_bold=blocks[-1].font.is_bold and font.is_bold)
        else:
            blocks.append(Block([line], font, line.mark, bool(blocks) and _is_beside(blocks[-1], line)))
    return blocks


def font_of(lines: Iterable[Line]) -> Font:
    """Return the commonest size outside code. The font is bold, or code, only if all of the text is."""
    fonts = Counter(glyph.font for line in lines for glyph in line.glyphs if glyph.text != " ")
    prose = Counter({font: count for font, count in fonts.items() if not font.is_code})
    ((commonest, _),) = (prose or fonts).most_common(1)
    return Font(commonest.size, all(font.is_bold for font in prose or fonts), not prose)


def _without_furniture(lines: Sequence[Line]) -> list[Line]:
    """Drop page numbers, small print at a page's edge, and what recurs at one height in the margins."""

    def key(line: Line) -> tuple[str, int]:
        return re.sub(r"(?<![:\d])\d+(?![:\d])", "0", line.text), round(line.baseline / 3)

    def is_within(line: Line, share: float) -> bool:
        return not share < line.baseline / line.page_height < 1 - share

    pages = defaultdict(set)
    for line in lines:
        if is_within(line, _MARGIN):
            pages[key(line)].add(line.page)
    body, often = font_of(lines).size, max(2, (lines[-1].page + 1) // 2)
    return [
        line
        for line in lines
        if line.is_field
        or not is_within(line, _MARGIN)
        or not (
            len(pages[key(line)]) >= often
            or (_PAGE_NUMBER.fullmatch(line.text) and not _MARK.fullmatch(line.text))
            or (
                is_within(line, _EDGE)
                and line.glyphs[0].font.size < max(0.85 * body, _SMALL_PRINT)
                and not font_of([line]).is_code
            )
        )
    ]


def _side_column(lines: Sequence[Line]) -> tuple[list[Line], list[Line]]:
    """Return the text, and apart from it a narrow column that would interrupt it at the foot of a page."""
    main: list[Line] = []
    side: list[Line] = []
    for _, group in groupby(lines, lambda line: line.page):
        page = list(group)
        leaps = (
            place
            for place, (above, line) in enumerate(pairwise(page), 1)
            if line.baseline - above.baseline > _LEAP * line.page_height and line.left > above.right
        )
        start = next(leaps, len(page))
        run = list(takewhile(lambda line: line.left > page[start].left - 2, page[start:]))  # noqa: B023
        room = page[start].left - min(line.left for line in page) if run else 0
        is_narrow = all(line.right - run[0].left < _NARROW * room for line in run)
        main += page[:start] + page[start + len(run) * is_narrow :]
        side += run * is_narrow
    return main, side


def _drawn_early(lines: list[Line]) -> tuple[list[Line], list[Line]]:
    """Return the text, and then a side column that is drawn before the title but stands below it."""
    page = list(takewhile(lambda line: line.page == lines[0].page, lines))
    if not page:
        return lines, []
    place, title = max(enumerate(page), key=lambda each: (font_of([each[1]]).size, each[1].baseline))
    early = [line for line in page[:place] if line.baseline < title.baseline + title.glyphs[0].font.size]
    rest = [line for line in page[place + 1 :] if line.baseline < title.baseline]
    if not early or not rest:
        return lines, []
    # A column that the text stands beside is narrower than that text.
    if _width(early) > _NARROW * _width(rest) and min(line.left for line in early) < title.left + 20:
        return lines, []
    return [line for line in page[:place] if line not in early] + lines[place:], early


def _width(lines: Sequence[Line]) -> float:
    return max(line.right for line in lines) - min(line.left for line in lines)


def _with_marks(lines: Sequence[Line], edge: float) -> Iterator[Line]:
    """Yield the lines, each with its bullet or number moved from its text to its `mark`."""
    waiting: Line | None = None
    for above, line in zip([None, *lines], lines, strict=False):
        if waiting and abs(waiting.baseline - line.baseline) < 0.55 * line.glyphs[0].font.size:
            line.mark = waiting.mark
        waiting = None
        found = None if line.is_field else _MARK.match(line.text)
        is_listing = line.glyphs[0].font.is_code and line.glyphs[-1].font.is_code and len(line.glyphs) > 1
        # A dash or a number in a sentence may happen to start a line.
        is_wrapped = (
            above
            and above.glyphs
            and line.text[0].isascii()
            and abs(above.left - line.left) < 1
            and _is_full(above, line, edge)
            and not above.text.endswith(_SENTENCE_ENDS)
        )
        if found and not (is_listing or is_wrapped) and (not line.mark or found[0][0] in "☐☑☒"):
            line.mark, line.glyphs = found[0].strip(), line.glyphs[found.end() :]
        if line.glyphs:
            yield line
        else:
            waiting = line


def _pitch(lines: Sequence[Line], fonts: Sequence[Font], edge: float) -> float:
    """Return the distance between the lines of a paragraph, as a multiple of the type's size."""
    steps = [
        (above.baseline - line.baseline) / font.size
        for (above, _), (line, font) in pairwise(zip(lines, fonts, strict=True))
        if above.baseline > line.baseline and not line.mark and not font.is_code
        if _is_full(above, line, edge) and not above.text.endswith(_SENTENCE_ENDS)
    ]
    return min(median(steps), 2.4) if steps else 1.35


def _continues(block: Block, line: Line, font: Font, edge: float, pitch: float) -> bool:
    above, is_turned = block.lines[-1], line.page != block.lines[-1].page
    step = (above.baseline - line.baseline) / max(font.size, block.font.size)
    if line.mark or line.is_field or above.is_field or not (is_turned or step > 0.5):
        return False
    if block.font.is_code and font.is_code and not block.mark and not block.is_beside:
        return True
    is_tight = is_turned or step < 1.15 * pitch
    is_full, goes_on = _is_full(above, line, edge), line.text[0].islower()
    if not is_tight or line.left > above.right or line.right < above.left:
        return False
    if block.font.is_code or font.is_code:  # a span of code may fill a line of a paragraph
        return is_full and not is_turned and abs(line.left - above.left) < 2 * font.size
    if abs(font.size - block.font.size) > 0.3 or (font.is_bold != block.font.is_bold and not is_full):
        return False
    if block.font.is_bold and not font.is_bold and not goes_on and len(above.text) < _LONGEST_LABEL:
        return False  # in a narrow column, a label may fill its line
    if block.mark and line.left < block.left - 2.5 * font.size:
        return False
    is_ended = above.text.endswith(_SENTENCE_ENDS)
    if is_turned and (is_ended or font.is_bold) and not goes_on:
        return False
    is_like_above = _OPENING.match(above.text) and above.text[0].isdigit() == line.text[0].isdigit()
    is_newly_bold = line.glyphs[0].font.is_bold and not above.glyphs[-1].font.is_bold
    if _OPENING.match(line.text) and (is_ended or is_newly_bold or is_like_above):
        return False
    if len(block.lines) > 1 and not is_ended:  # a narrow column shows its own width
        is_full = is_full or _is_full(above, line, max(each.right for each in block.lines))
    return is_full or (goes_on and not is_ended) or (block.is_beside and abs(line.left - above.left) < 1)


def _is_full(above: Line, line: Line, edge: float) -> bool:
    """Tell whether the line's first word would not have fitted on the one above."""
    word = next(
        (glyph for glyph in line.glyphs if glyph.text == " " or glyph.text > "\u2e80"), line.glyphs[-1]
    )
    return above.right + (word.right - line.left) + word.font.size > min(
        edge, above.wall - word.font.size / 2
    )


def _is_beside(block: Block, line: Line) -> bool:
    top, bottom = block.lines[0], block.lines[-1]
    # A short cell may be centred beside a tall one.
    is_cell = bottom.wall < line.left or (
        len(block.lines) < 4 and top.right - top.left < 10 * block.font.size
    )
    reach = math.inf if is_cell else 3 * block.font.size
    is_level = bottom.baseline - block.font.size / 2 < line.baseline < top.baseline + reach
    return line.page == bottom.page and is_level and line.left > max(each.right for each in block.lines) - 1
