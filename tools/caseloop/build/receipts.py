"""A receipt records what one step read and wrote. The step is current for as long as that holds."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from hashlib import file_digest, sha256
from pathlib import Path

import msgspec

from caseloop.build.files import read_if_present

FORMAT_VERSION = 1
NEVER_RAN = "it has not run yet"

# A digest by the name that a person would give the input, as in "the graph changed". None if it is missing.
Fingerprint = Mapping[str, str | None]


class Spend(msgspec.Struct, frozen=True, omit_defaults=True):
    seconds: float = 0
    tokens: int = 0
    cost: float = 0

    def __add__(self, other: "Spend") -> "Spend":
        # Rounded, or ten calls at 0.1 would stay under a budget of 1.
        return Spend(
            round(self.seconds + other.seconds, 6),
            self.tokens + other.tokens,
            round(self.cost + other.cost, 9),
        )

    def bill(self) -> str:
        """Return the tokens and the cost in words. The cost is in the currency of the user's prices."""
        cost = f"{self.cost:,.{2 if self.cost >= 1 else 4 if self.cost >= 0.001 else 6}f}"
        return f"{self.tokens:,} tokens" + (f", cost {cost}" if self.cost else "")


class Receipt(msgspec.Struct, frozen=True):
    """What one step read and wrote. `outputs` are keyed by file name alone, so that a folder can move."""

    inputs: dict[str, str | None]
    outputs: dict[str, str]
    spend: Spend = Spend()
    format_version: int = FORMAT_VERSION


def digest(data: bytes) -> str:
    return sha256(data).hexdigest()


def digest_value(value: object) -> str:
    return digest(msgspec.json.encode(value, order="deterministic"))


def digest_path(path: Path) -> str | None:
    """Return the digest of a file, or of the files in a folder."""
    if not path.is_dir():
        try:
            with path.open("rb") as file:  # in pieces, as it may be a model's weights
                return file_digest(file, sha256).hexdigest()
        except (FileNotFoundError, NotADirectoryError):
            return None
    return digest_value({name.as_posix(): digest_path(path / name) for name in counted_files(path)})


def counted_files(folder: Path) -> list[Path]:
    """Return the files below a folder, relative to it, without hidden files and Python's caches."""
    names = (file.relative_to(folder) for file in folder.rglob("*") if file.is_file())
    return [
        name
        for name in names
        if not any(part.startswith(".") or part == "__pycache__" for part in name.parts)
    ]


def read_receipt(path: Path) -> Receipt | None:
    """Return the receipt, or None if it is missing, damaged or of another version."""
    try:
        receipt = msgspec.json.decode(read_if_present(path) or b"", type=Receipt)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None
    return receipt if receipt.format_version == FORMAT_VERSION else None


def failure_mark(receipt: Path) -> Path:
    """Return an empty file beside the folder of receipts, from a step's failure until it next succeeds."""
    return receipt.parent.with_name(f".{receipt.stem}.failed")


def mark_failed(receipt: Path) -> None:
    with suppress(OSError):  # the failure may be a full disk
        failure_mark(receipt).parent.mkdir(parents=True, exist_ok=True)
        failure_mark(receipt).touch()


def why_stale(receipt: Receipt | None, inputs: Fingerprint, outputs: Iterable[Path]) -> list[str]:
    """Return every reason to run the step. There is none if it is current."""
    if receipt is None:
        return [NEVER_RAN]
    reasons = []
    for name, now in inputs.items():
        if now is None:
            reasons.append(f"{name} is missing")
        elif name not in receipt.inputs:
            reasons.append(f"{name} is a new input")
        elif receipt.inputs[name] != now:
            reasons.append(f"{name} changed")
    reasons += [f"{name} is no longer an input" for name in receipt.inputs if name not in inputs]
    for path in outputs:
        data = read_if_present(path)
        if data is None:
            reasons.append(f"its output {path.name} is missing")
        elif receipt.outputs.get(path.name) != digest(data):
            reasons.append(f"its output {path.name} was edited")
    return reasons
