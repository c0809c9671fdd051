"""What a PDF keeps apart from its pages' text: the values of a form's fields, and the addresses of links."""

import ctypes
import re
from collections.abc import Callable, Iterator
from typing import Any

import pypdfium2.raw as pdfium

from caseloop.documents.pdf_lines import Box, Font, Glyph, Line

_BOXES = (pdfium.FPDF_FORMFIELD_CHECKBOX, pdfium.FPDF_FORMFIELD_RADIOBUTTON)
_CHOICES = (pdfium.FPDF_FORMFIELD_COMBOBOX, pdfium.FPDF_FORMFIELD_LISTBOX)
_UNSEEN = pdfium.FPDF_ANNOT_FLAG_HIDDEN | pdfium.FPDF_ANNOT_FLAG_NOVIEW
_PASSWORD = 1 << 13  # the flag of a field that shows only dots
_PROMPT = re.compile(r"\W*(?:(?:please )?(?:select|choose)\b.*)?", re.IGNORECASE)
_SMALLEST_TEXT, _BOX_REACH = 8, 24  # points


def fill_in(page: Any, number: int, lines: list[Line]) -> None:
    """Add to a page's lines each field's value, where a reader meets it, and each link's address."""
    sizes = [line.glyphs[0].font.size for line in lines]
    font = Font(min((size for size in sizes if size >= _SMALLEST_TEXT), default=10), False, False)
    fields = []
    for annotation, box in _annotations(page):
        kind = pdfium.FPDFAnnot_GetSubtype(annotation)
        if kind == pdfium.FPDF_ANNOT_LINK:
            _link(lines, box, _address(page, annotation))
        elif kind == pdfium.FPDF_ANNOT_WIDGET and page.formenv:
            if pdfium.FPDFAnnot_GetFormFieldType(page.formenv, annotation) in _BOXES:
                _tick(lines, box, bool(pdfium.FPDFAnnot_IsChecked(page.formenv, annotation)))
            elif value := _value(page.formenv, annotation):
                fields.append((box, value))
    for box, value in sorted(fields, key=lambda each: (-each[0].top, each[0].left)):
        place, baseline = _place(lines, box, font.size)
        step = (box.right - box.left) / len(value)
        glyphs = [Glyph(x, box.left + n * step, box.left + (n + 1) * step, font) for n, x in enumerate(value)]
        lines.insert(place, Line(number, baseline, page.get_height(), glyphs, is_field=True))


def _annotations(page: Any) -> Iterator[tuple[Any, Box]]:
    for index in range(pdfium.FPDFPage_GetAnnotCount(page)):
        annotation, rect = pdfium.FPDFPage_GetAnnot(page, index), pdfium.FS_RECTF()
        try:
            if (
                pdfium.FPDFAnnot_GetRect(annotation, rect)
                and not pdfium.FPDFAnnot_GetFlags(annotation) & _UNSEEN
            ):
                (left, right), (bottom, top) = (
                    sorted((rect.left, rect.right)),
                    sorted((rect.bottom, rect.top)),
                )
                yield annotation, Box(left, bottom, right, top)
        finally:
            pdfium.FPDFPage_CloseAnnot(annotation)


def _value(form: Any, annotation: Any) -> str:
    kind = pdfium.FPDFAnnot_GetFormFieldType(form, annotation)
    is_secret = pdfium.FPDFAnnot_GetFormFieldFlags(form, annotation) & _PASSWORD
    if kind not in (pdfium.FPDF_FORMFIELD_TEXTFIELD, *_CHOICES) or is_secret:
        return ""
    wide = ctypes.POINTER(pdfium.FPDF_WCHAR)
    data = _fetched(
        lambda to, size: pdfium.FPDFAnnot_GetFormFieldValue(form, annotation, ctypes.cast(to, wide), size)
    )
    value = re.sub(r"\r\n?", "\n", data.decode("utf-16-le", "replace").rstrip("\0")).strip()
    return "" if kind in _CHOICES and _PROMPT.fullmatch(value) else value


def _address(page: Any, annotation: Any) -> str:
    action = pdfium.FPDFLink_GetAction(pdfium.FPDFAnnot_GetLink(annotation))
    data = (
        _fetched(lambda to, size: pdfium.FPDFAction_GetURIPath(page.pdf, action, to, size)) if action else b""
    )
    return (
        data.rstrip(b"\0")
        .decode(errors="replace")
        .replace(" ", "%20")
        .replace("(", "%28")
        .replace(")", "%29")
    )


def _fetched(get: Callable[[Any, int], int]) -> bytes:
    """Call a function of PDFium twice: for the size of its answer, and then for the answer."""
    buffer = ctypes.create_string_buffer(get(None, 0))
    get(buffer, len(buffer))
    return buffer.raw


def _link(lines: list[Line], box: Box, address: str) -> None:
    for line in lines:
        if address and box.bottom <= line.baseline + 0.3 * line.glyphs[0].font.size <= box.top:
            line.glyphs = [
                each._replace(link=address) if box.left < (each.left + each.right) / 2 < box.right else each
                for each in line.glyphs
            ]


def _tick(lines: list[Line], box: Box, is_ticked: bool) -> None:
    for line in lines:
        if box.bottom - 3 <= line.baseline <= box.top and -2 <= line.left - box.right < _BOX_REACH:
            line.mark = "☑" if is_ticked else "☐"
            return


def _place(lines: list[Line], box: Box, size: float) -> tuple[int, float]:
    """Return the index and the baseline of a field's value: after the label on its left, or else above it."""
    beside = [n for n, x in enumerate(lines) if box.bottom - 2 <= x.baseline < box.top and x.left < box.left]
    if beside := [n for n in beside if not lines[n].is_field]:
        label = max(beside, key=lambda n: (round(lines[n].right / 50), n))
        return label + 1, lines[label].baseline
    above = [n for n, line in enumerate(lines) if line.baseline >= box.top - size]
    over = [n for n in above if lines[n].left < box.right and lines[n].right > box.left]
    return min(over or above, key=lambda n: (lines[n].baseline, -n), default=-1) + 1, box.top - size
