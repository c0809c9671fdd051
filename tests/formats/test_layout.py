import msgspec
from hypothesis import given, settings
from hypothesis import strategies as st

from caseloop.formats.layout import TextLayout, layout_of
from caseloop.formats.record import Record, Section, with_text

PARTS = st.lists(
    st.sampled_from(["The pump stopped at noon. ", "**", "\n", "| ", "泵停了。" * 4, "a" * 13, "\0"])
)
SENTENCES = ("The pump stopped at noon, and the line ran dry.", "The strainer was blocked by a rag.")
REPORT = f"## Notes\n\n- 12:00 {SENTENCES[0]}\n- The strainer was blocked by a `rag`."


@settings(derandomize=True, max_examples=100, deadline=None)
@given(PARTS.map("".join), PARTS.map("".join))
def test_any_text_comes_back_from_any_sentences(text, sentences):
    stored = msgspec.json.encode(layout_of(text, sentences))
    assert msgspec.json.decode(stored, type=TextLayout).text(sentences) == text


def test_a_record_holds_its_words_once_and_no_comment_or_picture():
    hidden = "<!-- a remark -->![](data:image/png;base64,AAAA)"
    record = with_text(Record("pump", sections=(Section(text=SENTENCES),)), REPORT + hidden)
    assert record.text == REPORT + "![]()"
    assert [msgspec.json.encode(record).count(word) for word in (b"stopped", b"strainer")] == [1, 1]
    assert msgspec.structs.replace(record, sections=(Section(text=SENTENCES[1:]),)).text == ""
