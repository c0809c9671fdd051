"""PDF: headings, paragraphs, lists, tables and code, recovered from how the text is set."""

import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import groupby

import pypdfium2

from caseloop.documents.document import Document
from caseloop.documents.hyphens import BREAK, rejoined
from caseloop.documents.markdown import escaped, ticked
from caseloop.documents.pdf_blocks import Block, blocks_of, font_of
from caseloop.documents.pdf_forms import fill_in
from caseloop.documents.pdf_lines import Glyph, Line, lines_of
from caseloop.documents.titles import find_title
from caseloop.errors import InputError

MAX_PAGES = 300

_PDFIUM = threading.Lock()  # the library must not be entered by two threads
_FEWEST_LETTERS = 20  # for a page: a scan may carry a stamp or a page number as text
_HEADING_SIZE = 1.07  # times the body's
_LONGEST_HEADING, _LONGEST_BOLD_HEADING, _LONGEST_LABEL = 30, 10, 6  # words
_NO_TITLE = re.compile(r"untitled|microsoft word|about:|.*\.\w{3,4}$", re.IGNORECASE)


def read_pdf(data: bytes, source: str) -> Document:
    """Return a PDF's text. The date in its properties is that of the export, so it is not read."""
    with _PDFIUM, closing(_open(data, source)) as pdf:
        if (pages := len(pdf)) > MAX_PAGES:
            raise InputError(f"{source}: longer than the limit of {MAX_PAGES} pages. Split it.")
        title = pdf.get_metadata_value("Title").strip()
        pdf.init_forms()
        lines = []
        for number in range(pages):
            with closing(pdf[number]) as page:
                fill_in(page, number, drawn := lines_of(page, number))
                lines += drawn
    blocks = blocks_of(lines) if lines else []
    text = rejoined(_markdown(blocks)) if blocks else ""
    if sum(map(str.isalpha, text)) < _FEWEST_LETTERS * min(pages, 3):
        raise InputError(f"{source}: has no text, so it may be a scan. Run OCR on it, or export it again.")
    return Document(text, "" if find_title(text) or _NO_TITLE.match(title) else title)


def _open(data: bytes, source: str) -> pypdfium2.PdfDocument:
    try:
        return pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise InputError(f"{source}: encrypted. Save a copy with no password.") from None
        raise InputError(f"{source}: damaged, or not a PDF. Export it again.") from None


def _markdown(blocks: Sequence[Block]) -> str:
    rows: list[list[Block]] = []
    for block in blocks:
        if block.is_beside:
            rows[-1].append(block)
        else:
            rows.append([block])
    body = font_of(line for block in blocks for line in block.lines).size
    sizes = sorted({row[0].font.size for row in rows if _is_heading(row, body)}, reverse=True)
    parts: list[str] = []
    indents: list[float] = []  # of the list items that are open
    for width, group in groupby(rows, len):
        if width > 1:
            parts += _table(list(group))
            indents = []
            continue
        for (block,) in group:
            if _is_heading([block], body):
                number = f"{block.mark} " if block.mark else ""
                level = min(sizes.index(block.font.size) + 1, 6)
                parts.append(f"{'#' * level} {number}{_inline(block.lines, is_plain=True)}")
                indents = []
            else:
                indents = [left for left in indents if left < block.left + (-4 if block.mark else 4)]
                parts.append(re.sub(r"(?m)^(?=.)", "    " * len(indents), _paragraph(block)))
                indents += [block.left] if block.mark else []
    return ticked("\n\n".join(parts))


def _is_heading(row: Sequence[Block], body: float) -> bool:
    block, text = row[0], " ".join(line.text for line in row[0].lines)
    if (
        len(row) > 1
        or block.font.is_code
        or block.lines[0].is_field
        or (block.mark and not block.mark[0].isdigit())
    ):
        return False
    if block.font.size >= _HEADING_SIZE * body:
        return len(text.split()) <= _LONGEST_HEADING and not (text.endswith(".") and len(block.lines) > 1)
    is_statement = text.endswith((".", ":", "。", "：")) or ": " in text
    return block.font.is_bold and len(text.split()) <= _LONGEST_BOLD_HEADING and not is_statement


def _paragraph(block: Block) -> str:
    if block.font.is_code and not block.mark:
        return "````\n" + "\n".join(line.text for line in block.lines) + "\n````"
    text = re.sub(r"^(?=[#>])", r"\\", _inline(block.lines))
    if block.mark in ("☐", "☑", "☒", "✓", "✔"):
        return f"- {'☐' if block.mark == '☐' else '☑'} {text}"
    number = block.mark.strip("().")
    return f"{number}. {text}" if number.isdigit() else f"- {text}" if block.mark else text


def _table(rows: Sequence[Sequence[Block]]) -> Iterator[str]:
    """Yield a table. Two columns are taken for labels and their values, unless a bold row heads them."""
    has_header = len(rows) > 1 and all(cell.font.is_bold for cell in rows[0])
    cells = [[_inline(cell.lines, is_plain=cell.font.is_bold) for cell in row] for row in rows]
    if all(len(row) % 2 == 0 and all(cell.lines[0].is_field for cell in row[1::2]) for row in rows):
        cells, has_header = (
            [row[place : place + 2] for row in cells for place in range(0, len(row), 2)],
            False,
        )
    if not has_header and all(len(row) == 2 and len(row[0].split()) <= _LONGEST_LABEL for row in cells):
        yield from (_labelled(label, value) for label, value in cells)
    elif len(rows) == 1:
        yield " ".join(cells[0])
    else:
        lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in cells]
        yield "\n".join([lines[0], "|" + " --- |" * len(rows[0]), *lines[1:]])


def _labelled(label: str, value: str) -> str:
    """Return a label with its value, or two lines if the first cell is a whole field already."""
    return (
        f"{label}\n{value}" if re.search(r"(?:: |：)\W*\w", label) else f"**{label.rstrip(':：')}:** {value}"
    )


def _inline(lines: Sequence[Line], *, is_plain: bool = False) -> str:
    """Return wrapped lines as one, with links and with bold, struck and code spans marked."""
    glyphs: list[Glyph] = []
    for above, line in zip([None, *lines], lines, strict=False):
        if above and re.fullmatch(r"\w[-‐]", above.text[-2:]):
            glyphs[-1] = glyphs[-1]._replace(text="-" if glyphs[-1].font.is_code else BREAK)
        elif above and not _is_unspaced(above.text, line.text):
            glyphs.append(glyphs[-1]._replace(text=" "))
        glyphs += line.glyphs
    parts = []
    for address, run in groupby(glyphs, lambda glyph: glyph.link):
        text = _spans(list(run), is_plain=is_plain)
        label = text.strip()
        is_linked = address and label and not address.endswith(label.replace("\\", "").replace(BREAK, "-"))
        parts.append(text.replace(label, f"[{label}]({address})", 1) if is_linked else text)
    return "".join(parts)


def _spans(glyphs: Sequence[Glyph], *, is_plain: bool) -> str:
    def mark(glyph: Glyph) -> str:
        if glyph.is_struck:
            return "~~"
        return "`" if glyph.font.is_code else "**" if glyph.font.is_bold and not is_plain else ""

    parts = []
    for sign, run in groupby(glyphs, mark):
        text = "".join(glyph.text for glyph in run)
        core = text.strip()
        marked = f"{sign}{core if sign == '`' else escaped(core)}{sign}"
        parts.append(text.replace(core, marked, 1) if core else text)
    return "".join(parts)


def _is_unspaced(before: str, after: str) -> bool:
    """Tell whether a line was broken after a slash, inside a URL, or between Chinese characters."""
    is_url = "://" in before.split()[-1] and not re.fullmatch(r"\W*[a-zA-Z]*\W*", after.split()[0])
    return is_url or bool(re.fullmatch(r"\S[-/]", before[-2:])) or min(before[-1], after[0]) > "\u2e80"
