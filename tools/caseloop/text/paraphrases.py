"""Everyday ways to say the same of a cause, in English and Simplified Chinese."""

from caseloop.text.lexicon import words

# What is wrong with a thing. Each row folds to its first word.
STATES = (
    "fail | faulty | defective | defect | malfunction | broken | dead | died | breakdown"
    " | broke down | gave out"
    " | stopped working | damaged | 损坏 | 坏了 | 坏掉 | 失效 | 失灵 | 故障 | 失败",
    "wrong | invalid | improper | erroneously | mistaken | 错误 | 不正确 | 有误 | 不当 | 不对 | 无效 | 错",
    "missing | absent | absence | omitted | omission | nonexistent | not present | not found | does not exist"
    " | did not exist | 缺失 | 缺少 | 不存在",
    "exhausted | insufficient | too few | too little | starved | starvation | 耗尽 | 用尽 | 用完"
    " | 用光 | 不足 | 不够"
    " | 枯竭",
    "full | at capacity | 写满 | 占满 | 打满 | 已满 | 满",
    "high | too many | too much | 过高 | 太高 | 偏高 | 过大 | 太大 | 过多 | 太多 | 升高",
    "low | 过低 | 太低 | 偏低 | 过小 | 太小 | 过少 | 太少 | 降低",
    "stuck | stick | jammed | seized | seizure | 卡住 | 卡死 | 卡滞 | 卡涩",
    "blocked | plugged | choked | 堵塞 | 阻塞 | 堵住 | 堵死 | 堵",
    "loose | loosened | came loose | worked loose | 松动 | 松脱 | 松了",
    "leak | 泄漏 | 泄露 | 渗漏 | 漏",
    "expired | past its expiry date | 过期 | 到期",
    "stale | outdated | out of date | out-of-date | obsolete | 过时 | 陈旧 | 过旧",
    "corrupt | garbled",
    "corroded | corrosion | rust | rusty | 腐蚀 | 锈蚀 | 生锈",
    "cracked | fracture | 开裂 | 裂纹 | 破裂 | 裂缝",
    "wear | 磨损",
    "contaminated | dirty | fouled | polluted | 污染 | 脏污",
    "overheated | too hot | ran hot | 过热",
    "slow | sluggish | 缓慢 | 过慢 | 太慢 | 慢",
    "unavailable | outage | offline | went down | was down | is down | not available | 不可用 | 宕机 | 离线",
    "unreachable | not reachable | could not be reached | 不可达",
    "disabled | deactivated | turned off | switched off | not enabled | 禁用 | 停用 | 未启用 | 未开启",
    "enabled | activated | turned on | switched on | 启用 | 开启",
    "disconnected | unplugged | not connected | 断开 | 中断",
    "denied | denial | refused | rejected | 拒绝",
    "deleted | removed | erased | 删除 | 删掉 | 删",
    "mismatch | do not match | does not match | did not match | inconsistent | 不匹配 | 不一致",
    "conflict | collision | clash | 冲突",
    "misaligned | out of alignment | not aligned | 不对中",
    "overload | 过载 | 超载 | 过负荷",
    "timeout | 超时",
    "crash | 崩溃",
    "frozen | froze | freeze | 冻结",
    "hung | hang",
    "open | 打开",
    "closed | shut | 关闭",
    "off",
    "overly",
    "underly",
    "standby | 备用 | 备份",
    "not | 没有 | 未能 | 无法 | 不能",
)
THINGS = (
    "database | db",
    "certificate | cert | 证书",
    "configuration | setting | set | conf | 配置 | 设置 | 设定",
    "disk | hard drive | 磁盘 | 硬盘",
    "memory | ram | 内存 | 记忆体",
    "temperature | temp",
    "permission | privilege",
    "deploy | rollout",
    "update | upgrade",
    "delay | latency | lag | 延迟 | 时延 | 延时",
    "network | 网络 | 网路",
    "connection | 连接 | 连线",
    "lubricate | lubricant",
    "maintain | maintenance",
    "resolve | resolution",
    "analyse | analyze | analysis",
    "write | wrote | written",
    "send | sent",
    "bend | bent",
    "tear | torn",
    "burn | burnt",
    "index | indices",
)
# Applied in order, before the tables.
REWRITES = (
    (r"\b(?:failed|failure|failing|fails|unable|inability) to\b", "not"),
    (r"\bmisconfigur\w+", "wrong configuration"),
    (r"\bmis-?(?=calibrat|label|rout|wir|typ|set|spel|calculat|read)", "wrong "),
    (r"(?<=configuration )(?:error|mistake)s?\b", "wrong"),
    (
        r"\b(?:ran |runs? |running |was |is )?out[ -]of[ -](?!date|align|order|sync|range|band|spec|balance)",
        "exhausted ",
    ),
    (r"\bover-?(?=tight|siz|volt|fill|charg|inflat|pressur|dos|cur|expos|provision)", "overly "),
    (r"\bunder-?(?=tight|siz|volt|fill|charg|inflat|pressur|dos|cur|expos|provision)", "underly "),
    (r"\bun-?(?=patch|calibrat|lubricat|index|seal|ground|secur|test|bound|handl|sign|encrypt)", "not "),
    (r"(?<=\w) down$", " unavailable"),
    (r"配错", "配置错误"),
)
# These tell one occasion from another, and not one cause from another.
OCCASIONS = (
    r"\b(?:on|at|since) (?:\d{4}-\d\d-\d\d|\d\d?:\d\d(?: ?(?:utc|[ap]m))?|(?:mon|tues|wednes|thurs"
    r"|fri|satur|sun)day)\b",
    r"\b(?:yesterday|overnight|today|last (?:night|week|month)|this morning|at midnight)\b",
    r"\b(?:on|in|at) (?:the )?(?:host|node|server|machine|site|line|rack|room|building|region"
    r"|unit) [\w.-]*\d[\w.-]*",
    r"昨[天晚日夜]|今[天日早]|凌晨|\d+月\d+日",
)
# To say that one of these had the fault does not change which fault it was.
MACHINES = words("host server machine system")
FILLERS = words("""
    number amount completely totally fully badly severely severe heavily partially partly suddenly
    sudden unexpectedly accidentally accidental inadvertently slightly went go gone came come
    严重 完全 突然 意外 彻底 存在
""")
