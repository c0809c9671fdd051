import io
from email.message import EmailMessage

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from caseloop.documents.mediawiki import read_mediawiki
from caseloop.errors import InputError
from caseloop.reader.cases import read_case, read_cases, read_corpus

LINES = [
    "# Lift stuck",
    "**Started:** 2021-05-03",
    "## Root cause",
    "A **bent** rail, as `E17` and [the log](http://x.example) show.",
    *("| Time | Event |", "| --- | --- |", "| 09:15 | It stops. |"),
    *("```", "lift *", "```"),
    "- [x] Oil it",
]
MARKUPS = {
    "a.rst": """\
.. _lift:

Lift stuck
==========

:Started: 2021-05-03

Root cause
~~~~~~~~~~

.. Ice.

.. include:: other.txt

.. important:: A **bent** :ref:`rail <rails>`, as ``E17`` and `the log <http://x.example>`_ show.

===== =========
Time  Event
===== =========
09:15 It stops.
===== =========

.. code-block:: sh
   :caption: Ice

   lift *

- [x] Oil it
""",
    "a.adoc": """\
= Lift stuck
:part: rail

Started:: 2021-05-03

== Root cause

// Ice.
////
Ice.
////
ifdef::draft[]
Ice.
endif::[]

include::other.txt[]

IMPORTANT: A *bent* {part}, as `E17` and http://x.example[the log] show.

|===
|Time |Event

|09:15 |It stops.
|===

----
lift *
----

* [x] Oil it
""",
    "a.txt": """\
= Lift stuck =
{{Incident|started=2021-05-03|style=Ice}}
== Root cause ==
<!-- Ice. -->[[File:Ice.png|thumb|Ice]]
A '''bent''' [[Rails|rail]], as <code>E17</code> and [http://x.example the log] show.<ref>Ice</ref>
== Timeline ==
{| class="wikitable"
|+ Ice
! Time !! Event
|-
| 09:15 || It stops.
|}
<pre>lift *</pre>
* [x] Oil it
""",
}


@pytest.mark.parametrize("name", MARKUPS)
def test_each_markup_gives_the_same_markdown(tmp_path, monkeypatch, name):
    if name.endswith(".adoc"):
        pytest.importorskip("pypandoc")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.txt").write_text("Ice.")
    (tmp_path / name).write_text(MARKUPS[name] + "\nE2E Test Query:\nThe *.log says a_b.")
    case = read_case(tmp_path / name)
    assert [
        line for line in case.report.replace("````", "```").split("\n") if line not in ("", "## Timeline")
    ] == LINES
    assert (case.title, case.date, case.query) == ("Lift stuck", "2021-05-03", "The *.log says a_b.")


def test_asciidoc_without_its_extra_is_skipped_with_the_command(tmp_path, monkeypatch):
    monkeypatch.setattr("caseloop.documents.asciidoc.find_spec", lambda _: None)
    (tmp_path / "a.adoc").write_text(MARKUPS["a.adoc"])
    (tmp_path / "b.md").write_text("Root cause: ice")
    (skipped,) = read_corpus(tmp_path).skipped
    assert skipped.failed
    assert skipped.reason.endswith("pip install pypandoc-binary")


@given(
    st.lists(
        st.sampled_from(["{|", "|}", "|-", "\n", "!", "|", "{{", "}}", "[[", "]]", "'''", "*", ";", ":", "a"])
    )
)
def test_any_wiki_markup_gives_a_document(parts):
    assert "\ufdd2" not in read_mediawiki("".join(parts)).text


def mail(body, subject="Re: Fwd: Lift stuck", **options):
    message = EmailMessage()
    message["Subject"], message["Date"] = subject, "Tue, 04 May 2021 09:00:00 +0000"
    message.set_content(body, **options)
    return message


def read(tmp_path, name, content):
    (tmp_path / name).write_bytes(bytes(content))
    (case,) = read_cases(tmp_path / name)
    return case


def test_a_mail_is_decoded_and_its_date_only_gives_the_year(tmp_path):
    message = mail("5月3日，电梯停了。\n-- \nAnn", "回复：电梯停运", charset="gb2312", cte="base64")
    case = read(tmp_path, "a.eml", message)
    assert (case.report, case.date) == ("# 电梯停运\n\n5月3日，电梯停了。", "2021-05-03")
    assert read(tmp_path, "b.eml", mail("It stopped.")).date == ""


@pytest.mark.parametrize("ending", [b"\r\n", b"\r", b"  \n"])
def test_a_mail_s_wrapped_lines_are_joined_however_they_end(tmp_path, ending):
    text = "It stopped. " * 20 + "Café."
    saved = bytes(mail(text, cte="quoted-printable")).replace(b"=\n", b"=" + ending)
    assert read(tmp_path, "a.eml", saved.replace(b"\n", b"\r") if ending == b"\r" else saved).report.endswith(
        text
    )


def test_a_mail_s_html_is_preferred(tmp_path):
    message = mail("See the log.")
    message.add_alternative('See <a href="http://x.example">the log</a>.', subtype="html")
    assert read(tmp_path, "a.eml", message).report == "# Lift stuck\n\nSee [the log](http://x.example)."


@pytest.mark.parametrize("is_forwarded", [True, False])
def test_a_covering_mail_gives_its_attached_write_up(tmp_path, is_forwarded):
    message, text = mail("Please read."), "Root cause: ice"
    message.add_attachment(
        *[mail(text) if is_forwarded else text], filename="a.eml" if is_forwarded else "a.md"
    )
    assert read(tmp_path, "a.eml", message).report.endswith(text)


@pytest.mark.parametrize("name", ["a.doc", "a.mhtml"])
def test_a_page_in_a_mime_wrapper_has_its_own_title(tmp_path, name):
    message = mail("<h1>Lift stuck</h1><p>Café</p>", "Exported", subtype="html", cte="quoted-printable")
    message.add_related(b"picture", "image", "png")
    case = read(tmp_path, name, message)
    assert (case.title, case.report) == ("Lift stuck", "# Lift stuck\n\nCafé")


def test_an_old_word_file_is_refused_with_advice(tmp_path):
    with pytest.raises(InputError, match=r"Save it as \.docx"):
        read(tmp_path, "a.doc", b"\xd0\xcf\x11\xe0")


def workbook(text):
    book = openpyxl.Workbook()
    list(map(book.active.append, [["Title", "Description"], ["Lift stuck", text]]))
    book.save(data := io.BytesIO())
    return data.getvalue()


WRITERS = {
    "a.eml": lambda text: mail(text, text, cte="base64"),
    "a.doc": lambda text: mail(f"<p>{text.replace('Zq', 'Z&shy;q')}", subtype="html", cte="base64"),
    "a.xlsx": workbook,
    **dict.fromkeys(["a.rst", "a.wiki", "a.adoc"], str.encode),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_credential_is_masked_in_every_kind(tmp_path, name):
    if name.endswith(".adoc"):
        pytest.importorskip("pypandoc")
    case = read(tmp_path, name, WRITERS[name]("It stopped after we set db_password=Zq8*x_Lm2v9 on the lift."))
    assert "on the lift" in case.report
    assert not any(part in case.report + case.title for part in ("q8", "Lm2v9"))
