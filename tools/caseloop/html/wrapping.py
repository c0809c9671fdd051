"""Breaking a label into lines that fit a box, with no font at hand to measure."""

import re
from unicodedata import east_asian_width

# In ems, as in the widest of the common sans-serif faces.
_WIDTHS = (("iIjl.,:;'|! ", 0.36), ('frt()[]-/"', 0.48), ("mwMW@%", 1.0), ("<>=+~#&^", 0.84))
_NARROW = {character: width for characters, width in _WIDTHS for character in characters}
# A line may break after a space or a separator, and around a wide character.
_PIECE = re.compile(r"[^\s_/\u2e80-\uffff-]*[\s_/-]|[^\s_/\u2e80-\uffff-]+|.[，。、；：）]?")
_HUMP = re.compile("(?<=[a-z])(?=[A-Z])")


def width_of(text: str) -> float:
    return sum(map(_width, text))


def wrap(label: str, ems: float, most_lines: int) -> list[str]:
    """Return the label's lines. What does not fit in them is replaced by an ellipsis."""
    lines = [""]
    for piece in _PIECE.findall(" ".join(label.split())[: int(ems * most_lines * 3)]):
        for part in _parts(piece, ems):
            if width_of((lines[-1] + part).rstrip()) > ems:
                lines.append("")
            lines[-1] = (lines[-1] + part).lstrip()
    if len(lines) > most_lines:
        last = lines[most_lines - 1].rstrip()
        while width_of(last + "…") > ems:
            last = last[:-1]
        lines[most_lines - 1 :] = [last + "…"]
    return [line.rstrip() for line in lines]


def _parts(piece: str, ems: float) -> list[str]:
    """Return a word in parts that fit a line. It breaks before a capital, or else anywhere."""
    if width_of(piece.rstrip()) <= ems:
        return [piece]
    humps = _HUMP.split(piece)
    return [part for hump in humps for part in _parts(hump, ems)] if len(humps) > 1 else list(piece)


def _width(character: str) -> float:
    if not character.isascii():
        return 1.25 if character > "\uffff" else 1.0 if east_asian_width(character) in "WFA" else 0.8
    return _NARROW.get(character) or (0.76 if character.isupper() else 0.64)
