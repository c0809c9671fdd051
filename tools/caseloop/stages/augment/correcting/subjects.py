"""Which case each correction is about, whatever has been renamed, moved or edited since it was made."""

from collections.abc import Collection, Iterator, Mapping, Sequence

import msgspec
from msgspec.structs import replace

from caseloop.documents.versions import Catalogue
from caseloop.formats.corrections import PAIRED, Correction
from caseloop.formats.roster import Identity, Roster, Subject


class CaseMention(msgspec.Struct, frozen=True):
    """A case as a correction names it. One that was typed by hand has only the `name`."""

    name: str
    was: Identity | None

    @classmethod
    def of(cls, name: str, was: Identity | None) -> "CaseMention":
        """Return a mention. `was` is dropped if a person has changed the name, and so means another case."""
        return cls(name, was if was and was.id == name else None)

    @property
    def key(self) -> str:
        return (
            f"{self.name}\n{self.was.source}\n{self.was.digest or self.was.sample}" if self.was else self.name
        )

    def case(self, roster: Roster) -> str:
        """Return the case's present id, which is empty if it is gone."""
        return roster.subjects[self.key].case if self.key in roster.subjects else self.name


def mentions(corrections: Sequence[Correction]) -> Iterator[CaseMention]:
    for each in corrections:
        yield CaseMention.of(each.case, each.was)
        if each.other:
            yield CaseMention.of(each.other, each.same_as_was)


def resolved(corrections: Sequence[Correction], roster: Roster) -> list[Correction]:
    """Return the corrections with present ids, and without those whose cases are gone."""
    found = []
    for each in corrections:
        case, *other = (mention.case(roster) for mention in mentions([each]))
        if case and all(other):
            paired = {kind: other[0] for kind in PAIRED if getattr(each, kind)}
            found.append(replace(each, case=case, was=None, same_as_was=None, **paired))
    return found


def ignored_in(corrections: Sequence[Correction], roster: Roster) -> set[str]:
    return {each.case for each in resolved(corrections, roster) if each.ignore}


def with_identities(correction: Correction, roster: Roster) -> Correction:
    """Return the correction with a record of what its cases are now."""
    catalogue = Catalogue(roster.cases)
    was, other = (
        catalogue.described(name) if name in roster.cases and roster.cases[name].source else None
        for name in (correction.case, correction.other)
    )
    return replace(correction, was=was, same_as_was=other)


def followed(roster: Roster, corrections: Sequence[Correction]) -> Roster:
    """Return the roster with a subject for each of these corrections, when no case has changed."""
    return follow(roster, roster.cases, {name: name for name in roster.cases}, corrections)


def follow(
    known: Roster, cases: dict[str, Identity], now: Mapping[str, str], corrections: Sequence[Correction]
) -> Roster:
    """Return the roster of `cases`. `now` gives the new id of each known case that is among them."""
    before, after = Catalogue(known.cases), Catalogue(cases)
    # A case that stood beside a correction's own, or was compared with it before, is another incident.
    arrivals = Catalogue(_without(cases, set(now.values())))

    def looked_for(was: Identity, among: Catalogue) -> Subject:
        name = among.find(was)
        return Subject(name, cases[name] if name else was)

    def carried(name: str) -> Subject:
        if name in now:
            return Subject(now[name], cases[now[name]])
        return looked_for(before.described(name), arrivals)

    def subject_of(mention: CaseMention) -> Subject | None:
        last = known.subjects.get(mention.key)
        if last and not last.case:
            return looked_for(last.was, arrivals)
        name, was = (last.case, last.was) if last else (mention.name, mention.was)
        if name in known.cases and (was is None or _is_same(was, known.cases[name])):
            return carried(name)
        if was:
            return looked_for(replace(was, id=name), after)
        return Subject(name, cases[name]) if name in cases else None

    unique = {each.key: each for each in mentions(corrections)}
    return Roster(cases, {key: found for key, each in unique.items() if (found := subject_of(each))})


def _is_same(one: Identity, other: Identity) -> bool:
    return (one.source, one.digest, one.sample) == (other.source, other.digest, other.sample)


def _without(cases: Mapping[str, Identity], names: Collection[str]) -> dict[str, Identity]:
    return {name: each for name, each in cases.items() if name not in names}
