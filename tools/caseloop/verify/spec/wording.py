"""Finding criteria that are worded so that no observation could contradict them."""

import re

from caseloop.text.width import narrow

# A hyphen stands for a hyphen or a space. Chinese words count wherever they stand.
_LINKS = """is are be been being should shall must will would can does do has have looks look seems seem feels
    feel remains stays and or very really quite just still now all always enough more also reasonably
    是 要 应该 應該 应 應 能够 能夠 能 可以 看起来 看起來 很 都 也 更 足够 足夠 了 且"""
# A statement that says only this of its subject leaves open what would be seen.
_VERBS = "works work working worked behaves behave functions performs perform makes-sense"
_OPINIONS = f"""{_VERBS} well properly
    correctly fine ok okay good great nice better improved acceptable adequate appropriate reasonable
    satisfactory sensible robust reliable elegant intuitive user-friendly easy-to-use maintainable scalable
    efficient performant fast quick high-quality as-expected as-intended as-designed as-it-should
    perfectly smoothly
    正常工作 正常运行 正常運行 正常運作 运行正常 運行正常 運作正常 工作正常 正常 良好 好用 易用 符合预期
    符合預期 没问题 沒問題 没有问题 沒有問題 快 好"""
# A statement of nothing but these, the links and the opinions names nothing at all.
_BLANKS = """it it's its this that they everything things thing stuff something nothing the a an of to no not
    without any there code feature change changes fix task implementation solution result results output
    system program software app behaviour behavior quality correct right true yes done finished complete
    completed implemented fixed holds hold pass passes succeeds success successful successfully runs run
    clean breaks broken wrong bug bugs issue issues problem problems meets met requirements criteria
    criterion lgtm tbd tbc todo n a na none x xxx
    它 一切 所有 全部 功能 代码 程式 程序 系统 系統 结果 結果 任务 任務 正确 正確 完成 通过 通過 待定 的 用"""
# These excuse any outcome.
_HEDGES = """may-or-may-not might-or-might-not if-possible where-possible when-possible as-far-as-possible
    as-much-as-possible if-feasible ideally hopefully 尽量 儘量 盡量 尽可能 盡可能"""
_LONGEST_SUBJECT = 4  # words. A longer one usually holds the conditions, as in "export of a large file".
_LONGEST_OPINION = 200  # characters
# A number, a quotation, a name from code, or a condition gives an observer something to go by.
_PARTICULAR = re.compile(
    r"""\d|["“「`=<>/_]|\w\.\w|\b(?:when|if|with|without|after|before|on|for|in|under|not|no|never)\b|[时時后後不]"""
)
_WORD = re.compile(r"[\u3400-\u9fff]{1,2}|[^\W\u3400-\u9fff]+")


def why_vague(statement: str) -> str:
    """Return why the statement cannot be false, as the end of a sentence, or "" if it could be."""
    text = " ".join(narrow(statement).casefold().replace("’", "'").split())
    if hedge := re.search(_any(_HEDGES), re.sub(r'"[^"]*"|“[^”]*”|`[^`]*`', "", text)):
        return f'allows any outcome with "{hedge[0]}"'
    if not _WORD.search(re.sub(_any(_LINKS, _OPINIONS, _BLANKS), "", text)):
        return "names nothing that could be observed"
    if len(text) > _LONGEST_OPINION:
        return ""
    subject, opinions = text.rstrip(".!。！ "), 0
    while last := re.search(f"(?:({_any(_OPINIONS)})|{_any(_LINKS)})[ ,，]*$", subject):
        subject, opinions = subject.removesuffix(last[0]), opinions + bool(last[1])
    said = text[len(subject) :]
    # "Parses dates correctly" has a verb of its own, which a verifier can put to the test.
    is_predicate = not said.isascii() or re.search(_any(_LINKS, _VERBS), said)
    is_bare = len(_WORD.findall(subject)) <= _LONGEST_SUBJECT and not _PARTICULAR.search(subject)
    return "gives an opinion, and no observation" if opinions and is_predicate and is_bare else ""


def _any(*lists: str) -> str:
    words = sorted((word for each in lists for word in each.split()), key=len, reverse=True)
    return "|".join(
        rf"(?<![a-z]){word.replace('-', '[- ]')}(?![a-z])" if word.isascii() else word for word in words
    )
