"""Whether a shell script can end with a status other than 0.

It follows lists, pipes, groups and `if`. A script with anything else, such as a loop, is taken to be able to.
"""

import re
import shlex
from collections.abc import Callable, Sequence

# Whether a simple command can fail, given its words and whether it reads from a pipe.
CanFail = Callable[[Sequence[str], bool], bool]

_TOKEN = re.compile(
    r"""[ \t]+|\\\n|\#.*
    |(?P<redirect>(?:\d?>>?|&>>?|\d?<)&?)
    |(?P<operator>&&|\|\||[;&|()\n])
    |(?P<word>(?:\\.|'[^']*'|"(?:\\.|[^"\\])*"|`[^`]*`|\$\([^()]*\)|[^\s;&|()<>'"`\\])+)
    |(?P<other>[\s\S])""",
    re.VERBOSE,
)
# With these, the last command's status need not be the script's.
_NOT_FOLLOWED = re.compile(r"<<|\$\{\w+:?\?|\$\(\(|\bnounset\b|\berrexit\b")
_OPAQUE = frozenset(
    [
        "for",
        "while",
        "until",
        "case",
        "select",
        "function",
        "[[",
        ".",
        "source",
        "eval",
        "exec",
        "trap",
        "kill",
        "alias",
        "return",
    ]
)
_ENDS = frozenset(("", ")", "}", "then", "elif", "else", "fi"))
_ASSIGNMENT = re.compile(r"\w+=")
_HARMLESS_TARGETS = ("/dev/null", "/dev/stdout", "/dev/stderr", "1", "2")


class _Unsure(Exception):
    """The script may end early with a failure, or is beyond this reader."""


def script_can_fail(script: str, options: str, can_fail: CanFail) -> bool:
    """`options` are those that the shell was started with."""
    if _NOT_FOLLOWED.search(script) or ("$" in script and _is_set("u", script, options)):
        return True
    try:
        return _Reader(script, options, can_fail).read()
    except (_Unsure, ValueError, RecursionError):
        return True


def _is_set(letter: str, script: str, options: str) -> bool:
    return bool(re.search(rf"\bset(?: +[-\w]+)*? +-[a-z]*{letter}", f"set {options}\n{script}"))


class _Reader:
    """Each method reads one construct, and says whether its status can be a failure."""

    def __init__(self, script: str, options: str, can_fail: CanFail) -> None:
        found = [each for each in _TOKEN.finditer(script) if each.lastgroup]
        self._tokens = [(each.lastgroup, each[0]) for each in reversed(found)]
        self._can_fail = can_fail
        self._stops = _is_set("e", script, options)
        self._has_pipefail = "pipefail" in options + script

    def read(self) -> bool:
        fails = self._list(is_whole=True)
        return fails or bool(self._tokens)

    def _list(self, *, is_whole: bool = False, is_condition: bool = False) -> bool:
        fails = False
        while True:
            while self._take(";", "\n"):
                pass
            if self._next() in _ENDS:
                return fails
            if is_whole and [text for _, text in self._tokens[-3:]] == ["\n", "0", "exit"]:
                self._tokens.clear()
                return False
            fails = self._chain()
            fails = not self._take("&") and fails
            if fails and self._stops and not is_condition:
                raise _Unsure

    def _chain(self) -> bool:
        fails = self._pipeline()
        while operator := self._take("&&", "||"):
            while self._take("\n"):
                pass
            then = self._pipeline()
            fails = fails or then if operator == "&&" else fails and then
        return fails

    def _pipeline(self) -> bool:
        if self._take("!"):
            is_false = self._next() == "false"
            self._pipeline()
            return not is_false
        fails = self._command(is_piped=False)
        while self._take("|"):
            fails = self._command(is_piped=True) or (fails and self._has_pipefail)
        return fails

    def _command(self, *, is_piped: bool) -> bool:
        if opening := self._take("(", "{"):
            fails = self._list()
            self._expect(")" if opening == "(" else "}")
        elif self._take("if"):
            fails = self._branches()
        else:
            return self._simple(is_piped=is_piped)
        return self._redirects() or fails

    def _branches(self) -> bool:
        self._list(is_condition=True)
        self._expect("then")
        fails = self._list()
        if self._take("elif"):
            return self._branches() or fails
        fails = (bool(self._take("else")) and self._list()) or fails
        self._expect("fi")
        return fails

    def _simple(self, *, is_piped: bool) -> bool:
        words, opens_file = [], self._redirects()
        while self._tokens and self._tokens[-1][0] == "word":
            words.append(self._tokens.pop()[1])
            opens_file = self._redirects() or opens_file
        if not words or self._next() == "(":
            raise _Unsure
        if all(map(_ASSIGNMENT.match, words)):
            return any("$(" in word or "`" in word for word in words)
        while _ASSIGNMENT.match(words[0]):
            del words[0]
        if words[0] in _OPAQUE or (words[0] == "exit" and words[1:] != ["0"]):
            raise _Unsure
        unquoted = [" ".join(shlex.split(word)) for word in words]
        return (opens_file and not is_piped) or self._can_fail(unquoted, is_piped)

    def _redirects(self) -> bool:
        """Whether one of them opens a file, which may be the very thing that is tested."""
        opens_file = False
        while len(self._tokens) > 1 and self._tokens[-1][0] == "redirect":
            self._tokens.pop()
            opens_file = self._tokens.pop()[1] not in _HARMLESS_TARGETS or opens_file
        return opens_file

    def _next(self) -> str:
        return self._tokens[-1][1] if self._tokens else ""

    def _take(self, *wanted: str) -> str:
        return self._tokens.pop()[1] if self._next() in wanted else ""

    def _expect(self, wanted: str) -> None:
        if not self._take(wanted):
            raise _Unsure
