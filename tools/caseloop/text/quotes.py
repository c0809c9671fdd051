"""Finding a quotation in its source, and dividing a source that is too long to read at once."""

import re

from caseloop.text.terms import fold

# What a faithful quotation keeps. Case, spacing, line breaks, markup and most punctuation may differ.
_KEPT = re.compile(r"[^\W_]|%|(?<=\d)\.(?=\d)|-(?=\d)|[<>](?==? ?\d)")
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_ARTICLE = re.compile(r"^(?:the|an?) ", re.IGNORECASE)
_SHORTEST = 4  # characters; less would be found in any text
_BREAKS = ("\n#", "\n\n", "。", ". ", "\n", " ")


def gist(text: str) -> str:
    """Return a text's letters, digits and signs of value, so that two copies of it compare equal."""
    return "".join(_KEPT.findall(fold(text)))


def adds_to(quote: str, label: str) -> bool:
    """Return whether a quotation has words that its label lacks, besides an opening article."""
    return gist(_ARTICLE.sub("", quote)) not in gist(label)


def numbers_in(text: str) -> set[float]:
    """Return the numbers in a text, with those inside identifiers."""
    return set(map(float, _NUMBER.findall(_THOUSANDS.sub("", fold(text)))))


class Source:
    """A text in which quotations are looked up, whatever their case, spacing and markup."""

    def __init__(self, text: str) -> None:
        self.text = text
        kept = list(_KEPT.finditer(fold(text)))
        self._gist = "".join(match[0] for match in kept)
        self._places = [match.start() for match in kept]

    def find(self, quote: str) -> str | None:
        """Return the source's own words for the quotation."""
        span = self.span(quote)
        return " ".join(self.text[span[0] : span[1]].split()) if span else None

    def lines(self, quote: str) -> list[str]:
        """Return the whole lines that the quotation is from."""
        if not (span := self.span(quote)):
            return []
        start, end = self.text.rfind("\n", 0, span[0]) + 1, self.text.find("\n", span[1])
        return [
            line.strip() for line in self.text[start : None if end < 0 else end].split("\n") if line.strip()
        ]

    def span(self, quote: str) -> tuple[int, int] | None:
        """Return where the quotation first starts and ends in the text."""
        wanted = gist(quote)
        start = self._gist.find(wanted) if wanted else -1
        if start < 0 or (len(wanted) < _SHORTEST and wanted not in map(gist, self.text.split("\n"))):
            return None
        return self._places[start], self._places[start + len(wanted) - 1] + 1


def passages(text: str, longest: int) -> list[str]:
    """Return parts that add up to the text. Each ends at the strongest break in its second half."""
    parts, start = [], 0
    while len(text) - start > longest:
        found = (text.rfind(mark, start + longest // 2, start + longest) + 1 for mark in _BREAKS)
        end = next(filter(None, found), start + longest)
        parts.append(text[start:end])
        start = end
    return [*parts, text[start:]]
