"""Word's .docx, by way of HTML. Only what Word shows as the writer's own text is read."""

from collections.abc import Mapping
from typing import Any

import mammoth
from lxml import etree
from msgspec.structs import replace

from caseloop.documents.archive import packed, xml_parts
from caseloop.documents.document import Document
from caseloop.documents.html import read_html
from caseloop.documents.titles import find_title

_CODE_STYLES = ("Code", "Source Code", "HTML Preformatted", "Preformatted Text")
_CODE_SPAN_STYLES = ("Verbatim Char", "HTML Code", "Source Text")
_STYLE_MAP = "\n".join(
    [
        "p[style-name='Title'] => p.title:fresh",
        *(f"p[style-name='{name}'] => pre:separator('\\n')" for name in _CODE_STYLES),
        *(f"r[style-name='{name}'] => code" for name in _CODE_SPAN_STYLES),
        *(f"p[style-name='toc {level}'] => !" for level in range(1, 5)),
    ]
)
_OFF = ("0", "false", "off")


def read_word(data: bytes, source: str) -> Document:
    """Return a Word document. The title in its properties is used only if the text has none."""
    parts = xml_parts(data, source, ".docx")
    hiding = _hiding_styles(parts.get("word/styles.xml", b"<styles/>"))
    for name, content in parts.items():
        if name.startswith(("word/document", "word/footnotes", "word/endnotes")):
            parts[name] = _as_shown(content, hiding)
    converted = mammoth.convert_to_html(
        packed(parts), style_map=_STYLE_MAP, convert_image=lambda _: [], include_embedded_style_map=False
    )
    document = read_html(converted.value, source)
    if find_title(document.text):
        return document
    properties = etree.fromstring(parts.get("docProps/core.xml", b"<properties/>"))
    return replace(document, title=properties.findtext("{*}title") or "")


def _as_shown(xml: bytes, hiding: Mapping[str, bool]) -> bytes:
    """Remove hidden text and the prompts of unfilled content controls, and accept tracked moves."""
    root = etree.fromstring(xml)
    for control in list(root.iter("{*}sdt")):
        if _switch(control.find("{*}sdtPr/{*}showingPlcHdr")):
            etree.strip_elements(control, "{*}r")
    etree.strip_elements(root, "{*}moveFrom")
    etree.strip_tags(root, "{*}moveTo")
    for run in list(root.iter("{*}r")):
        paragraph = next(run.iterancestors("{*}p"), run)
        nearest_first = (
            _switch(run.find("{*}rPr/{*}vanish")),
            hiding.get(_value(run.find("{*}rPr/{*}rStyle"))),
            hiding.get(_value(paragraph.find("{*}pPr/{*}pStyle"))),
        )
        if next((each for each in nearest_first if each is not None), False):
            run.clear()
        elif (struck_twice := run.find("{*}rPr/{*}dstrike")) is not None:
            struck_twice.tag = str(struck_twice.tag).replace("dstrike", "strike")
    return bytes(etree.tostring(root))


def _hiding_styles(xml: bytes) -> dict[str, bool]:
    """Return whether each style hides its text, for those that say so or inherit it."""
    styles = {_value(style, "styleId"): style for style in etree.fromstring(xml).iter("{*}style")}
    hiding = {"PlaceholderText": True}
    for name, style in styles.items():
        is_prompt = _value(style.find("{*}name")).lower() == "placeholder text"
        for _ in range(10):  # styles may be based on each other in a circle
            if (hides := is_prompt or _switch(style.find("{*}rPr/{*}vanish"))) is not None:
                hiding[name] = hides
                break
            style = styles.get(_value(style.find("{*}basedOn")), style)
    return hiding


def _switch(element: Any) -> bool | None:
    return None if element is None else _value(element) not in _OFF


def _value(element: Any, attribute: str = "val") -> str:
    pairs = () if element is None else element.items()
    return next((str(value) for name, value in pairs if name.endswith("}" + attribute)), "")
