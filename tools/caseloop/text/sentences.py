"""Splitting plain text into sentences."""

import re

_ITEM = re.compile(r"\s*(?:[-*+•]\s+|\d{1,3}(?:[.)]\s+|、))")
_MARK = re.compile("[.!?。！？；．]")
_END = re.compile(
    r"[。！？；．]+[”’）]*|(?<![.!?])[.!?]++[\"”)]*(?=\s+[^a-z\s]|\s*[\u3400-\u9fff]"
    r"|\s+\S{0,40}[_\d])|(?<=[\u3400-\u9fff%])\.(?!\d)"
)
_ANY_END = re.compile(rf"{_END.pattern}|(?<=\w{{3}})(?<!etc)\.(?= [a-z]+ )")
_UNCAPITALISED = re.compile(r"[\d: ]*[a-z]+ (?!.*\. [A-Z][a-z])")
_ABBREVIATION = re.compile(r"\b(?:[A-Z]\.[A-Z]|e\.g|i\.e|vs|Mr|Mrs|Ms|Dr|St|approx|incl|ca|cf|No|Fig)\.$")


def split_sentences(text: str) -> list[str]:
    """Return the text's sentences. If it opens in lower case, a sentence need not start with a capital."""
    sentences, start = [], 0
    first = mark.start() if (mark := _MARK.search(text)) else len(text)  # far quicker to find than an end
    for end in (_ANY_END if _UNCAPITALISED.match(text) else _END).finditer(text, first):
        if not _ABBREVIATION.search(text, max(start, end.end() - 8), end.end()):
            sentences.append(text[start : end.end()])
            start = end.end()
    return [sentence.strip() for sentence in (*sentences, text[start:]) if any(map(str.isalnum, sentence))]


def without_bullet(line: str) -> str:
    return line[item.end() :] if (item := _ITEM.match(line)) else line
