"""How newly read cases join the known ones: which id each takes, and which of the known ones stay."""

import os
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import chain, count
from pathlib import Path, PurePosixPath

import msgspec
from msgspec.structs import replace

from caseloop.build.receipts import digest
from caseloop.documents.versions import identity_of, paired
from caseloop.formats.case import Case
from caseloop.formats.corrections import Correction
from caseloop.formats.roster import Identity, Roster
from caseloop.reader.cases import Corpus, is_corpus
from caseloop.stages.augment.correcting.subjects import follow, ignored_in, mentions


class Origin(msgspec.Struct, frozen=True):
    """The `place` that cases are read from, with a digest of it and of each folder `above` it."""

    digest: str = ""
    above: tuple[str, ...] = ()
    folder: str = ""
    holds_many: bool = True
    place: str = ""

    @classmethod
    def of(cls, path: Path, home: Path) -> "Origin":
        """Return the origin of a path. Paths count from `home`, so that a project can be moved or cloned."""
        real, start = Path(os.path.realpath(path)), os.path.realpath(home)
        own, *above = (digest(os.fsencode(os.path.relpath(x, start)))[:8] for x in (real, *real.parents))
        folder = real.name.encode(errors="replace").decode() if real.is_dir() else ""
        place = os.path.relpath(real, start).encode(errors="replace").decode()
        return cls(own, tuple(above), folder, is_corpus(real), place)


class Intake(msgspec.Struct, frozen=True, kw_only=True):
    """Where a corpus stands among known cases. `cases` are those to learn, under their final ids.

    Of the known cases that were not read again, those that `went` came from this source and are no longer in
    it, and the `foreign` ones came from elsewhere. Those that the base graph holds are in neither list.
    `staying` are the known ids that the new graph keeps without reading them again. `now` has the present id
    of each known case that is left.
    """

    cases: tuple[Case, ...]
    roster: Roster
    ignored: frozenset[str]
    staying: frozenset[str]
    now: dict[str, str]
    went: tuple[str, ...]
    foreign: tuple[str, ...]
    is_known_source: bool
    notes: tuple[str, ...]

    def leaving(self, held: Collection[str]) -> set[str]:
        """Return those of a base graph's cases that are ignored, or that have another id now."""
        return {name for name in held if name in self.ignored or name not in self.roster.cases}


def retracted(metadata: Mapping[str, object]) -> set[str]:
    """Return the ids that an older release retracted. It listed them in the graph, not as corrections."""
    listed = metadata.get("retracted")
    return set(map(str, listed)) if isinstance(listed, list) else set()


def barred_notes(cases: Sequence[Case], barred: Collection[str]) -> list[str]:
    advice = 'To undo that, edit "metadata.retracted" in the graph.'
    return [f"{case.id}: retracted, so not learnt again. {advice}" for case in cases if case.id in barred]


def merged(base: Roster, last: Roster) -> Roster:
    """Return what is known from a base graph, and from the `last` graph that was learnt on top of it."""
    added = {name: each for name, each in last.cases.items() if name not in base.cases}
    dropped = {name: each for name, each in base.cases.items() if name not in last.cases}
    renamed = set(paired(dropped, added, dropped).values())
    added = {name: each for name, each in added.items() if name not in renamed}
    return Roster(base.cases | added, base.subjects | last.subjects)


def take_in(
    corpus: Corpus,
    origin: Origin,
    known: Roster,
    corrections: Sequence[Correction],
    *,
    held: Collection[str],
    keeps_foreign: bool = False,
) -> Intake:
    """Place a corpus among the `known` cases, of which the base graph has those in `held`."""
    old = known.cases
    samples = {each.digest: each.sample for each in old.values()}
    new = {
        x.id: identity_of(x, key=corpus.key_of(x.id), numbered=x.id in corpus.numbered, samples=samples)
        for x in corpus.cases
    }
    # A graph from before rosters does not say where its cases came from.
    here = {origin.digest, *[""] * origin.holds_many}
    pairs = paired(old, new, {name for name, each in old.items() if each.origin in here})
    # A record's id is its author's word that it is another case than one that the base graph holds.
    pairs = {a: b for a, b in pairs.items() if b in corpus.named or a == b or a not in held or a in new}
    replaced = {name for name in new if name in old and _overwrites(name, new[name], old, corpus, origin)}
    sources = _same_sources(old, pairs, origin)
    others = [name for name in old if name not in pairs and name not in replaced]
    went = [name for name in others if name not in held and old[name].origin in sources]
    origins = {old[name].origin for name in held if name in old}
    foreign = [name for name in others if name not in held and old[name].origin not in sources | origins]
    staying = {name for name in others if name in held}.union(foreign if keeps_foreign else ())

    typed = {each.name for each in mentions(corrections) if not each.was}
    reserved = staying | {name for name in typed if name in old or name in known.subjects} - replaced
    ids = _ids(corpus, origin, {b: a for a, b in pairs.items()}, old, reserved)
    in_use = {each.origin for each in old.values()}
    own = next((each for each in (origin.digest, *origin.above) if each in in_use), origin.digest)
    cases = {name: old[name] for name in staying}
    cases |= {ids[name]: replace(each, origin=own, place=origin.place) for name, each in new.items()}
    now = {name: name for name in staying} | {a: ids[b] for a, b in pairs.items()}
    roster = follow(known, dict(sorted(cases.items())), now, corrections)
    ignored, was_ignored = ignored_in(corrections, roster), ignored_in(corrections, known)
    # A path that now holds none of its several cases is as good as another source.
    is_known_source = any(
        old[name].origin in sources for name in (*pairs, *replaced, *went * (len(went) == 1))
    )
    return Intake(
        cases=tuple(replace(case, id=ids[case.id]) for case in corpus.cases if ids[case.id] not in ignored),
        roster=roster,
        ignored=frozenset(ignored),
        staying=frozenset(staying),
        now=now,
        went=tuple(name for name in went if name not in was_ignored),
        foreign=tuple(name for name in foreign if name not in was_ignored),
        is_known_source=is_known_source,
        notes=(*_notes(corpus, ids, pairs), *_ignored_notes(ids.values(), ignored)),
    )


def _overwrites(
    name: str, new: Identity, old: Mapping[str, Identity], corpus: Corpus, origin: Origin
) -> bool:
    """Return whether a case replaces the known one of its id, as a record or a lone file there does."""
    return name not in corpus.named or (not origin.holds_many and old[name].source == new.source)


def _same_sources(old: Mapping[str, Identity], pairs: Collection[str], origin: Origin) -> set[str]:
    """Return the origins that are being learnt again: this path, and any whose cases are now found here."""
    sizes = Counter(each.origin for each in old.values())
    found = Counter(old[name].origin for name in pairs)
    least = 0.5 if origin.holds_many else 1
    moved = {each for each in found if found[each] >= least * sizes[each] and each not in origin.above}
    return {origin.digest, *moved}


def _ids(
    corpus: Corpus,
    origin: Origin,
    earlier: Mapping[str, str],
    old: Mapping[str, Identity],
    reserved: Collection[str],
) -> dict[str, str]:
    """Return the final id for each id that reading gave. Only a renamed file gives up the one that it had."""
    ids = {case.id: case.id for case in corpus.cases if case.id not in corpus.named}
    taken = set(ids)
    for case in corpus.cases:
        name = earlier.get(case.id)
        if name and case.id not in ids and name not in taken:
            same_name = _last_part(name) == _last_part(case.id)
            same_file = _last_part(old[name].source) == _last_part(case.source)
            if same_name or same_file or case.id in corpus.numbered:
                ids[case.id] = name
                taken.add(name)
    taken.update(reserved)
    waiting = [case for case in corpus.cases if case.id not in ids]
    for case in waiting:
        if case.id not in taken and not (case.id in corpus.numbered and case.id in old):
            ids[case.id] = case.id
            taken.add(case.id)
    numbers = count(1)
    for case in (case for case in waiting if case.id not in ids):
        if case.id in corpus.numbered:
            stem = case.id.rpartition("-")[0]
            choices = (name for n in numbers if (name := f"{stem}-{n}") not in old)
        else:
            near, last = PurePosixPath(case.source.partition(", ")[0]).parent, _last_part(case.id)
            counted = (PurePosixPath(f"{origin.folder}-{n}".lstrip("-"), last) for n in count(2))
            choices = (str(each) for each in chain([near / last, origin.folder / near / last], counted))
        ids[case.id] = next(each for each in choices if each not in taken)
        taken.add(ids[case.id])
    return ids


def _notes(corpus: Corpus, ids: Mapping[str, str], pairs: Mapping[str, str]) -> list[str]:
    seen = set(pairs.values()) | corpus.numbered
    return [
        *(f'"{a}" was renamed, and is now "{ids[b]}"' for a, b in pairs.items() if a != ids[b]),
        *(
            f'{case.source} is learnt as "{ids[case.id]}": "{case.id}" is the id of another write-up'
            for case in corpus.cases
            if case.id not in seen and ids[case.id] != case.id
        ),
    ]


def _ignored_notes(read: Collection[str], ignored: Collection[str]) -> list[str]:
    advice = "To undo that, run `caseloop undo`, or remove its entry from the corrections file."
    return [
        f"{name}: ignored or retracted, so not learnt again. {advice}" for name in read if name in ignored
    ]


def _last_part(name: str) -> str:
    return name.rpartition("/")[2]
