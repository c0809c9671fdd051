"""The labels of teams' postmortems, and what counts as a right cause or fix."""

from pathlib import Path, PurePosixPath

import msgspec

_LONGEST_LABEL = 30  # words: a paragraph would hold any key


class Label(msgspec.Struct, frozen=True):
    """A right cause holds a string from each group of `cause_keys`. The files in `also` share it."""

    collection: str
    file: str
    cause_keys: list[list[str]] | None = None
    fix_keys: list[str] | None = None
    query: str | None = None
    also: list[str] | None = None
    cause: str | None = None
    query_far: str | None = None
    query_new: str | None = None

    def is_of(self, case_id: str) -> bool:
        return f"{self.file}.".startswith(f"{PurePosixPath(case_id).name}.")

    def accepts(self, cause: str, longest: int = _LONGEST_LABEL) -> bool:
        is_named = all(any(key in cause.lower() for key in group) for group in self.cause_keys or ())
        return bool(self.cause_keys) and is_named and len(cause.split()) <= longest

    def is_fix(self, text: str) -> bool:
        return any(key in text.lower() for key in self.fix_keys or ())


def read_labels(data: Path) -> list[Label]:
    return msgspec.json.Decoder(Label).decode_lines((data / "labels.jsonl").read_bytes())
