import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from caseloop.errors import InputError
from caseloop.formats.case import tidy
from caseloop.formats.corrections import Correction
from caseloop.loop.corrections_text import with_added, with_removed
from caseloop.reader.corrections import checked, parse_corrections

LAYOUTS = [
    "",
    "# mine",
    "corrections:",
    "corrections: []  # mine\n",
    "corrections:\n- case: 007  # mine\n  cause: no\n",
    "corrections:\n    - {case: 2024-03-01, ignore: yes}\n# mine\nformat_version: 1",
    "corrections:\n  - case: a\n    confirm: |\n      one\n      two\n",
]
TEXTS = st.text(st.characters(codec="utf-8")).filter(tidy)


@settings(max_examples=60, derandomize=True)
@given(st.sampled_from(LAYOUTS), st.sampled_from(["cause", "fix", "confirm"]), TEXTS)
def test_any_text_is_added_and_the_rest_is_kept(layout, kind, text):
    added = checked(Correction("1e3", **{kind: text}), "")
    after = with_added(layout, [added], "file")
    assert parse_corrections(after, "file") == (*parse_corrections(layout, "file"), added)
    assert after.count("# mine") == layout.count("# mine")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("format_version: 2", "Upgrade"),
        ("- case: a", "not a corrections file"),
        ("corrections:\n- case: a\n  couse: b", 'line 2: .*Did you mean "cause"'),
        ("corrections:\n- case: a\n  cause: b\n  fix: c", "exactly one"),
        ("corrections:\n- cause: b", "no case"),
        ("corrections:\n- case: a\n  cause: [b]", "must be text"),
        ("corrections: [{case: a, cause: b}]", "cannot be added to"),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(InputError, match=message):
        with_added(text, [Correction("a", ignore=True)], "file")


@pytest.mark.parametrize("place", range(4))
@pytest.mark.parametrize("ending", ["", "\n", "\n# The end.\nformat_version: 1\n"])
def test_removing_an_entry_leaves_all_other_lines(place, ending):
    entries = [
        "- case: a  # why\n  confirm: |\n    one\n\n    two",
        "- {case: b, ignore: true}",
        "-\n  case: c\n  cause: ticket #4",
        "- case: d\n  fix: 'on two\n    lines'\n  was: {id: d}",
    ]
    head = "corrections:\n# Kept.\n"
    left = with_removed(head + "\n# Kept.\n".join(entries) + ending, [place], "file")
    assert [each.case for each in parse_corrections(left, "file")] == [*"abcd".replace("abcd"[place], "")]
    assert left.count("# Kept.") == 4
    assert all(each in left for each in entries if each != entries[place])


def test_an_entry_that_shares_its_line_is_not_removed():
    with pytest.raises(InputError, match="Delete it there"):
        with_removed("corrections: [{case: a, fix: x}, {case: b, fix: y}]", [1], "file")
