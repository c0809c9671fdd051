import pytest
from hypothesis import given
from hypothesis import strategies as st

from caseloop.text.quotes import Source, passages

TEXTS = st.text(st.sampled_from("ab1.。#\n 雨İ"))


@given(TEXTS, st.integers(1, 20))
def test_passages_add_up_to_the_text(text, longest):
    parts = passages(text, longest)
    assert "".join(parts) == text
    assert max(map(len, parts)) <= longest


@given(TEXTS, TEXTS)
def test_a_quotation_is_found_whatever_is_around_it(before, after):
    assert Source(f"{before} The *fan*\nstalled. {after}").find("the fan stalled.") == "The *fan* stalled"


@pytest.mark.parametrize(
    "quote", ["", "is", "Drift is 15 mm", "Drift is 1.5 mm", "Load > 9%", "Load is fine"]
)
def test_what_changes_the_meaning_is_no_quotation(quote):
    assert Source("Drift is -1.5 mm. Load < 9%.").find(quote) is None
