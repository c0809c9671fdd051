"""Words of English and Chinese, by the part that they play. Chinese is written Simplified here."""

import tomllib
from pathlib import Path


def table(name: str) -> dict[str, dict[str, str]]:
    """The sections of a file in tables/."""
    return tomllib.loads((Path(__file__).parent / "tables" / f"{name}.toml").read_text(encoding="utf-8"))


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def phrases(text: str) -> tuple[str, ...]:
    return tuple(filter(None, (" ".join(part.split()) for part in text.split("|"))))


STOP_WORDS = words("""
    a an the this that these those it its it's they them their there here we our us i my you your he she his
    her him who whom whose which what when where why how while is are was were be been being am has have had
    having do does did done will would shall should can could may might must of in on at to for from by with
    as into onto about around over under between through during within per via than then so and or but if
    also too very just only still even both each every any some such other another all more most much many
    however therefore thus hence instead rather quite well again already now once actually really mainly
    mostly likely probably possibly usually often sometimes eventually finally ultimately directly simply
    approximately roughly nearly almost because since although though whether either itself themselves get
    gets got getting become becomes became becoming seem seems seemed appear appears appeared show shows
    showed shown showing see saw seen stay stays stayed remain remains remained
    可以 可能 所以 因此 因为 由于 但是 然后 接着 同样 同时 其中 这个 那个 这次 本次 这些 那些 这段 这部分
    部分 部份 一个 一些 我们 他们 以及 或者 并且 而且 如果 已经 正在 主要 在于 属于 对于 关于 通过 进行 出现
    发生 发现 看起来 看到 来看 查看 确认 确定 判断 原因 相关 有关 机会 左右 大约 目前 当时 此时 之后 之前
    随后 最终 最后 进而 从而 于是 应该 需要 一直 维持 保持 显示 该类 此类 这种 情况 基本 一般 通常 其实 就是
    还是 只是 区间 两个 可见 能 来到 达到
""")
# A Chinese word made of these characters alone is a stop word too.
STOP_CHARACTERS = frozenset(
    "的了是在有和与跟及或也都就还又而但被把将从对于为以之其这那该此个些段份会要去来看到着过得地所很先再已则即并且由因"
)

NEGATORS = words("""
    no not never neither nor without cannot can't couldn't didn't doesn't don't isn't wasn't weren't aren't
    hasn't haven't hadn't won't wouldn't
    不 没 没有 未 无 非 并非 不是 并不 并未 并无 不会 未见 从未 不再 毫无 并没有 未能 无法 不能
""")
# After a negator, these deny the whole clause: "timeouts were not observed".
SIGHTINGS = words("seen observed detected present reported logged noticed occur occurred happen 出现 发生")
# In a clause that is not negated, these say that its subject is not at fault.
ALL_CLEAR = words("normal healthy fine nominal ok okay unchanged absent 正常 健康 良好 无异常")
# These close a clause that says so too, but may as well be part of a name.
GOING_WELL = words("""
    normally correctly properly successfully smoothly stable steady good work works worked working succeed
    succeeds succeeded complete completes completed pass passes passed respond responds responding
    平稳 稳定 顺畅 成功 合格 通畅
""")
# Denied, these say that all is well.
TROUBLES = words("""
    problem problems issue issues error errors alarm alarms alert alerts 异常 问题 报错 告警 警报
""")
NOT_EXTREME = words("不高 不低 不大 不慢")
INABILITIES = words("cannot can't couldn't could can won't wouldn't 无法 不能 未能 不了")
SCOPE_ENDS = words("""
    but however although though yet while whereas because so and
    但 但是 而 而是 不过 所以 因此
""")

# Each row folds to its first word.
SYNONYMS = (
    "high | higher | elevated | excessive | excess | increase | rise | rose | risen | spike | surge | climb"
    " | grow | grew | soar | jump | raise | large | 高 | 过高 | 偏高 | 很高 | 较高 | 太高 | 升高 | 上升"
    " | 增加 | 飙升 | 过大 | 过多 | 升至 | 提高",
    "low | lower | decrease | fall | fell | decline | reduce | small | 低 | 过低 | 偏低 | 很低 | 较低 | 太低"
    " | 降低 | 下降 | 减少 | 过小 | 过少 | 降至",
    "exhausted | deplete | ran out of | run out of | runs out of | running out of | ran out | runs out"
    " | used up | 耗尽 | 用尽 | 用完 | 用光",
    "full | filled up | fills up | filling up | filled | 满 | 写满 | 占满 | 已满",
    "insufficient | inadequate | not enough | shortage | lack | 不足 | 不够",
    "wrong | incorrect | erroneous | bad | 有误 | 不正确",
    "fail | failure | 失败",
    "expired | expiry | expiration | lapsed | 过期 | 到期",
    "blocked | clog | obstruct | blockage | obstruction | 堵塞 | 阻塞",
    "leak | leakage | leaky | 泄漏 | 泄露",
    "timeout | timed out | times out | time out | timing out | 超时",
    "usage | utilization | utilisation | 使用率 | 利用率 | 占用率",
    "configuration | config | 配置",
    "lost | loss | lose | 丢失",
    "wear | worn out | worn | wore out | wore | 磨损",
    "broken | break | broke | breakage",
    "error | 错误 | 报错",
)
OPPOSITES = (
    "high low", "fast slow", "hot cold", "open closed", "enabled disabled", "full empty", "early late",
    "long short", "up down", "online offline", "inbound outbound", "read write", "input output",
    "minimum maximum", "min max", "upstream downstream", "true false", "active inactive", "valid invalid",
    "available unavailable", "reachable unreachable", "fail succeed", "present missing",
    "connected disconnected",
)  # fmt: skip
# A name that gains one of these names something else.
REVERSERS = words("anti non un pre post counter reverse secondary backup standby 反 备用")
# These add nothing to the name of a cause.
VAGUE = words("issue problem fault condition situation event state activity caused 问题 故障 现象 状况")

# What stands between a measure's name and its value: "latency rose to 4 s".
VALUE_LINKS = words("""
    is are was were at to of = : @ ~ reached reaches reaching hit hits read reads shows showed measured
    averaged sits sat stands stood peaked peaks averages around about approximately roughly nearly only just
    with
    在 为 是 到 达 占 至 有 约 达到 来到 高达 升至 降至 只有 仅 约为 升到 降到
""")
ABOVE = words("above over exceed exceeds exceeded exceeding beyond past > ≥ 超过 高于 大于 超出 超")
BELOW = words("below under within < ≤ 低于 小于 少于 不到 不足")
TRAILING_COMPARATORS = {"以下": "<", "以内": "within", "以上": ">"}
COMPARATIVES = {
    "more": ">",
    "greater": ">",
    "higher": ">",
    "longer": ">",
    "less": "<",
    "lower": "<",
    "fewer": "<",
}
CEILINGS = words("""
    limit threshold cap ceiling budget allowed permitted rated tolerance most
    上限 阈值 门槛 限制 限值
""")
FLOORS = words("least required 下限 至少")
EXPECTATIONS = words("""
    expected expect should must supposed target spec specified slo sla
    预期 应 应为 应该 应当 要求 目标 规格 标准
""")
HABITS = words("normal normally usual usually typical typically baseline 正常 平时 平常 通常 基线 正常值")
