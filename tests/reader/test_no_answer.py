"""Words that stand where a cause or a fix should and give none, in each language."""

import pytest

from caseloop.reader.labels import is_amiss
from caseloop.reader.report import read_report

FORMS = {
    "en": "# Kiln stop\n\n## Summary\n\nThe kiln stopped twice.\n\n## Root cause\n\n{}\n\n## Fix\n\n{}\n",
    "zh": "# 窑炉停机\n\n## 现象\n\n周一窑炉停机两次。\n\n## 原因\n\n{}\n\n## 解决\n\n{}\n",
    "ja": "# 窯の停止\n\n## 事象\n\n月曜に窯が二度停止した。\n\n## 原因\n\n{}\n\n## 対応\n\n{}\n",
}
CAUSES = {"en": "cracked thermocouple sheath", "zh": "热电偶套管开裂", "ja": "熱電対の保護管が破損していた"}
FIXES = {"en": "We fitted a new sheath.", "zh": "换上了新的套管。", "ja": "保護管を交換した。"}


def each(**texts):
    return [(language, text) for language, row in texts.items() for text in row.split(" | ")]


def read(language, cause, fix=""):
    return read_report(FORMS[language].format(cause, fix or FIXES[language]))


@pytest.mark.parametrize(
    ("language", "text"),
    each(
        en="Inconclusive. | We don't know yet. | Still looking into it. | Could not be determined. | WIP"
        " | Awaiting the vendor's report. | No root cause identified. | Nobody knows. | N/A | See above."
        " | To be filled in after the review meeting. | We never got to the bottom of it."
        " | Open | Unresolved. | Not reproducible, will keep an eye on it.",
        zh="暂未定位，持续观察。 | 仍在排查中。 | 无法复现，继续观察。 | 暂时没有结论。 | 同上",
        ja="特定には至っていません。 | ベンダーの回答待ち。 | 再現せず、経過観察とする。 | 上記の通り",
    ),
)
def test_a_search_that_has_not_ended_gives_no_sure_cause(language, text):
    assert [cause.label for cause in read(language, text).causes if not cause.doubtful] == []


@pytest.mark.parametrize(
    "cause", ["no review", "404 not found", "unknown host key", "waiting for parts", "open valve"]
)
def test_a_cause_may_be_worded_like_an_open_search(cause):
    assert [(each.label, each.doubtful) for each in read("en", cause).causes] == [(cause, False)]


@pytest.mark.parametrize(
    ("language", "text"),
    each(
        en="The firmware update turned out to be a coincidence. | The firmware update played no part."
        " | Our first theory, a firmware bug, was wrong. | It is unlikely that a firmware bug caused it."
        " | Firmware bug – disproven. | The vendor blamed a firmware bug, which was a red herring."
        " | We excluded a firmware bug. | We eliminated a firmware bug as the cause."
        " | We ruled out a recent firmware bug as the root cause.",
        zh="没有证据表明是固件升级导致的。 | 不太可能是固件缺陷造成的。 | 最初认为是固件缺陷，后来被推翻。",
        ja="当初はファームウェアの不具合を疑ったが、否定された。 | ファームウェアの不具合の可能性は低い。",
    ),
)
def test_an_explanation_that_was_given_up_is_neither_cause_nor_step(language, text):
    reading = read(language, f"{text}\n\n{CAUSES[language]}")
    assert ([cause.label for cause in reading.causes], reading.links) == ([CAUSES[language]], ())


@pytest.mark.parametrize(
    ("language", "text"),
    each(
        en="We updated the status page. | Customers were notified by email. | Escalated to second line."
        " | Thanks to everyone who helped. | We considered replacing the burner but decided against it."
        " | Restarting the kiln helped for five minutes only. | We accidentally deleted the recipe.",
        zh="通知了客户。 | 关闭了工单。 | 考虑过更换燃烧器，最终没有执行。",
        ja="ステータスページを更新した。 | お客様に連絡した。 | バーナーの交換を検討したが見送った。",
    ),
)
def test_what_mended_nothing_is_no_fix(language, text):
    reading = read(language, CAUSES[language], f"{text}\n\n{FIXES[language]}")
    assert [fix.label for fix in reading.fixes] == [FIXES[language]]


def test_a_repair_is_kept_beside_who_was_told_of_it():
    fix = "We notified the shift and patched the controller."
    assert [each.label for each in read("en", CAUSES["en"], fix).fixes] == [fix]


@pytest.mark.parametrize(
    "comment", ["It was not.", "Nobody checked.", "We forgot about this.", "That was wrong."]
)
def test_a_comment_is_kept_with_the_statement_that_it_is_about(comment):
    (cause,) = read("en", f"The sheath must be kept dry. {comment}").causes
    assert cause.label == f"sheath must be kept dry; {comment.lower().rstrip('.')}"


def test_a_chinese_clause_keeps_its_subject():
    (cause,) = read("zh", "加热器的功率仍是出厂的设定，已经不够用了。").causes
    assert cause.label.startswith("加热器")


def test_a_japanese_aim_is_no_cause():
    reading = read("ja", "燃費の改善のため設定を変更したところ、ダンパーの開度を誤っていた。")
    assert "誤っていた" in reading.causes[0].label
    assert reading.links == ()


@pytest.mark.parametrize("between", ["\n", "\n\n"])
def test_chinese_lines_without_full_stops_stay_apart_under_a_heading(between):
    lines = ["10:02 窑温开始下降", "10:20 更换了套管", "窑温恢复正常"]
    reading = read_report("# 窑炉停机\n\n## 时间线\n\n" + between.join(lines))
    assert [sentence.text for sentence in reading.sentences[1:]] == lines


def test_what_follows_an_admission_is_doubtful():
    (cause,) = read("en", "Unknown, but we saw soot on the thermocouple.").causes
    assert cause.doubtful


def test_an_event_that_explains_nothing_is_no_sure_cause():
    text = (
        "# Kiln stop\n\n## Summary\n\nThe kiln stopped twice.\n\n## Timeline\n\n"
        "10:02 We move the trolleys out of the second hall.\n\n## Action items\n\n- Write a checklist.\n"
    )
    assert [cause.label for cause in read_report(text).causes if not cause.doubtful] == []


@pytest.mark.parametrize(
    ("text", "is_fault"),
    [
        ("We took the kiln out of the rota.", False),
        ("The kiln ran out of gas.", True),
        ("It was out of true.", True),
    ],
)
def test_out_of_tells_of_a_fault_only_where_something_is_lacking(text, is_fault):
    assert is_amiss(text) is is_fault
