"""A cause in its writer's own words."""

from collections.abc import Sequence

from caseloop.formats.reading import Sentence, Statement
from caseloop.reader.dates import without_stamp
from caseloop.reader.labels import shortened, size

LONGEST_QUOTE = 70  # words


def quotable(sentence: str) -> str:
    """Return the sentence without a timeline's stamp, and only its best clauses if it is too long."""
    return shortened(without_stamp(sentence) or sentence, LONGEST_QUOTE)


def quote_of(cause: Statement, sentences: Sequence[Sentence]) -> str:
    """Return the cause's one or two sentences, in the write-up's order. An ellipsis marks a gap."""
    indexes = [i for i in cause.quote if i == cause.sentence or sentences[i].role != "aside"]
    if len(indexes) == 2:
        first, second = (sentences[index] for index in sorted(indexes))
        texts = quotable(first.text), quotable(second.text)
        is_run = abs(indexes[0] - indexes[1]) == 1 and first.heading == second.heading
        is_run = is_run and texts[1] == second.text and texts[0].endswith((*".!?:。！？；",))
        quote = ("" if texts[0][-1] in "。！？；" else " ").join(texts) if is_run else " … ".join(texts)
        if size(quote) <= LONGEST_QUOTE:
            return quote
    return quotable(sentences[cause.sentence].text)
