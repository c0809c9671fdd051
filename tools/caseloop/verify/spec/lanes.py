"""How much checking a task gets: its lane, and the checkpoints on that lane."""

import re

from caseloop.text.width import narrow
from caseloop.verify.spec.model import Lane

CHECKPOINTS = {
    "CP-0": "record the lane, and a bug's root cause",
    "CP-1": "check that each criterion has an id and a verify method",
    "CP-2": "map the tasks to the criteria",
    "CP-3": "build the deliverables",
    "CP-3v": "verify each criterion, fixing at most twice",
    "CP-4": "verify the whole, and its claims",
    "CP-5": "observe the final deliverables",
    "CP-6": "get a person's approval",
}

# By lane, then by what the words are a sign of. The first lane that applies wins. A hyphen stands for a
# hyphen or a space. Chinese has no spaces, so its words count wherever they stand.
_SIGNS: dict[Lane, dict[str, str]] = {
    "full": {
        "security work": """security insecure vulnerability vulnerabilities cve xss csrf auth authentication
            authorization authorisation encryption 安全 漏洞 鉴权 鑑權""",
        "work on credentials": """credential credentials password passwords secret secrets api-key api-keys
            private-key private-keys ssh-key ssh-keys access-token access-tokens
            凭证 憑證 密码 密碼 密钥 密鑰 金鑰""",
        "work on production": "production prod 生产环境 生產環境 正式环境 正式環境 线上 線上",
        "destructive work": """destructive destroy destroys destroying delete deletes deleting deletion wipe
            wipes wiping purge purges purging erase erases erasing irreversible drop-table drop-database
            force-push 删除 刪除 销毁 銷毀 清空""",
    },
    "bug": {"a bug": "bug bugs bugfix hotfix regression regressions regressed 缺陷 回归 回歸"},
    "tiny": {
        "a very small change": """typo typos misspelling misspellings one-liner one-liners oneliner one-line
            错字 錯字 错别字 錯別字"""
    },
}


def classify(task: str) -> tuple[Lane, str]:
    """The task's lane, and why."""
    text = narrow(task).casefold()
    for lane, signs in _SIGNS.items():
        for sign, words in signs.items():
            if found := re.search("|".join(map(_whole, words.split())), text):
                return lane, f'the task says "{found[0]}", which marks {sign}'
    return "normal", "no word in the task marks it as risky, a bug or very small"


def choose(task: str, stated: Lane | None) -> tuple[Lane, str]:
    lane, reason = classify(task)
    if stated is None:
        return lane, reason
    return stated, "the spec says so" + (f", though {reason}" if lane == "full" != stated else "")


def why_skipped(checkpoint: str, lane: Lane, tasks: int) -> str | None:
    """None if the checkpoint is on the lane."""
    if lane == "tiny":
        is_on = checkpoint in ("CP-3", "CP-5")
    elif checkpoint == "CP-4":
        return None if lane == "full" or tasks > 1 else f"one task, in the {lane} lane"
    else:
        is_on = {"CP-0": lane == "bug", "CP-6": lane == "full"}.get(checkpoint, True)
    return None if is_on else f"not in the {lane} lane"


def _whole(word: str) -> str:
    return rf"(?<![a-z0-9_]){word.replace('-', '[- ]')}(?![a-z0-9_])" if word.isascii() else word
