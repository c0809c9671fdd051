import pytest

from caseloop.services.llm.truncation import was_truncated

ENGLISH = "The pump stopped because its inlet filter was blocked. " * 400  # about 4,400 tokens
CHINESE = "風扇卡住，導致機櫃過熱。" * 1000
PROMPTS = {"English": ENGLISH, "Chinese": CHINESE, "padded": "| flow" + " " * 50_000 + "-" * 3000}


@pytest.mark.parametrize(
    ("prompt", "tokens", "expected"),
    [
        ("English", 2050, True),
        ("English", 3000, True),
        ("English", 4096, True),
        ("English", 4400, False),
        ("English", 0, False),
        ("English", 100, False),
        ("Chinese", 4095, True),
        ("Chinese", 7000, False),
        ("Chinese", 8192, False),
        ("padded", 1024, False),
    ],
)
def test_a_count_that_is_too_low_shows_a_cut(prompt, tokens, expected):
    assert was_truncated(PROMPTS[prompt], tokens) is expected
