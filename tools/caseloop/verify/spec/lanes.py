"""How much checking a task gets: its lane, and the checkpoints on that lane."""

import re

from caseloop.text.width import narrow
from caseloop.verify.spec.model import Lane

CHECKPOINTS = {
    "CP-0": "record the lane, and a bug's root cause",
    "CP-1": "check that each criterion has an id and a verify method, and could be false",
    "CP-2": "map the tasks to the criteria",
    "CP-3": "build the deliverables",
    "CP-3v": "verify each criterion, fixing at most twice",
    "CP-4": "verify the whole, and its claims",
    "CP-5": "observe the final deliverables",
    "CP-6": "get a person's approval",
}

# In these lists a hyphen stands for a hyphen or a space, and * for letters. Chinese has no spaces, so its
# words count wherever they stand.
_RISKS = {
    "security work": """security insecure vulnerability vulnerabilities cve xss csrf auth authentication
        authorization authorisation encryption 安全 漏洞 鉴权 鑑權""",
    "work on credentials": """credential credentials password passwords secret secrets api-key api-keys
        private-key private-keys ssh-key ssh-keys access-token access-tokens
        凭证 憑證 密码 密碼 密钥 密鑰 金鑰""",
    "work on production": "production prod 生产环境 生產環境 正式环境 正式環境 线上 線上",
    "destructive work": """destructive destroy destroys destroying delete deletes deleting deletion wipe
        wipes wiping purge purges purging erase erases erasing irreversible drop-table drop-database
        force-push 删除 刪除 销毁 銷毀 清空""",
}
_BUGS = "bug bugs bugfix hotfix regression regressions regressed 缺陷 回归 回歸"
_SMALL = """typo typos misspelling misspellings misspelled misspelt one-liner one-liners oneliner one-line
    错字 錯字 错别字 錯別字"""
# These hold a word for a bug, and name none.
_LOOKALIKES = """regression-test regression-tests regression-suite linear-regression logistic-regression
    regression-model bug-tracker bug-report-template crash-course crash-reporting crash-reporter
    error-message error-messages error-page error-handling 回归测试 回歸測試 线性回归 線性回歸"""
# A task that starts with one of these repairs something, unless that is only a matter of form.
_FIXES = "fix fixes fixing mend repair unbreak troubleshoot 修复 修復 修正 修好"
_FORMS = """formatting indentation whitespace spelling grammar wording punctuation lint style comment comments
    docstring docstrings docs documentation readme changelog 格式 排版 注释 註解 文档 措辞"""
# These repair something only if the task also names a fault.
_REMEDIES = """resolve solve debug diagnose investigate patch correct address stop prevent eliminate
    work-around find-out-why 解决 解決 排查 处理 處理"""
_FAULTS = """crash hang freeze deadlock livelock segfault segmentation-fault panic leak leaks leaking race
    overflow corruption data-loss infinite-loop off-by-one traceback stack-trace exception
    exceptions *exception *error failure failures failing fail timeout timeouts outage defect defects fault
    glitch flaky oom out-of-memory 异常 異常 失败 失敗 故障 泄漏 洩漏 超时 逾時"""
_MISTAKES = "error errors wrong incorrect 错误 錯誤"
# These report a fault by themselves, unless the task asks for something new, or only supposes them.
_SYMPTOMS = """crashes crashed crashing crash-on crash-in crash-when crash-at hangs hanging freezes deadlocks
    segfaults segfault panics fails is-failing are-failing throws times-out broken broke breaks memory-leak
    leaks-memory race-condition deadlock no-longer-works stopped-working not-working doesn't-work
    does-not-work don't-work do-not-work won't-start is-wrong are-wrong the-wrong is-incorrect
    崩溃 崩潰 闪退 閃退 当机 當機 宕机 死机 卡死 死锁 死鎖 报错 報錯"""
_ADDITIONS = """add create write build implement introduce support document describe design make show log
    report detect handle retry alert test list count check verify ensure
    新增 添加 增加 实现 實作 编写 撰寫 支持 支援"""
_ADDED_FIXES = "a-fix and-fix to-fix 修复 修復"
_SUPPOSING = "if when whenever unless until that so never 如果 若"
# What may stand before a task's first verb: a ticket's label, and a polite word or two.
_OPENING = r"^\W{0,3}(?:[\w#-]+[:\]] ?)??(?:(?:please|we|need|to|must|should|can|could|you) |[请請])*"


def classify(task: str) -> tuple[Lane, str]:
    """Return the task's lane, and why."""
    text = " ".join(narrow(task).casefold().replace("’", "'").split())
    for sign, words in _RISKS.items():
        if word := _first(words, text):
            return "full", f'the task says "{word}", which marks {sign}'
    text = re.sub(_any(_LOOKALIKES), "it", text)
    small = _first(_SMALL, text)
    if said := _bug_words(text, is_small=bool(small)):
        quoted = " and ".join(f'"{word}"' for word in said)
        return "bug", f"the task says {quoted}, which marks a bug"
    if small:
        return "tiny", f'the task says "{small}", which marks a very small change'
    return "normal", "no word in the task marks it as risky, a bug or very small"


def _bug_words(text: str, *, is_small: bool) -> list[str]:
    if word := _first(_BUGS, text):
        return [word]
    is_addition = _first(_ADDITIONS, text, _OPENING)
    remedy = _first(_ADDED_FIXES if is_addition else f"{_FIXES} {_REMEDIES}", text)
    symptom = _first(_SYMPTOMS, text)
    is_form = _first(_FORMS, text)
    # "Fix the spelling errors" names no fault, but "Fix the crash in the docs' build" does.
    fault = _first(_FAULTS, text) or ("" if is_form or is_small else _first(_MISTAKES, text))
    if remedy and (fault or symptom):
        return [remedy, fault or symptom]
    if is_small:
        return []
    if symptom and not is_addition and not _first(_SUPPOSING, text.partition(symptom)[0]):
        return [symptom]
    fix = _first(_FIXES, text, _OPENING)
    return [fix] if fix and not is_form else []


def choose(task: str, stated: Lane | None) -> tuple[Lane, str]:
    lane, reason = classify(task)
    if stated is None:
        return lane, reason
    return stated, "the spec says so" + (f", though {reason}" if lane == "full" != stated else "")


def why_skipped(checkpoint: str, lane: Lane, tasks: int) -> str | None:
    """Return why the checkpoint is not on the lane, or None if it is."""
    if lane == "tiny":
        is_on = checkpoint in ("CP-3", "CP-5")
    elif checkpoint == "CP-4":
        return None if lane == "full" or tasks > 1 else f"one task, in the {lane} lane"
    else:
        is_on = {"CP-0": lane == "bug", "CP-6": lane == "full"}.get(checkpoint, True)
    return None if is_on else f"not in the {lane} lane"


def _first(words: str, text: str, after: str = "") -> str:
    found = re.search(f"{after}({_any(words)})", text)
    return found[1] if found else ""


def _any(words: str) -> str:
    spaced = (word.replace("-", "[- ]").replace("*", "[a-z]+") for word in words.split())
    return "|".join(rf"(?<![a-z0-9_]){word}(?![a-z0-9_])" if word.isascii() else word for word in spaced)
