"""AsciiDoc, by way of Pandoc, which is large and so an extra."""

import re
import subprocess
from importlib.util import find_spec

from msgspec.structs import replace

from caseloop.documents.document import Document
from caseloop.documents.html import read_html
from caseloop.errors import InputError

_SECONDS, _MEGABYTES = 60, 1024
_ATTRIBUTE = re.compile(r"^:([\w-]+):[ \t]*(.*)", re.MULTILINE)
# Pandoc fails on a file to include, which it may not open, and prints what a comment or a condition hides.
_PREPROCESSED = re.compile(
    r"^(?P<code>(?P<fence>-{4,}|\.{4,})\n.*?(?:^(?P=fence)$|\Z))"
    r"|^(?P<slashes>/{4,})\n.*?(?:^(?P=slashes)$\n?|\Z)|^include::[^\n]*\n?"
    r"|^if(?P<negated>n?)def::(?P<name>[\w,+-]+)\["
    r"(?:\]\n(?P<body>.*?)(?:^endif::[^\n]*\n?|\Z)|(?P<line>[^\n]+)\]$)",
    re.MULTILINE | re.DOTALL,
)


def read_asciidoc(text: str, source: str) -> Document:
    """Return an AsciiDoc document. Pandoc runs in its sandbox, where it can open no file and no address."""
    if not find_spec("pypandoc"):
        raise InputError(f'{source}: AsciiDoc needs the "asciidoc" extra. Run: pip install pypandoc-binary')
    import pypandoc

    attributes = dict(_ATTRIBUTE.findall(text))

    def shown(found: re.Match[str]) -> str:
        is_met = found["name"] and (found["name"] in attributes) != bool(found["negated"])
        return found["code"] or (found["body"] or found["line"] or "" if is_met else "")

    command = [pypandoc.get_pandoc_path(), "+RTS", f"-M{_MEGABYTES}m", "-RTS", "--sandbox", "--standalone"]
    command += ["--from=asciidoc", "--to=html", "--wrap=none", "--shift-heading-level-by=1", "--quiet"]
    try:
        written = _PREPROCESSED.sub(shown, text + "\n")
        run = subprocess.run(command, input=written, capture_output=True, encoding="utf-8", timeout=_SECONDS)
    except subprocess.TimeoutExpired:
        raise InputError(f"{source}: not read within the limit of {_SECONDS} seconds. Split it.") from None
    if run.returncode:
        raise InputError(f"{source}: Pandoc cannot read it: {' '.join(run.stderr.split())[:200]}")
    page = re.sub(r'<title>.*?</title>|<p class="(?:author|date)">.*?</p>', "", run.stdout)
    revised = re.findall(r'<p class="date">(.*?)</p>', run.stdout)
    fields = (*attributes.items(), *(("revised", day) for day in revised))
    return replace(read_html(page, source), fields=fields)
