import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from caseloop.services.llm.replies import InvalidReply, parse_reply
from caseloop.services.llm.schema import schema_of
from caseloop.stages.agent.llm import Opinion
from caseloop.stages.augment.model.facts import Facts
from caseloop.stages.judge.llm import Excerpts, Marks
from scripted_model import marks

LAYOUTS = [
    "{final}",
    "```json\n{final}\n```",
    "<think>{draft}</think>{final}",
    "{draft}\n</think>\n{final} Done.",
]


@given(st.text(st.sampled_from('{}[]"\\`<>/\n 雨') | st.characters(codec="utf-8")), st.sampled_from(LAYOUTS))
def test_any_text_in_an_answer_stays_text(text, layout):
    summary = f"<think>{text}</think>{json.dumps(marks(1))}"
    reply = layout.format(final=json.dumps(marks(8, summary=summary)), draft=json.dumps(marks(2)))
    answer = parse_reply(reply, Marks)
    assert (answer.summary, answer.actionability.score) == (summary, 8)


@given(
    st.lists(st.sampled_from(['{"summary":', "{", "}", "[", '"', "<think>", "</think>", "9", "```", "\n"]))
)
def test_a_reply_without_scores_is_never_an_answer(pieces):
    with pytest.raises(InvalidReply):
        parse_reply("".join(pieces), Marks)


@given(st.integers(20, len(json.dumps(marks(8))) - 1))
def test_a_draft_never_stands_in_for_an_answer_that_breaks_off(length):
    with pytest.raises(InvalidReply):
        parse_reply(f"Draft: {json.dumps(marks(2))} Final: {json.dumps(marks(8))[:length]}", Marks)


@pytest.mark.parametrize(
    "reply", ['{"quotes": ' + "[" * 100_000, '{"quotes": ["\\ud800"]}'], ids=["deep", "torn"]
)
def test_json_that_cannot_be_kept_is_invalid(reply):
    with pytest.raises(InvalidReply):
        parse_reply(reply, Excerpts)


def test_a_score_is_asked_for_as_a_bounded_whole_number():
    score = schema_of(Marks)["properties"]["actionability"]["properties"]["score"]
    assert score == {"type": "integer", "minimum": 0, "maximum": 10}


@pytest.mark.parametrize("kind", [Facts, Opinion, Marks, Excerpts])
def test_schemas_have_the_strict_form(kind):
    def check(node):
        assert set(node) <= {"type", "enum", "items", "properties", "required", "additionalProperties"}
        if node["type"] == "object":
            assert (node["required"], node["additionalProperties"]) == (list(node["properties"]), False)
        for child in [*node.get("properties", {}).values(), *filter(None, [node.get("items")])]:
            check(child)

    check(schema_of(kind, bounded=False))
