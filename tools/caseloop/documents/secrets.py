"""Masking of credentials and e-mail addresses.

Call `masked` once where text comes in, before it is cut, stored or sent on. Call `without_addresses` as well
on a query that is stored or sent on. Both leave masked text as it is, and take time in step with its length.

A credential is known by its issuer's prefix, or by what stands before it. A value that only looks random is
never masked, because commit hashes and ids look the same.
"""

import re
import string
from collections.abc import Callable, Iterator
from typing import NamedTuple

MASK = "REDACTED"  # a bare word, so that the URL, YAML or Markdown around it keeps its meaning

# The patterns are compiled on first use, which most queries never reach. Markdown that was made from another
# format may have a backslash before an underscore, so the classes allow one.
_ISSUED = r"""(?ax) (?: (?<![A-Za-z0-9]) | (?<=%[0-9A-F]{2}) | (?<=\\[nt]) ) (?:
      (?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16,}  # AWS
    | LTAI[A-Za-z0-9]{16,} | AKID[A-Za-z0-9]{32,}  # Alibaba, Tencent
    | (?:AIza|ya29\.|GOCSPX-)[\w\\-]{24,}  # Google
    | (?:gh[pousr]|hf|npm|gsk|r8|whsec|shp(?:at|ca|pa|ss)|do[opr]\\?_v1|lin\\?_api|ntn|sbp
        |pscale\\?_(?:pw|tkn)|[sr]k\\?_(?:live|test))\\?_[A-Za-z0-9]{16,}
    | (?:github\\?_pat|dckr\\?_pat|glsa|glc|sntry[su])\\?_[\w\\=-]{24,}
    | (?:gl(?:pat|dt|ft|rt|cbt|ptt|oas|soat|imt|agent)|sq0(?:csp|atp)|NRAK|PMAK|xkeysib)-[\w\\-]{16,}
    | (?:xox[a-z]|xapp)-\d[\w-]{10,}  # Slack
    | sk-(?:(?:proj|ant|svcacct|admin|or)-[\w\\-]{16,}|[A-Za-z0-9]{20,})  # model providers
    | (?:pypi-AgE|hv[sbr]\.|ATATT3|AKCp|AGE-SECRET-KEY-|tskey-|dp\.(?:pt|st)\.)[\w\\=-]{20,}
    | (?:dapi|SK|key-)[0-9a-f]{32}\b | [0-9a-f]{32}-us\d\d?\b  # Databricks, Twilio, Mailgun, Mailchimp
    | (?<![\w-]) (?:
          eyJ[\w\\-]{8,}+(?:\.[\w\\-]*+){1,3}\.[\w\\-]++ | eyJ[\w\\-]{8,}+\.eyJ[\w\\-]++  # JSON Web Tokens
        | SG\.[\w\\-]{16,40}\.[\w\\-]{16,}  # SendGrid
        | [MNO][\w-]{23,25}\.[\w-]{6}\.[\w-]{27,}  # Discord
        | (?:bot)?\d{8,10}:AA[\w\\-]{30,} ) )  # Telegram
"""
_ISSUED_CHARACTERS = (string.ascii_letters + string.digits + "_-.:=\\").encode()
_LONG_WORD = b"x" * 20  # no issuer's token is shorter
_SHAPES = bytes(ord("x" if byte in _ISSUED_CHARACTERS else " ") for byte in range(256))

_NAMES = ("pass", "pwd", "secret", "token", "key", "credential", "auth", "sig", "sess", "code=")
_PASSWORD = r"pass(?:w(?:or)?d|phrase|code)|pwd|(?<=[_.-])pass"
_KEY_KINDS = (
    "api app application access account secret private client license licence master encryption signing auth"
    " routing integration service subscription shared storage admin write functions"
)
_AFTER_KIND = "|".join(rf"(?<={kind}{gap})" for kind in _KEY_KINDS.split() for gap in ("", "[ _.-]", r"\\_"))
_NAME = rf"""(?: (?P<password>{_PASSWORD}) | secrets? | token | (?<=amz-|oog-)signature | sess(?:ion)?id(?==)
    | (?=key)(?:{_AFTER_KIND})key(?:\\?[_-](?:base|data|id))? | (?<=[?&;])sig(?:nature)?(?==)
    | (?P<vague> credentials? | (?<![a-z])(?:auth|pass) | (?<=[?&;])(?:key|code)(?==) | (?-i:(?<=_)KEY)) )"""
_VALUE = r"""(?: (?P<quote>\\?["'`]) (?P<quoted>(?:(?!(?P=quote))(?:\\.|[^\n])){1,4096}+) (?P=quote)
    | \\?["'`]? (?P<value>(?:[^\s"'`&;,<|]|[&;,<|](?![\w .-]{1,40}=|/|[\s"]|$))++) )"""
_ASSIGNMENT = rf"""(?ix) {_NAME} (?:\\?["'`]|\*\*)?\]?
    (?P<sign> [ \t]{{0,40}} (?:=>|:=|=(?!=)|:(?!:)|：) (?:\*\*(?=[ ]))? [ \t]{{0,40}}
        (?:[|>]-?\n[ \t]{{1,40}})?  # a YAML block
      | ["']?,?\s{{1,40}}"?value"?:[ ]  # a name and a value, as in Kubernetes
      | >(?=[^<\n]{{1,200}}</)  # XML
      | [ \t]{{1,40}}(?:(?:is|was|to|\|)[ \t]{{1,40}})? )  # an option, a sentence or a table
    {_VALUE}"""
_REFERENCE = (
    r"(?s)\$(?:[{(].*|[A-Z_]+|[a-z_]+)|\{\{.*|<.*>|[<{\[(%]\D*|[*xX•.…\\#_-]+"
    r"|(?:~|\.{0,2})(?:/[a-z_.-][a-z0-9_.-]*)+/?"
    r"|(?:https?://|arn:|os\.|process\.|vault:).*|[\w.]+\(.*"
)
_END_OF_VALUE = r"[ \t]{0,40}(?:[\r\n#}]|,[ ]\w{1,40}:|\Z)|(?<=\})"
_CODE = r"[A-Z]{1,9}[_-]?\d{1,9}[A-Z]?|0x[0-9A-Fa-f]{1,8}|\d{4}-\d\d-\d\d\S*"  # an error's code, or a time
# What a log says about a credential, in the place where the credential could stand.
_STATES = (
    "absent bad blank changed correct default denied disabled empty enabled error expired failed false hidden"
    " incorrect invalid masked mismatch missing nil no none not null ok optional password redacted rejected"
    " removed required reset revoked rotated secret set string token true unchanged undefined unknown unset"
    " updated valid wrong yes"
)


def _is_random(value: str) -> bool:
    """Tell whether a value is unlike a word, a name made of words, a number, a date and a version."""
    changes = re.findall(r"[A-Za-z]\d|\d[A-Za-z]|[a-z][A-Z](?![a-z]{2})", value[:200])
    return len(value) >= 8 and len(changes) >= 3


def _is_assigned(found: re.Match[str], value: str) -> bool:
    """Return whether the value is a credential. Outside a plain setting, it must also look like one."""
    text, sign, is_quoted = found.string, found["sign"].strip(" \t*"), bool(found["quoted"])
    lead = re.split(r"[^\w.$\\-]", text[max(0, found.start() - 60) : found.start()])[-1]  # "DB_", "--"
    is_expression = not is_quoted and ("$" in lead or (value.startswith("-") and sign != "="))
    if is_expression or _is_state(value) or not _is_literal(found, value) or not re.search("[!-~]", value):
        return False
    ends_line = is_quoted or bool(re.compile(_END_OF_VALUE).match(text, found.end()))
    is_mixed = bool(re.search(r"[A-Za-z][\d!@#$%^*+]|\d[A-Za-z]", value)) and len(value) >= 6
    is_code = bool(re.fullmatch(_CODE, value))
    is_mixed, is_random = is_mixed and not is_code, _is_random(value) and not is_code
    if sign in ("", "is", "was", "to", "|") and not (lead.startswith("--") and not sign):  # a sentence
        if not found["password"]:
            return found[0].lower().startswith(("token", "key")) and len(value) >= 20 and is_random
        is_plain = bool(sign) or ends_line or is_random
        return (is_mixed and is_plain) or (is_quoted and not sign and " " not in value)
    is_setting = sign not in (":", "：") or (
        ends_line and not is_code and bool(lead or found["password"] or is_quoted)
    )
    if found["password"]:
        return is_setting or is_mixed
    if " " in value or not value.isascii() or re.fullmatch(r"[\d.:-]{1,11}[a-z]{0,2}", value):
        return False
    if found["vague"]:
        return is_random or (is_mixed and is_setting and found["vague"].lower() == "pass")
    return is_random or is_setting or (is_mixed and ends_line)


def _is_state(value: str) -> bool:
    words = re.split(r"[ _-]", value.lower().strip(".!"))
    return set(words) <= set(_STATES.split()) and words not in (["password"], ["secret"])


def _is_literal(_: re.Match[str], value: str) -> bool:
    return not re.fullmatch(_REFERENCE, value)


def _is_no_word(found: re.Match[str], value: str) -> bool:
    return _is_literal(found, value) and not re.fullmatch(
        r"[A-Za-z][a-z]{0,15}(?:-[a-z]{1,15})?|[\d.]{1,9}", value
    )


class _Rule(NamedTuple):
    """A `pattern` that is tried wherever one of the `cues` starts. Its last group is what may be masked."""

    cues: tuple[str, ...]
    pattern: str
    is_secret: Callable[[re.Match[str], str], bool] = _is_literal


_RULES = (
    _Rule(_NAMES, _ASSIGNMENT, _is_assigned),
    _Rule(
        ("authorization",),
        r"""(?i)authorization\\?["']?\]?[ \t]{0,9}[:=][ \t]{0,9}\[?\\?["']?"""
        r"(?:(?:basic|bearer|token|negotiate|ntlm|apikey|bot|splunk|ssws|geniekey) +|(?=[\w.+/=-]{20}))"
        r"((?:[\w.~+/=:-]|\\_)++)",
        _is_no_word,
    ),
    _Rule(
        ("bearer", "basic "),
        r"(?i)(?:bearer(?: +|%20)|basic (?=[a-z0-9+/]{8,400}=|[a-z0-9]{16}))"
        r"((?:[\w.~+/=-]|\\_){8,}+)",
        lambda found, value: _is_random(value) or (len(value) >= 16 and found[0].startswith("Bearer")),
    ),
    _Rule(
        ("cookie",),
        r"""(?i)cookie\\?["']?[: ] ?\[?\\?["']?"""
        r"""([\w.\\-]{1,80}=[^\s;"'`]++(?:; ?[\w.\\-]{1,80}=[^\s;"'`]*+)*+)""",
    ),
    _Rule(("://",), r"://[^\s:/]{0,200}:(?!\d{1,5}[/?,])([^\s/\"]{1,400}|[^\s@\"]{1,100})@(?=[\w\[/$-])"),
    _Rule(("://",), r"://([\w-]{20,200})@", lambda _, value: _is_random(value)),
    _Rule(("%3a%2f%2f",), r"(?i)%3a%2f%2f[\w.-]{0,99}%3a(?!\d{1,5}%2f)([^\s&]{1,200}?)%40"),
    _Rule(("jdbc:oracle",), r"jdbc:oracle:\w{1,9}:\w{1,99}/([^\s@]{1,200})@"),
    _Rule(
        ("hooks", "webhook"),
        r"(?:hooks\.slack\.com/(?:services|workflows|triggers)|hooks\.zapier\.com/hooks|webhookb2"
        r"|(?<=/api/)webhooks(?=/\d{15})|(?<=office\.com/)webhook|(?<=/)hooks(?=/[a-z0-9]{26}\b))"
        r"/([\w@/\\-]{16,}+)",
    ),
    _Rule(("/v2/hook/",), r"/v2/hook/([\w-]{16,}+)"),
    _Rule(
        ("private key",),  # a block that was cut short ends with its last line of Base64
        r"PRIVATE KEY(?: BLOCK)?-{4,5}(?:\s|\\[rn]){0,99}+"
        r"((?:(?!-{4})[^\0]){1,16000}?(?=(?:\s|\\[rn]){0,9}-{4,5}END)"
        r"|(?:(?:[\s>]|\\[rn]){0,99}+[A-Za-z0-9+/=]{16,}+)++)",
        lambda found, _: "BEGIN" in found.string[max(0, found.start() - 30) : found.start()],
    ),
    _Rule(
        ("curl ",),
        r"""curl (?:[^\n]|(?<=\\)\n){0,400}?(?<= )(?:-u ?|--user[ =])["']?[^\s:]{0,99}:([^\s"'`]++)""",
    ),
    _Rule(("mysql", "mariadb"), r"""(?:mysql|mariadb)\w{0,9} [^\n|;]{0,200}?(?<= )-p["']?([^\s"'`]++)"""),
    _Rule(
        ("sshpass", "docker login", "redis-cli"),
        r"""(?:(?:sshpass|docker login)[^\n|;]{0,200}? -p ?|redis-cli[^\n|;]{0,200}? -a )["']?([^\s"'`]++)""",
    ),
    _Rule(("identified by",), r"(?i)identified by '([^'\n]{1,200})'"),
)
# These are searched for in a text that holds one of their cues, which the rules above could not start from.
_SEARCHED = {
    ("密", "令"): r"(?:密[码碼钥鑰]|口令|令牌) ?[:：=是为為] ?([!-~]{6,}+)",
    ("@tcp(",): r"(?<=\w):([^\s:]{1,200})@tcp\(",  # Go's form of a connection string
}
_TABLE = r"(?m)(?:^[ \t]*+\|.*\n?)++"
_CELL = r"(?=.*[\d!@#%^+])(?![0-9a-f]{7,12}$)[!-~]{6,200}"  # neither a word nor a short commit hash
_CELL_NAME = rf"(?i)(?=.*(?:{'|'.join(_NAMES)}))[\w.\\-]{{1,40}}(?: [\w-]{{1,20}}){{0,2}}"
_ADDRESS = (
    r"(?a)(?<![\w.%+\\-])(?<!://)(?!git@|REDACTED@)[\w.%+\\-]{1,64}(?:@|%40)(?:[A-Za-z0-9-]{1,63}\.){1,8}"
    r"(?!(?:service|socket|timer|target|mount|slice|png|jpe?g|svg)\b)[A-Za-z]{2,24}(?![\w-]|\.\w)"
)
_REREAD = 200  # how much of a value that is no secret is searched again, which keeps the search linear


def masked(text: str) -> str:
    """Return the text with each credential replaced by `MASK`. It held one if the result differs."""
    kept, done = [], 0
    for start, end in sorted(_credentials(text)):
        if start >= done:
            kept += [text[done:start], MASK]
        done = max(done, end)
    result = "".join([*kept, text[done:]])
    # A mask can complete another pattern, so the result is searched too.
    return text if result == text else masked(result)


def without_addresses(text: str) -> str:
    """Return the text with each e-mail address replaced by `MASK`."""
    return re.sub(_ADDRESS, MASK, text) if "@" in text or "%40" in text else text


def _credentials(text: str) -> Iterator[tuple[int, int]]:
    plain = text.encode("ascii", "replace")  # one byte for each character, so that the offsets agree
    yield from _issued(text, plain.translate(_SHAPES) + b" ")
    lower = plain.lower().decode()
    for rule in _RULES:
        for cue in rule.cues:
            if cue in lower:
                yield from _following(text, lower, cue, rule)
    for cues, pattern in _SEARCHED.items():
        if any(cue in text for cue in cues):
            yield from (found.span(1) for found in re.finditer(pattern, text))
    if "|" in text:
        yield from _in_tables(text)


def _in_tables(text: str) -> Iterator[tuple[int, int]]:
    """Yield the spans of the cells that their column's heading, or the cell before, names as a credential."""
    for table in re.finditer(_TABLE, text):
        if not any(map(table[0].lower().__contains__, _NAMES)):
            continue
        headings, start = dict[int, str](), table.start()
        for row in table[0].split("\n"):
            before = ""
            for column, cell in enumerate(row.split("|")):
                value = cell.strip(" \t*`:")
                names = (headings.get(column, ""), before) if re.fullmatch(_CELL, value) else ()
                if any(any(_credentials(f"{x}: {value}")) for x in names if re.fullmatch(_CELL_NAME, x)):
                    yield (first := start + cell.index(value)), first + len(value)
                headings.setdefault(column, value)
                before, start = value, start + len(cell) + 1


def _issued(text: str, shapes: bytes) -> Iterator[tuple[int, int]]:
    """Yield the spans of the tokens that their issuer's prefix gives away."""
    end = 0
    while (start := shapes.find(_LONG_WORD, end)) >= 0:
        end = shapes.index(b" ", start)
        yield from (found.span() for found in re.compile(_ISSUED).finditer(text, start, end))


def _following(text: str, lower: str, cue: str, rule: _Rule) -> Iterator[tuple[int, int]]:
    """Yield the spans of the credentials that follow a cue."""
    pattern, position = re.compile(rule.pattern), 0
    while (position := lower.find(cue, position)) >= 0:
        found, position = pattern.match(text, position), position + 1
        if found and found.lastindex:
            start, value = found.start(found.lastindex), found[found.lastindex]
            if found.lastgroup != "quoted":
                value = value.rstrip(".:)]}\\") or value  # the sentence's own punctuation
            if value != MASK and rule.is_secret(found, value):
                yield start, start + len(value)
            position = max(position, found.end() - _REREAD)
