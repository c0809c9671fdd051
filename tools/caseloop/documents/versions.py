"""Whether two write-ups are versions of one incident. In doubt they are not.

Only a case's text, title, date and source count, so a change in how causes are read changes nothing here.
"""

import base64
import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from heapq import nsmallest
from itertools import islice, pairwise
from pathlib import PurePosixPath
from typing import TypeVar
from zlib import crc32

from msgspec.structs import replace

from caseloop.formats.case import Case
from caseloop.formats.record import Record
from caseloop.formats.roster import Identity

_Key = TypeVar("_Key")

_SAMPLE_SIZE = 48  # a bottom-k sketch, which gives a share to within about 0.07
_HASH_BYTES = 3
_FEWEST_COMPARED = 4  # fewer pairs of words than this say nothing
_COMMON = 50  # a pair of words in more cases than this is their template's, and finds no candidates
_CANDIDATES = 5

# The share of the wording that must be kept, by how much else has changed.
_KEPT_IF_REWRITTEN = 0.25
_KEPT_IF_RETITLED = 0.5
_KEPT_IF_MOVED = 0.6
_KEPT_IF_REDATED = 0.85
_TWINS = 0.8  # write-ups that share this much differ by no more than an edit does
_LEAD = 0.25  # of the wording that no rival has, a version must keep this share


def identity_of(case: Case, *, key: str = "", numbered: bool = False, samples: Mapping[str, str]) -> Identity:
    """Return what tells this case from others. `samples` has those that are known already, by digest."""
    digest = text_digest(case.report)
    return Identity(
        source=case.source,
        date=case.date,
        key=key,
        numbered=numbered,
        title=text_digest(case.title.casefold())[:8],
        digest=digest,
        sample=samples.get(digest) or _sample([case.report]),
    )


def identity_of_record(record: Record) -> Identity:
    """Return the identity of a case that was learnt before graphs had a roster. It has no digest."""
    return Identity(
        source=record.source,
        date=record.date,
        title=text_digest(record.title.casefold())[:8],
        sample=_sample(text for section in record.sections for text in section.text),
    )


class Catalogue:
    """Cases by id, among which a version of another can be looked for."""

    def __init__(self, cases: Mapping[str, Identity]) -> None:
        self.cases = cases

    def described(self, name: str) -> Identity:
        """Return a case's identity with its rival, so that it can be looked for once the others are gone."""
        own = self.cases[name]
        near = [self.cases[other] for other in self.like(own) if other != name]
        near += [other for each, other in islice(self.cases.items(), _CANDIDATES) if each != name]
        rival = min(99, round(100 * max((_share(own, other) or 0 for other in near), default=0)))
        is_copied = own.digest and len(self.by_digest[own.digest]) > 1
        return replace(own, id=name, origin="", place="", rival=100 if is_copied else rival)

    def find(self, was: Identity) -> str:
        """Return the id of the described case as it is now, or nothing."""
        copies = self.by_digest.get(was.digest, [])
        if placed := [name for name in copies if _is_in_place(was.id, was, self.cases[name])]:
            return placed[0]
        if copies:
            return copies[0] if was.rival < 100 else ""
        return self.edited(was) or self.moved(was)

    def edited(self, was: Identity, taken: Container[str] = ()) -> str:
        """Return the id of an edited version in the same file, or with the same key."""
        places = dict.fromkeys((_place(was), f"key {was.key or PurePosixPath(was.id).name}"))
        names = [name for place in places for name in self._by_place.get(place, ()) if name not in taken]
        if not was.source:  # a graph of version 0.1 holds only the id
            return was.id if was.id in self.cases and was.id not in taken else ""
        fitting = [
            n for n in names if _is_in_place(was.id, was, self.cases[n]) and _is_edit(was, self.cases[n])
        ]
        return max(fitting, key=lambda name: self._rank(was, name), default="")

    def moved(self, was: Identity, taken: Container[str] = ()) -> str:
        """Return the id of the one version that was both moved and edited, if there is exactly one."""
        fitting = [name for name in self.like(was) if name not in taken and _is_move(was, self.cases[name])]
        return fitting[0] if len(fitting) == 1 else ""

    def like(self, identity: Identity) -> list[str]:
        lists = (self._by_pair.get(pair, ()) for pair in sorted(_hashes(identity.sample)))
        hits = Counter(name for names in lists if len(names) <= _COMMON for name in names)
        return [name for name, _ in hits.most_common(_CANDIDATES)]

    def _rank(self, was: Identity, name: str) -> tuple[bool, float]:
        return self.cases[name].source == was.source, _share(was, self.cases[name]) or 0

    @cached_property
    def by_digest(self) -> dict[str, list[str]]:
        return _index((each.digest, name) for name, each in self.cases.items() if each.digest)

    @cached_property
    def _by_place(self) -> dict[str, list[str]]:
        return _index((_place(each), name) for name, each in self.cases.items())

    @cached_property
    def _by_pair(self) -> dict[bytes, list[str]]:
        return _index((pair, name) for name, each in self.cases.items() for pair in _hashes(each.sample))


def paired(old: Mapping[str, Identity], new: Mapping[str, Identity], gone: Container[str]) -> dict[str, str]:
    """Return the new id of each old case that has a version among the new ones. No two share one.

    The old cases in `gone` would be among the new ones if they still had their files. Any other is taken to
    have moved only if its text and date are the same, since it may be a similar incident that is still there.
    """
    before, after = Catalogue(old), Catalogue(new)
    pairs: dict[str, str] = {}
    taken: set[str] = set()

    def waiting() -> Iterator[tuple[str, Identity]]:
        return ((name, was) for name, was in old.items() if name not in pairs and len(taken) < len(new))

    def pair(name: str, versions: Iterable[str]) -> None:
        if version := next((each for each in versions if each and each not in taken), ""):
            pairs[name] = version
            taken.add(version)

    for name, was in waiting():
        pair(
            name, (each for each in after.by_digest.get(was.digest, ()) if _is_in_place(name, was, new[each]))
        )
    for name, was in waiting():
        copies = after.by_digest.get(was.digest, [])
        copies = [each for each in copies if name in gone or not _differ(was.date, new[each].date)]
        pair(name, sorted(copies, key=lambda each: _file(new[each]) != _file(was)))
    for name, was in waiting():
        if not was.digest and was.sample:  # only its sample can show that it is unchanged
            whole = [each for each in after.like(was) if _is_whole(was, new[each])]
            placed = [each for each in whole if _is_in_place(name, was, new[each])]
            pair(name, placed or whole * (len(whole) == 1 and before.described(name).rival < 99))
    for name, was in waiting():
        # A rival only raises the bar, so the cost of finding it is spent on few cases.
        if after.edited(replace(was, id=name), taken):
            pair(name, [after.edited(before.described(name), taken)])
    for name, was in waiting():
        if name in gone and after.moved(was, taken):
            pair(name, [after.moved(before.described(name), taken)])
    return pairs


def _is_in_place(name: str, old: Identity, new: Identity) -> bool:
    if new.key:
        return new.key == (old.key or PurePosixPath(name).name)
    # A source starts at the folder that was given, so one file may have a longer and a shorter one.
    return f"/{new.source}".endswith(f"/{old.source}") or old.source.endswith(f"/{new.source}")


def _is_edit(old: Identity, new: Identity) -> bool:
    """Decide for two write-ups in one place. A row's position is a weak sign, because rows shift."""
    share = _share(old, new)
    if not old.digest and share == 1 and not new.numbered and old.rival < 100 * _TWINS:
        return True  # an earlier release read another title and date from the same text
    if _differ(old.date, new.date):
        return not _differ(old.title, new.title) and _leads(old, share, _KEPT_IF_REDATED)
    if new.numbered:
        return _leads(old, share, _KEPT_IF_MOVED)
    if _differ(old.title, new.title):
        return _leads(old, share, _KEPT_IF_RETITLED)
    if share is None or all((old.title, new.title, new.key or (old.date and new.date))):
        return True
    return share >= _KEPT_IF_MOVED if old.rival >= 100 * _TWINS else _leads(old, share, _KEPT_IF_REWRITTEN)


def _is_move(old: Identity, new: Identity) -> bool:
    facts = ((old.title, new.title), (old.date, new.date), (old.key, new.key))
    return not any(_differ(*each) for each in facts) and _leads(old, _share(old, new), _KEPT_IF_MOVED)


def _is_whole(old: Identity, new: Identity) -> bool:
    return _share(old, new) == 1 and not _differ(old.title, new.title) and not _differ(old.date, new.date)


def _leads(old: Identity, share: float | None, least: float) -> bool:
    """Return whether enough wording is kept, and clearly more than a template or a twin accounts for."""
    rival = old.rival / 100
    return share is not None and share >= least and share > rival + _LEAD * (1 - rival)


def _differ(one: str, other: str) -> bool:
    return bool(one and other and one != other)


def _share(old: Identity, new: Identity) -> float | None:
    """Estimate the share of the shorter text that is in the other, or give None if there is too little."""
    samples = [_hashes(old.sample), _hashes(new.sample)]
    if full := [max(each) for each in samples if len(each) == _SAMPLE_SIZE]:
        end = min(full)
        samples = [frozenset(pair for pair in each if pair <= end) for each in samples]
    size = min(map(len, samples))
    return len(samples[0] & samples[1]) / size if size >= _FEWEST_COMPARED else None


def _place(identity: Identity) -> str:
    return f"key {identity.key}" if identity.key else f"file {_file(identity)}"


def _file(identity: Identity) -> str:
    return identity.source.rpartition("/")[2]


def _sample(texts: Iterable[str]) -> str:
    words = (re.findall(r"[a-z0-9]+|[^\W_]", text.lower()) for text in texts)
    pairs = {" ".join(pair) for each in words for pair in pairwise(each)}
    hashes = nsmallest(_SAMPLE_SIZE, {crc32(pair.encode()) % 256**_HASH_BYTES for pair in pairs})
    return base64.b64encode(b"".join(each.to_bytes(_HASH_BYTES) for each in hashes)).decode()


@lru_cache(maxsize=1024)
def _hashes(sample: str) -> frozenset[bytes]:
    try:
        data = base64.b64decode(sample)
    except ValueError:  # a sample that was damaged by hand says nothing
        return frozenset()
    return frozenset(data[start : start + _HASH_BYTES] for start in range(0, len(data), _HASH_BYTES))


def text_digest(text: str) -> str:
    """Return a digest that no change of spacing affects. An empty text has none."""
    words = " ".join(text.split())
    return hashlib.sha256(words.encode(errors="replace")).hexdigest()[:16] if words else ""


def _index(entries: Iterable[tuple[_Key, str]]) -> dict[_Key, list[str]]:
    index = defaultdict(list)
    for key, name in entries:
        index[key].append(name)
    return index
