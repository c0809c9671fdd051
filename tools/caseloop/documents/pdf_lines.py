"""The lines of text that a PDF draws, with their place and their type. Lengths are in points."""

import ctypes
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pypdfium2.raw as pdfium

_BOLD = re.compile(r"bold|black|heavy|demi|-medi|cmbx", re.IGNORECASE)
_MONOSPACED = re.compile(r"mono(?!type)|courier|consol|menlo|monaco|code|cmtt", re.IGNORECASE)
_FIXED_PITCH = 1
_BREAKING_HYPHENS = {0x02, 0xAD, 0xFFFE}
_CELL_GAP = 1.3  # times the type's size: no space between words is as wide
_MOST_SHAPES = 3000  # a page with more is a chart, whose strokes mark no text


class Font(NamedTuple):
    size: float
    is_bold: bool
    is_code: bool


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float


class Glyph(NamedTuple):
    text: str
    left: float
    right: float
    font: Font
    is_struck: bool = False
    link: str = ""


@dataclass
class Line:
    """Text on one baseline, within one cell. `mark` is a bullet or a box that is drawn before it.

    `wall` is where its cell ends, if a rule shows that. A line that `is_field` was typed into a form.
    """

    page: int
    baseline: float
    page_height: float
    glyphs: list[Glyph] = field(default_factory=list)
    mark: str = ""
    wall: float = math.inf
    is_field: bool = False

    @property
    def text(self) -> str:
        return "".join(glyph.text for glyph in self.glyphs)

    @property
    def left(self) -> float:
        return self.glyphs[0].left

    @property
    def right(self) -> float:
        return self.glyphs[-1].right


def lines_of(page: Any, number: int) -> list[Line]:
    """Return a page's lines in the order of drawing, which most programs make the order of reading."""
    shapes = _shapes(page)
    rules = [box for box in shapes if box.right - box.left < 2.5 and box.top - box.bottom > 6]
    lines: list[Line] = []
    walls: list[float] = []
    height, is_spaced = page.get_height(), False
    for glyph, baseline in _glyphs(page.get_textpage()):
        if glyph.text.isspace():
            is_spaced = True
            continue
        last = lines[-1].glyphs[-1] if lines else glyph
        size, gap = max(glyph.font.size, last.font.size), glyph.left - last.right
        is_level = bool(lines) and abs(baseline - lines[-1].baseline) < 0.55 * size
        is_apart = gap > _CELL_GAP * size and not (last.font.is_code and glyph.font.is_code)
        is_walled = gap > 1 and any(last.right <= wall <= glyph.left for wall in walls)
        if not is_level or is_apart or is_walled or gap < -2 * size:
            lines.append(Line(number, baseline, height))
            walls = [box.left for box in rules if box.bottom <= baseline <= box.top]
            lines[-1].wall = min((wall for wall in walls if wall > glyph.left), default=math.inf)
        elif is_spaced and gap > 0.08 * size:
            lines[-1].glyphs.append(last._replace(text=" ", left=last.right, right=glyph.left))
        lines[-1].glyphs.append(glyph)
        is_spaced = False
    for line in lines:
        _read_shapes(line, shapes)
    return lines


def _glyphs(textpage: Any) -> Iterator[tuple[Glyph, float]]:
    raw, box, x, y = textpage.raw, pdfium.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
    fonts: dict[bytes, tuple[Font, complex]] = {}
    for index in range(textpage.count_chars()):
        code = pdfium.FPDFText_GetUnicode(raw, index)
        if code in (0x09, 0x0A, 0x0D, 0x20, 0xA0):
            yield Glyph(" ", 0, 0, Font(0, False, False)), 0
        elif text := _character(code):
            run = bytes(pdfium.FPDFText_GetTextObject(raw, index))
            font, turn = fonts.get(run) or fonts.setdefault(run, _font(raw, index))
            if min(abs(turn.real), abs(turn.imag)) > 0.1 or font.size < 1:
                continue  # a watermark
            pdfium.FPDFText_GetLooseCharBox(raw, index, box)
            pdfium.FPDFText_GetCharOrigin(raw, index, x, y)
            ends = (complex(box.left, box.bottom) / turn).real, (complex(box.right, box.top) / turn).real
            yield Glyph(text, min(ends), max(ends), font), (complex(x.value, y.value) / turn).imag


def _character(code: int) -> str:
    if code in _BREAKING_HYPHENS:
        return "-"
    if code < 0x20 or 0xD800 <= code <= 0xDFFF or code > 0x10FFFF or code in (0x200B, 0xFEFF):
        return ""
    # Fonts give ligatures for letters, and radicals for the Chinese characters that look the same.
    is_lookalike = 0xFB00 <= code <= 0xFB06 or 0x2F00 <= code <= 0x2FDF
    return unicodedata.normalize("NFKC", chr(code)) if is_lookalike else chr(code)


def _font(raw: Any, index: int) -> tuple[Font, complex]:
    """Return a character's font, and the direction of writing."""
    name, flags, matrix = ctypes.create_string_buffer(256), ctypes.c_int(), pdfium.FS_MATRIX()
    pdfium.FPDFText_GetFontInfo(raw, index, name, len(name), flags)
    pdfium.FPDFText_GetMatrix(raw, index, matrix)
    family, along = name.value.decode(errors="replace"), complex(matrix.a, matrix.b) or 1
    scale = abs(matrix.a * matrix.d - matrix.b * matrix.c) / abs(along)
    size = abs(pdfium.FPDFText_GetFontSize(raw, index)) * scale
    is_code = bool(_MONOSPACED.search(family.replace("Unicode", "")) or flags.value & _FIXED_PITCH)
    font = Font(round(size, 1) if math.isfinite(size) else 0, bool(_BOLD.search(family)), is_code)
    return font, along / abs(along)


def _shapes(page: Any) -> list[Box]:
    paths = list(page.get_objects([pdfium.FPDF_PAGEOBJ_PATH], max_depth=1))
    return [Box(*path.get_bounds()) for path in paths] if len(paths) <= _MOST_SHAPES else []


def _read_shapes(line: Line, shapes: Sequence[Box]) -> None:
    """Mark the line with the bullet, the checkbox and the strikes that are drawn as shapes."""
    size, marks = line.glyphs[0].font.size, []
    for box in shapes:
        width, height = box.right - box.left, box.top - box.bottom
        if not 0.12 * size < (box.top + box.bottom) / 2 - line.baseline < 0.6 * size:
            continue
        if height < 0.2 * size < width:
            line.glyphs = [
                each._replace(is_struck=True) if box.left < (each.left + each.right) / 2 < box.right else each
                for each in line.glyphs
            ]
        elif 0 <= line.left - box.right < 3 * size and 0.6 * height < width < 1.6 * height < 2.6 * size:
            marks.append(box)
    if not marks:
        return
    widths = [box.right - box.left for box in marks]
    # An empty box is a fill and a frame at most, and a tick is one shape more, or a smaller one.
    is_ticked = len(marks) > 2 or min(widths) < 0.8 * max(widths)
    line.mark = "•" if max(widths) < 0.6 * size else "☑" if is_ticked else "☐"
