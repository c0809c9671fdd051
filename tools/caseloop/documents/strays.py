"""Files that never hold a case, wherever they are: stores of credentials, and caseloop's own output."""

import re
from pathlib import Path

from caseloop.documents.document import NotCases
from caseloop.documents.housekeeping import has_sections
from caseloop.documents.secrets import masked
from caseloop.formats.agent_report import UNKNOWN
from caseloop.formats.case import tidy

_OPENING = 4000  # characters; each kind of output shows what it is well within them
_ANSWER = rf"(?:\(confidence [01]\.\d\d\b|{re.escape(UNKNOWN)})"
_COLUMNS = r"(?>\S.*?  +\S).*"
_OWN_OUTPUT = {
    "a diagnosis": rf"(?:[#$] .*\n+)?## (?:Mode\n+ABSTAIN$|.*\n+(?:1\.|-) .*{_ANSWER})",
    "a list of cases": rf'(?:{_COLUMNS}\n)*?{_COLUMNS}(?:  from "| \(doubtful\)$)',
    "a verdict": r"# Judge's comments\b.*\n+Composite \d",
    "an escalation": r"ESCALATED — .*\nLane: ",
    "a page": r"<!doctype html>\n(?:<.*\n){1,9}<title>.* · caseloop</title>",
    "an export": r"flowchart LR\n +n1\W|<\?xml.*\s*<graphml\b",
    "a case's reading": r'(?:.*\n){1,6}Causes?\n  \S.*(?:\n    from "| \(corrected\)$)',
    "a runbook's reading": r"(?:.*\n){1,3}This is a runbook, so it has steps and no cause\.$",
    "a list of recurring problems": r"[\d,]+ times\b[^:\n]*: .*(?:\n  (?:\d{4}|no date|…).*){2}",
    "a list of actions": r"(?:\S+\n(?:  \[[ x?]\] .*\n?)++\n?)++.{0,300}\Z",
    "a file of practice questions": r'(?!.*"report":)\{"case":.*"query":',
}
# The keys that tell a graph, a diagnosis, a verdict, feedback and so on, in JSON or in JSON Lines.
_OWN_JSON = (
    r'\{\s*"(?:format_version|entities|case_name|composite_score)":'
    r'|\{\s*"id":[^,\n]{1,300},\s*(?:"abstained":|"report": ?"## (?:Mode\\nABSTAIN'
    rf"|[\w ]+\\n1\. .{{0,999}}?{_ANSWER}))"
    r'|\{"(?:id|case|label)":.*(?:"doubtful":\w+,"corrected":|"done":\w+,"owner":|"suggested":\w+,"dates":)'
)
_CREDENTIALS_NAME = re.compile(
    r"(?:[a-z]+[_. -])?(?:credentials?|creds|secrets?|passw(?:or)?ds?|tokens?|(?:api)?keys?|known_hosts"
    r"|kubeconfig|netrc|pgpass|htpasswd|shadow|env|id_(?:rsa|dsa|ecdsa|ed25519)\w*)(?:\.txt)?"
)
_KEY_FILE = r"-----BEGIN [A-Z0-9 ]{1,40}-----|PuTTY-User-Key-File|(?:ssh|ecdsa)-[\w-]{1,20} AAAA"
_SETTING = r"[ \t]*(?:(?:export )?[\w.-]+ ?=.*|\[.*\]|[#;].*|)"
_DOCUMENT = r"(?im)\b(?:root[ _-]?cause|runbooks?|playbooks?)\b|^\W{0,9}steps\W{0,9}$"
_SENTENCE = r"(?m)^(?![ \t]*[#;]|-----).*?(?:(?:\b[^\W\d_]{1,30},? ){4}[^\W\d_]|[\u3040-\u9fff]{6})"


def refuse_own_output(path: Path, text: str) -> None:
    """Refuse a file that opens as caseloop's output does. A write-up may quote some further down."""
    opening = tidy(text[:_OPENING])
    found = (what for what, pattern in _OWN_OUTPUT.items() if re.match(pattern, opening, re.MULTILINE))
    is_records = '"report":' in opening and not opening.startswith('{"id"')  # cases with keys of their own
    if what := next(found, "JSON" if re.match(_OWN_JSON, opening) and not is_records else ""):
        raise NotCases(f"{path}: {what} that caseloop wrote, not an incident.")


def refuse_credentials(path: Path, text: str) -> None:
    """Refuse a file of keys or settings. An incident may be about credentials, so a name is not enough."""
    if re.search(_SENTENCE, text):
        is_store = not path.suffix and _is_named_so(path) and masked(text) != text
    else:
        is_settings = "=" in text and all(re.fullmatch(_SETTING, line) for line in text.split("\n"))
        is_terse = re.search(_DOCUMENT, f"{path.parent.name} {path.stem}\n{text}")
        is_key = bool(re.search(_KEY_FILE, text)) or (not is_terse and masked(text) != text)
        is_store = is_settings or is_key or (bool(text.strip()) and _is_named_so(path))
    if is_store and not has_sections(text):
        raise NotCases(f"{path}: credentials or settings, not an incident.")


def _is_named_so(path: Path) -> bool:
    return bool(_CREDENTIALS_NAME.fullmatch(path.name.lower()))
