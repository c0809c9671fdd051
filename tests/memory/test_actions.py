import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from caseloop.formats.actions import Action
from caseloop.reader.actions import read_actions

STORY = "# Kiln stopped\n\n## Timeline\n\n- 09:00 Check the fuse, said the manual.\n\n"
TWO = ["Replace the fuse", "Label the panel"]


@pytest.mark.parametrize(
    "section",
    [
        "## Action items\n\n- Replace the fuse\n- Label the panel\n\n## Thanks\n\n- The night shift",
        "## 7. FOLLOW-UPS\n\n1. Replace the fuse\n   - It is old.\n2) Label the panel",
        "## Next steps\n\n### Soon\n\n* Replace the fuse\n\n### Later\n\n"
        "* Label the panel\n\n### Notes\n\n- Hot",
        "## What we're doing about it\n\n### 1. Replace the fuse\n\nIt is old.\n\n"
        "### 2. Label the panel\n\nIn red.",
        "- **Follow-up**:\n  - Replace the fuse\n  - Label the panel\n- **Cost**:\n  - A day",
        "**Corrective actions**\n\n- Replace the fuse\n- Label the panel\n\n"
        "**Attendees**\n\n- The night shift",
        "It was cold.\nAction items:\n• Replace the fuse\n• Label the panel\n\nAttendees:\n• The night shift",
        "It was cold.\n\nACTION ITEMS\n\n- Replace the fuse\n- Label the panel",
        "## Actions\n\n| # | Type | Action item |\n|-|-|-|\n"
        "| 1 | prevent | Replace the fuse |\n| 2 | detect | Label the panel |",
        "## Actions\n\n| | |\n|-|-|\n| Priority | Task |\n"
        "| P1 | Replace the fuse |\n| P2 | Label the panel |",
        "## Improvements\n\n- Electrics\n  - Replace the fuse\n  - Label the panel\n- N/A",
        "## Plan\n\nAction item: Label the panel\n\n## Follow-up\n\n- Replace the fuse",
        "It was cold. These are the improvements that the night shift asks for:\n\n- Replace the fuse\n"
        "- Label the panel",
        "## Lessons learned\n\n- The fuse was old\n- Replace the fuse\n- Label the panel",
        "## Notes\n\n- [x] Sev 2\n- [ ] Replace the fuse\n\nTODO: Label the panel",
        "## Actions taken\n\n- Reset the kiln\n\n## To do\n\n- Replace the fuse\n"
        "- Label the panel\n<!-- - Add one -->",
    ],
)
def test_each_layout_gives_the_same_actions(section):
    assert [action.text for action in read_actions(STORY + section)] == TWO


@pytest.mark.parametrize(
    ("item", "expected"),
    [
        ("[x] Oil it", {"done": True}),
        ("[ ] Oil it (done)", {"done": False}),
        ("~~Oil it~~", {"done": True}),
        ("Oil it **(Done on Friday)**", {"done": True}),
        ("DONE: Oil it", {"done": True}),
        ("Oil it - in progress", {"done": False}),
        ("Oil it (not done)", {"done": False}),
        ("✅ Oil it", {"done": True}),
        ("Ring the bell when a firing is done", {}),
        ("Complete the survey", {}),
        ("Open the vent", {}),
        ("Oil it (fixed interval)", {}),
        ("Pin `@types/kiln` and mail kiln@example.com", {}),
        ("Oil it (@ops) by 3 May 2031", {"owner": "@ops", "due": "2031-05-03"}),
        ("Oil it (Owner: Night shift, due: 2031-05-03)", {"owner": "Night shift", "due": "2031-05-03"}),
        ("Oil it (due: May 3, 2031)", {"due": "2031-05-03"}),
        (
            "Oil it\n  - Owner: Ops\n  - Status: Complete\n  - ETA: Q3",
            {"owner": "Ops", "done": True, "due": "Q3"},
        ),
        ("Oil it, as after the stop of 2030-01-02", {}),
        ("Oil it [#4][four].\n\n[four]: https://example.com/4", {"link": "https://example.com/4"}),
        ("Oil it [now](javascript:alert(1))", {}),
    ],
)
def test_an_item_has_only_the_facts_that_it_states(item, expected):
    (action,) = read_actions(f"{STORY}## Action items\n\n- {item}")

    assert action == Action(action.text, **expected)


def test_a_table_gives_each_column_its_meaning():
    table = (
        "| Action | Owner | Due date | Status | Ticket |\n|-|-|-|-|-|\n"
        "| Replace the fuse | Ops | 2031/05/03 | Done | [K-1](https://example.com/1) |\n"
        "| Label the panel | TBD | - | Not started | |\n| | | | | |"
    )

    assert read_actions(f"{STORY}## Action items\n\n{table}") == (
        Action("Replace the fuse", True, "Ops", "2031-05-03", "https://example.com/1"),
        Action("Label the panel", False),
    )


def test_without_a_section_the_closing_promises_count():
    story = "# Kiln stopped\n\nWe will explain.\n\nIt was cold.\n\nThe fuse blew.\n\n"

    actions = read_actions(story + "We are sorry. We will fit a larger fuse.\n\nThanks for reading.")

    assert actions == (Action("We will fit a larger fuse."),)


def test_a_sub_heading_gives_the_state_of_its_items():
    text = "## Remediation\n\n### Completed\n\n- New fuse\n\n### Planned\n\n- Panel labels"

    assert read_actions(STORY + text) == (Action("New fuse", True), Action("Panel labels", False))
    assert read_actions(STORY + "## Completed actions\n\n- New fuse") == (Action("New fuse", True),)


@pytest.mark.parametrize(
    ("section", "expected"),
    [
        ("## 改进措施\n\n1、更换保险丝(已完成)\n2、标注面板,负责人:运维组", [(True, ""), (None, "运维组")]),
        (
            "## 后续行动\n\n| 事项 | 负责人 | 状态 |\n|-|-|-|\n| 更换保险丝 | 运维组 | 未完成 |",
            [(False, "运维组")],
        ),
        (
            "## 再発防止策\n\n・ヒューズを交換する(対応済み)\n・盤に表示する(担当:運用班)",
            [(True, ""), (None, "運用班")],
        ),
    ],
)
def test_chinese_and_japanese(section, expected):
    assert [(action.done, action.owner) for action in read_actions(STORY + section)] == expected


@pytest.mark.parametrize(
    "text",
    [
        STORY,
        STORY + "## Action items\n\nNone.",
        STORY + "## Action items\n\nThere are no follow-ups.",
        STORY + "## Action items\n\n- {{ summary }} [link to the ticket]",
        STORY + "```\n## Action items\n- Replace the fuse\n```",
        "# Fuse improvements stopped the kiln\n\n- The fuse blew.",
        "# Kiln stopped\n\nAction: reset the breaker, and it ran again.",
    ],
)
def test_nothing_is_invented(text):
    assert read_actions(text) == ()


_PIECES = [
    "## Action items",
    "**Next steps:**",
    "- ",
    "  - ",
    "[x] ",
    "| a | b |",
    "|-|-|",
    "Fix it",
    "Owner:",
]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*_PIECES, "\n", "\n\n", "###", "~~", "`", "TODO: ", ":"]), max_size=25))
def test_any_markdown_gives_distinct_actions_of_one_line(pieces):
    texts = [action.text for action in read_actions("# T\n\n## Follow-up\n\n" + "".join(pieces))]

    assert len(set(texts)) == len(texts)
    assert all(text.strip() and "\n" not in text for text in texts)
