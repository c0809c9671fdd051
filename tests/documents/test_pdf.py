import shutil

import pytest

from caseloop.documents.pdf import MAX_PAGES, read_pdf
from caseloop.errors import InputError

FONTS = {"plain": "Helvetica", "bold": "Helvetica-Bold", "code": "Courier"}
FULL = "The lift stopped between two floors, and the people inside waited for an hour until the crew of"


def pdf(*pages, trailer="", annotations=()):
    """A PDF with no index of its objects, which a reader rebuilds."""
    fonts = "".join(
        f"/{name}<</Type/Font/Subtype/Type1/BaseFont/{font}/Encoding/WinAnsiEncoding>>"
        for name, font in FONTS.items()
    )
    extra = " ".join(f"{3 + 2 * len(pages) + number} 0 R" for number in range(len(annotations)))
    kids = " ".join(f"{3 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        f"<</Type/Catalog/Pages 2 0 R/AcroForm<</Fields[{extra}]>>>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>",
    ]
    for drawn in map("\n".join, pages):
        page = f"/Parent 2 0 R/Annots[{extra}]/MediaBox[0 0 612 792]/Resources<</Font<<{fonts}>>>>"
        objects.append(f"<</Type/Page{page}/Contents {len(objects) + 2} 0 R>>")
        objects.append(f"<</Length {len(drawn)}>>stream\n{drawn}\nendstream")
    objects += [f"<</Type/Annot{each}>>" for each in annotations]
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R{trailer}>>\n%%EOF".encode("cp1252")


def at(y, text, font="plain", size=11, x=72):
    return f"BT /{font} {size} Tf {x} {y} Td ({text}) Tj ET"


def blocks(*pages):
    return read_pdf(pdf(*pages), "f").text.split("\n\n")


def test_headings_come_from_size_and_weight_and_wrapped_lines_are_joined():
    page = [at(700, "Lift stuck", size=20), at(670, "Cause", "bold"), at(650, FULL), at(636, "Acme came.")]
    page += [at(622, "Then it ran."), at(590, "E17 rail", "code"), at(578, "E18 door", "code")]
    assert blocks(page) == [
        "# Lift stuck",
        "## Cause",
        f"{FULL} Acme came.",
        "Then it ran.",
        "````\nE17 rail\nE18 door\n````",
    ]


@pytest.mark.parametrize(
    ("first", "second", "word"),
    [
        *(
            ("main", "tenance", "maintenance"),
            ("mis", "configured", "misconfigured"),
            ("Stö", "rung", "Störung"),
        ),
        *(("read", "only", "read-only"), ("zorp", "proxy", "zorp-proxy"), ("up-to", "date", "up-to-date")),
    ],
)
def test_a_hyphen_at_a_line_s_end_stays_only_between_words(first, second, word):
    assert blocks([at(700, f"{FULL} {first}-"), at(686, f"{second} work.")]) == [f"{FULL} {word} work."]


def test_a_form_s_values_follow_their_labels_and_links_keep_their_addresses():
    page = [at(700, "Root cause"), at(650, "Fix", "bold"), at(560, "Oiled", x=90), at(520, "See the log")]
    annotations = [
        "/Subtype/Widget/FT/Tx/T(b)/V(We bent it back.)/Rect[72 590 500 640]",
        "/Subtype/Widget/FT/Tx/T(a)/V(A bent rail)/Rect[160 695 500 712]",
        "/Subtype/Widget/FT/Tx/T(c)/V(Ice)/F 2/Rect[72 400 500 420]",
        "/Subtype/Widget/FT/Btn/T(d)/V/Yes/AS/Yes/AP<</N<</Yes 4 0 R>>>>/Rect[72 558 84 570]",
        "/Subtype/Link/A<</S/URI/URI(http://x.example)>>/Rect[93 517 130 531]",
    ]
    assert read_pdf(pdf(page, annotations=annotations), "f").text.split("\n\n") == [
        "**Root cause:** A bent rail",
        "# Fix",
        "We bent it back.",
        "- [x] Oiled",
        "See [the log](http://x.example)",
    ]


@pytest.mark.parametrize(("side", "main"), [(480, 72), (30, 130)])
def test_a_side_column_that_is_drawn_first_is_read_last(side, main):
    page = [at(660, "OWNER", "bold", x=side), at(645, "Lift team", x=side)]
    page += [
        at(700, "Lift stuck", size=20, x=main),
        at(660, "It stopped between two floors of the east wing.", x=main),
    ]
    assert blocks(page)[::2] == ["# Lift stuck", "## OWNER"]


def test_lists_keep_their_items_and_their_depth():
    page = [
        at(700, "•"),
        at(700, "Check the rail", x=95),
        at(686, "• Both sides", x=110),
        at(672, "2. Oil it"),
    ]
    assert blocks(page) == ["- Check the rail", "    - Both sides", "2. Oil it"]


def test_a_dash_that_starts_a_wrapped_line_is_no_bullet():
    assert blocks([at(700, FULL), at(686, "- I think - two came.")]) == [f"{FULL} - I think - two came."]


def test_headers_and_footers_go_and_a_paragraph_crosses_the_page():
    def page(number, *body):
        return [at(750, "Acme Works, internal"), *body, at(40, f"Review 7 | Page {number}")]

    assert blocks(page(1, at(100, FULL)), page(2, at(700, "two came."))) == [f"{FULL} two came."]


def test_a_strike_is_read_and_a_watermark_is_not():
    watermark = "BT /plain 60 Tf .7 .7 -.7 .7 200 300 Tm (DRAFT) Tj ET"
    page = [at(700, "Ice or rust was found on the rail."), "72 703 15 .6 re f", watermark]
    assert blocks(page) == ["~~Ice~~ or rust was found on the rail."]


def test_labels_beside_their_values_become_labelled_lines():
    page = [
        at(700, "Root cause", "bold"),
        at(700, "A bent rail in the shaft of", x=200),
        at(686, "Tower B.", x=200),
    ]
    assert blocks(page) == ["**Root cause:** A bent rail in the shaft of Tower B."]


LOCK = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O({'o' * 32})/U({'u' * 32})>>/ID[(a)(a)]"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (pdf(["0 0 612 792 re f", at(40, "1")]), "may be a scan"),
        (pdf([at(700, FULL)], trailer=LOCK), "encrypted"),
        (pdf(*[[]] * (MAX_PAGES + 1)), f"limit of {MAX_PAGES} pages"),
        (b"<html>", "not a PDF"),
    ],
    ids=["scanned", "encrypted", "long", "other"],
)
def test_a_pdf_that_cannot_be_read_says_why(data, cause):
    with pytest.raises(InputError, match=f"^f: .*{cause}"):
        read_pdf(data, "f")


@pytest.mark.slow
def test_a_page_that_a_browser_printed_is_read_back():
    api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("no Chromium is installed")
    long = " ".join([f"{FULL} two came."] * 60)
    html = f"""<h1>Lift stuck</h1><p>{long}<h2>Cause</h2><p><s>Ice</s> <b>Rust</b><ul><li>One<li>Two</ul>
        <p><input type=checkbox> Door<p><input type=checkbox checked> Rail"""
    with api.sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.set_content(html)
        data = page.pdf(display_header_footer=True, margin={"top": "2cm", "bottom": "2cm"})
    expected = [
        "# Lift stuck",
        long,
        "## Cause",
        "~~Ice~~ **Rust**",
        "- One",
        "- Two",
        "- [ ] Door",
        "- [x] Rail",
    ]
    assert read_pdf(data, "f").text.split("\n\n") == expected


def test_a_side_column_does_not_interrupt_the_text_at_the_foot_of_a_page():
    side = [at(680, "Duration", x=480), at(660, "52m", x=480)]
    first = [at(700, "Lift stuck", size=20), at(120, "The brake dragged."), *side]
    found = blocks(first, [at(680, "Its spring had broken.")])
    assert found == ["# Lift stuck", "The brake dragged.", "Its spring had broken.", "Duration 52m"]
