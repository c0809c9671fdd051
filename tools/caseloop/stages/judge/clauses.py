"""A sentence as clauses. Names are found first, so that their own "not", "or" or comma does nothing."""

from typing import NamedTuple

from caseloop.stages.judge import wording
from caseloop.stages.judge.expert import Expert
from caseloop.stages.judge.naming import Mention, find_mentions
from caseloop.text.negation import Denial, denials
from caseloop.text.terms import MARK, NUMBER, WORD, Token, fold

_NAME = "x"  # stands for a name
_WEAK: tuple[wording.Link, ...] = ("", "list")


class Clause(NamedTuple):
    """`cue` is the words of the `link` before it. `masked` is the folded text without the cause's name.

    `before` and `after` are the tokens on each side of the name: without a name, all are `after`.
    `dismisses`: it says that something is not there or not to blame. `denied`: a negation covers the name.
    `leads`: a cue such as "caused" comes next.
    """

    link: wording.Link
    cue: str
    text: str
    masked: str
    mention: Mention | None
    before: list[Token]
    after: list[Token]
    dismisses: bool
    denied: bool
    leads: bool

    def has(self, kind: str) -> bool:
        return bool(wording.pattern(kind).search(f"{self.cue} {self.masked}"))

    @property
    def words(self) -> list[Token]:
        """What it says besides naming and framing a cause."""
        return [each for each in self.before + self.after if is_telling(each)]


def is_telling(token: Token) -> bool:
    return token.kind in (WORD, NUMBER) and not wording.is_framing(token)


def read_clauses(expert: Expert, sentence: str) -> list[Clause]:
    mentions, masked = find_mentions(expert, sentence), wording.without_idioms(fold(sentence))
    for each in mentions:
        masked = masked[: each.start] + _NAME.center(each.end - each.start) + masked[each.end :]
    tokens = [
        token
        for token in expert.vocabulary.tokens(sentence)
        if token.kind != MARK and masked[token.start : token.end].strip()
        if not any(token.start < each.end and each.start < token.end for each in mentions)
    ]
    found = denials(masked)
    joints = [(each, kind) for each in wording.links().finditer(masked) if (kind := wording.link_of(each[0]))]
    clauses: list[Clause] = []
    link: wording.Link = ""
    start, cue, opening = 0, "", 0
    for joint, kind in (*joints, (None, link)):
        end = joint.start() if joint else len(masked)
        own = [each for each in tokens if start <= each.start < end]
        inside = [each for each in mentions if start <= each.start < end]
        for mention in (*inside,) or (None,) * bool(own):
            edge = mention.start if mention else start
            clauses.append(
                Clause(
                    link,
                    cue,
                    sentence[start:end].strip(" .。"),
                    masked[start:end],
                    mention,
                    before=[each for each in own if each.start < edge],
                    after=[each for each in own if each.start >= edge],
                    dismisses=any(each.dismissal and opening <= each.cue_start < end for each in found),
                    denied=any(_covers(each, mention, tokens) for each in found) if mention else False,
                    leads=kind == "forward",
                )
            )
        if own or inside:
            link, cue, opening = "", "", end
        if joint:  # of ", which caused", the last says the most
            if link in _WEAK or (kind != "list" and link in ("detail", "stop")):
                link = kind
            start, cue = joint.end(), f"{cue} {joint[0]}".strip()
    return clauses


def _covers(denial: Denial, mention: Mention, tokens: list[Token]) -> bool:
    """A plain "not" denies the next word, so "not sent to X" denies nothing of X."""
    if denial.end <= mention.start or mention.end <= denial.start:
        return False
    between = (each for each in tokens if denial.cue_end <= each.start < mention.start)
    return denial.dismissal or not any(map(is_telling, between))
