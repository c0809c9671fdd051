"""Servers that read only a part of a prompt, and do not say so."""

import json

import pytest

from caseloop.errors import StageError
from caseloop.formats.case import Case
from scripted_model import Says, marks

ENGLISH = "The pump stopped because its inlet filter was blocked. "
CHINESE = "風扇卡住，導致機櫃過熱。"


def judge(engines, model, text, count):
    """The server reports `count(n)` for a prompt of n tokens. The judge cannot shorten an agent's report."""

    def answer(request):
        tokens = sum(len(each["content"].encode()) for each in request.body["messages"]) // 4
        return Says(json.dumps(marks(9)), usage={"prompt_tokens": count(tokens), "completion_tokens": 5})

    model.rule = answer
    return engines().judge(Case("pump", "The filter was blocked.", "No flow."), text)


@pytest.mark.parametrize("text", [ENGLISH * 270, CHINESE * 410], ids=["English", "Chinese"])
@pytest.mark.parametrize("kept", [1027, 2051, 3000, 4096])
def test_a_cut_is_noticed_whatever_is_kept(engines, model, text, kept):
    with pytest.raises(StageError, match=f"read only {kept:,} tokens"):
        judge(engines, model, text, lambda tokens: min(tokens, kept))


def test_a_thrifty_tokenizer_is_tested_once_and_not_taken_for_a_cut(engines, model):
    for times in (400, 390):
        assert judge(engines, model, ENGLISH * times, lambda tokens: tokens * 2 // 3)
    assert len(model.requests) == 3


def test_an_ordinary_count_costs_no_further_request(engines, model):
    judge(engines, model, ENGLISH * 300, lambda tokens: tokens)
    assert len(model.requests) == 1
