"""GitHub's issues, as `gh` prints them in JSON."""

import re

import msgspec

from caseloop.documents.document import Document, NotCases
from caseloop.documents.housekeeping import has_sections
from caseloop.documents.tickets import NOT_AN_EXPORT, distinct, ticket_text
from caseloop.documents.vocabulary import lists
from caseloop.formats.document import parse_json

_TEAM = ("OWNER", "MEMBER", "COLLABORATOR")
_BOT = re.compile(
    r"^app/|\[bot\]$|(?:^|[-_])(?:ro)?bot(?:$|[-_\d])|[-_](?:app|ci|actions|automation|integration)$"
)
_LIKE_A_BOT = re.compile(r"bot$|[-_]ai(?:$|[-_])")  # as are some people's names


class _Author(msgspec.Struct):
    login: str = ""
    is_bot: bool = False


class _Comment(msgspec.Struct, rename="camel"):
    body: str | None = None
    author: _Author | None = None
    author_association: str = ""
    is_minimized: bool = False


class _Issue(msgspec.Struct, rename="camel"):
    title: str
    body: str | None
    number: int | None = None
    author: _Author | None = None
    comments: list[_Comment] | int | None = None
    created_at: str | None = None
    url: str | None = None


def read_issues(text: str, source: str) -> list[Document]:
    """Return a document for each issue that `gh issue list --json` or `gh issue view --json` printed."""
    value = parse_json(text, source)
    try:
        issues = msgspec.convert(value if isinstance(value, list) else [value], list[_Issue], strict=False)
    except msgspec.ValidationError as error:
        command = "gh issue list --limit 10000 --json number,title,body,comments"
        raise NotCases(f"{source}: not the output of `{command}` ({error}). {NOT_AN_EXPORT}") from None
    documents = []
    for place, issue in enumerate(issues, 1):
        text = ticket_text(issue.title, [issue.body or ""], _said_by_people(issue))
        number = issue.number or place
        reference = issue.url or (f"#{number}" if issue.number else f"item-{number}")
        fields = (("date", issue.created_at or ""),)
        documents.append(Document(text, issue.title, fields, f"issue-{number}", reference))
    return distinct(documents, source)


def _said_by_people(issue: _Issue) -> list[str]:
    """Return the comments that are neither hidden nor a bot's.

    `gh` does not mark a bot, and no list of them is complete. But a bot is a stranger to the repository, so a
    stranger's statement of the cause is dropped too, where the team has given an account of its own.
    """
    comments = issue.comments if isinstance(issue.comments, list) else []
    comments = [each for each in comments if each.body and not each.is_minimized and not _is_bot(each)]
    accounts = [issue.body, *(each.body for each in comments if each.author_association in _TEAM)]
    has_account = any(has_sections(text or "") or "caused by" in (text or "") for text in accounts)
    return [
        each.body or ""
        for each in comments
        if not (has_account and each.author_association == "NONE" and has_sections(each.body or ""))
        or (issue.author and each.author == issue.author)
    ]


def _is_bot(comment: _Comment) -> bool:
    author = comment.author or _Author()
    login = author.login.lower()
    if author.is_bot or _BOT.search(login) or login in lists("trackers")["bots"]:
        return True
    # A bot signs its comment with a hidden one, by which it finds it again.
    is_signed = re.search(r"\A\s*<!--|-->\s*\Z", comment.body or "")
    return comment.author_association == "NONE" and bool(is_signed or _LIKE_A_BOT.search(login))
