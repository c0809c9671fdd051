"""Model-written write-ups in other languages and styles. None of them is among those that were fitted on."""

import pytest

from caseloop.reader.labels import size
from caseloop.reader.quotes import quote_of
from caseloop.reader.report import read_report

# Each has the write-up, words of its cause's label, words of its first fix, and words of a symptom.
SOLVED = {
    "Japanese, with headings": (
        "# 予約サイト接続障害の報告\n\n## 障害概要\n\n"
        "9月2日の午前中、予約サイトに接続できない障害が発生しました。\n\n"
        "## 経緯\n\n- 09:12 監視アラートを受信\n- 09:30 ネットワークの調査を開始\n- 10:05 証明書を更新\n"
        "- 10:10 復旧を確認\n\n## 発生原因\n\n証明書は毎月自動で更新されます。"
        "移行時に更新ジョブの登録が漏れていたため、証明書が失効しました。\n\n"
        "## 再発防止策\n\n- 有効期限の監視を追加します。\n",
        "登録が漏れ", "証明書を更新", "接続できない",
    ),
    "Japanese, as a notice": (
        "# 検索機能の不具合について\n\nいつもご利用いただきありがとうございます。"
        "3月5日、検索結果が表示されない不具合が発生しました。検索は専用のサーバーで処理しています。"
        "今回の障害は、索引の再作成処理がメモリを使い切ったことが原因でした。"
        "メモリを増強し、17時に復旧しました。今後は処理を分割する予定です。\n",
        "メモリを使い切った", "メモリを増強", "表示されない",
    ),
    "Japanese, with the cause before its connective": (
        "## 事象\n\n冷凍庫の温度が上昇し、警報が鳴りました。\n\n## 原因\n\n"
        "扉のパッキンの劣化により、外気が入り込んでいました。\n\n## 対応内容\n\nパッキンを交換しました。\n",
        "パッキンの劣化", "パッキンを交換", "温度が上昇",
    ),
    "Chinese, with headings": (
        "# 消息推送延迟事故复盘\n\n## 一、事故影响\n\n大量用户的推送延迟超过一小时。\n\n## 二、处理过程\n\n"
        "- 10:02 收到队列积压告警\n- 10:15 尝试重启消费者，没有效果\n- 10:40 将消费者扩容到二十个\n"
        "- 11:05 积压消失，推送恢复\n\n## 三、根因分析\n\n推送服务从队列中读取消息。"
        "运营活动误将测试消息发给了全部用户，导致队列积压。\n\n## 四、后续改进\n\n- 群发需要二次确认。\n",
        "误将测试消息", "扩容", "延迟超过",
    ),
    "Chinese, as a story": (
        "# 一次登录故障的记录\n\n周一早上，不少同事反馈无法登录内部系统。我们先检查了网络，一切正常。"
        "登录服务依赖一台时间服务器。后来发现时间服务器的时钟慢了七分钟，导致令牌被判定为过期。"
        "校准时钟后恢复。今后会增加时钟偏差的监控。\n",
        "时钟慢了", "校准时钟", "无法登录",
    ),
    "a blog with no cause heading": (
        "# About Thursday's outage\n\nOn Thursday, nobody could save a drawing for hours. Sorry.\n\n"
        "Drawings are stored in a database, which we back up each night. "
        "Each save takes the next free number. "
        "We were paged at 08:10 and began to look at the servers, which were healthy. "
        "We then discovered that "
        "the counter had reached its largest possible value, so every new save was rejected. "
        "We migrated the "
        "counter to a wider type, and saves succeeded from 10:15. We will audit our other counters.\n",
        "largest possible value", "wider type", "could save",
    ),
    "a status page": (
        "# Exports failing\n\n**Resolved** - We rolled back the release, and exports are working again.\n\n"
        "**Identified** - The failures are caused by a library upgrade that rejects empty cells.\n\n"
        "**Investigating** - Some customers cannot export reports.\n",
        "library upgrade", "rolled back", "cannot export",
    ),
    "a template half filled": (
        "# Badges refused\n\n## Summary\n\nBadges were refused at all doors. "
        "The controller's clock had been reset to 1970 by a flat battery, "
        "so every badge looked expired.\n\n"
        "## Root cause\n\n<describe the cause>\n\n## Resolution\n\nReplaced the battery.\n\n"
        "## Lessons learned\n\nTODO\n",
        "clock had been reset", "Replaced the battery", "refused",
    ),
}  # fmt: skip
UNSOLVED = {
    "Japanese": "# 通信障害\n\n## 概要\n\n一部の店舗で通信が切断されました。\n\n"
    "## 原因\n\n現在調査中です。\n",
    "Chinese": "# 支付失败\n\n## 故障现象\n\n部分支付请求失败。\n\n## 故障原因\n\n待确认\n",
    "a status page": "# Slow pages\n\n**Resolved** - Pages load normally again.\n\n"
    "**Investigating** - We are looking into reports of slow pages and timeouts.\n",
    "a story": "# Pump stop\n\nThe pump stopped twice on Friday. The motor and the fuses were fine. "
    "We reset it, "
    "and it has run since. We never found out why it stopped.\n",
}


@pytest.mark.parametrize(("report", "cause", "fix", "symptom"), SOLVED.values(), ids=SOLVED)
def test_the_cause_the_fix_and_a_symptom_are_read(report, cause, fix, symptom):
    reading = read_report(report)
    assert reading.names_cause
    assert cause in reading.causes[0].label
    assert fix in reading.fixes[0].label
    assert any(symptom in each.text for each in reading.sentences if each.role == "symptom")


@pytest.mark.parametrize("report", [each[0] for each in SOLVED.values()], ids=SOLVED)
def test_a_quote_is_short_and_as_written(report):
    reading = read_report(report)
    quote = quote_of(reading.causes[0], reading.sentences)
    assert size(quote) <= 70
    assert all(part in report.replace("**", "") for part in quote.split(" … "))


@pytest.mark.parametrize("report", UNSOLVED.values(), ids=UNSOLVED)
def test_no_cause_is_invented(report):
    assert not read_report(report).names_cause
