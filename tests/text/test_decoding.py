import codecs
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from caseloop.errors import InputError
from caseloop.text.decoding import MEGABYTE, decode, read_bytes, read_text
from caseloop.text.width import narrow

TRADITIONAL = "磁碟空間不足，導致資料庫無法寫入。\nDisk usage is 99%.\n"
SIMPLIFIED = "磁盘空间不足，导致数据库无法写入。\nDisk usage is 99%.\n"
WESTERN = "The café’s freezer reached 12 °C – well over its limit.\n"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *(
            (TRADITIONAL, name)
            for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
        ),
        (TRADITIONAL, "big5"),
        (SIMPLIFIED, "gbk"),
        (WESTERN, "cp1252"),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_text_is_the_same_however_it_was_saved(text, encoding, newline):
    assert decode(text.replace("\n", newline).encode(encoding), "f") == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((text, "gbk") for text in ("可以確認是記憶體不足造成當機", "的地板。")),
        ("調校動作", "big5"),
        ("\x1b[31m磁碟已滿\x1b[0m\x07", "big5"),
        ("The disk filled up overnight. " * 200 + TRADITIONAL, "big5"),
        ("It reached 12°C.", "cp1252"),
        pytest.param("x" * 200_000 + SIMPLIFIED, "gbk", id="late in a long line"),
    ],
)
def test_a_few_words_are_enough_to_tell_the_encoding(text, encoding):
    assert decode(text.encode(encoding), "f") == text


def test_big_endian_marks_are_honoured():
    assert decode(codecs.BOM_UTF16_BE + SIMPLIFIED.encode("utf-16-be"), "f") == SIMPLIFIED
    assert decode(codecs.BOM_UTF32_BE + SIMPLIFIED.encode("utf-32-be"), "f") == SIMPLIFIED


def test_damaged_utf8_is_refused_rather_than_read_as_another_encoding():
    with pytest.raises(InputError, match="f: byte 30 is not valid utf-8"):
        decode(TRADITIONAL.encode()[:31] + TRADITIONAL.encode()[32:], "f")


def test_binary_data_is_refused():
    with pytest.raises(InputError, match="binary data"):
        decode(b"SQLite format 3\0" + bytes(100), "f")


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\r\ufeff")), st.data())
def test_unicode_encodings_round_trip_to_composed_form(text, data):
    encoding = data.draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]))
    assert decode(text.encode(encoding), "f") == unicodedata.normalize("NFC", text)


@given(st.binary())
def test_any_bytes_give_clean_text_or_a_message(data):
    try:
        assert not {"\0", "\r"} & set(decode(data, "f"))
    except InputError as error:
        assert str(error).startswith("f: ")


@pytest.mark.parametrize(("name", "cause"), [("absent", "no such file"), (".", "is a folder")])
def test_an_unreadable_path_is_named(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause) as refused:
        read_text(tmp_path / name)
    assert str(tmp_path) in str(refused.value)


def test_the_size_limit_is_inclusive(tmp_path):
    path = tmp_path / "f"
    path.write_bytes(b"x" * MEGABYTE)
    assert len(read_bytes(path, MEGABYTE)) == MEGABYTE
    path.write_bytes(b"x" * (MEGABYTE + 1))
    with pytest.raises(InputError, match="limit of 1 MB"):
        read_bytes(path, MEGABYTE)


def test_narrowing_keeps_chinese_punctuation():
    assert narrow("ＣＰＵ\u3000８２．６％，偏高．") == "CPU 82.6%，偏高．"
