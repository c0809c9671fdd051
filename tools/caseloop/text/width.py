"""Full-width digits and letters, as Chinese input methods type them."""

import re

_WIDE = re.compile("[０-９Ａ-Ｚａ-ｚ％＿\u3000\u00a0]|(?<=[0-9０-９])．(?=[0-9０-９])")


def narrow(text: str) -> str:
    """Return the text with ASCII digits, letters and spaces. Chinese punctuation stays."""
    return text if text.isascii() else _WIDE.sub(_narrowed, text)


def _narrowed(match: re.Match[str]) -> str:
    return " " if match[0].isspace() else chr(ord(match[0]) - 0xFEE0)
