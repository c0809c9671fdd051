"""The user's glossary: terms that mean the same."""

from pathlib import Path

import msgspec

from caseloop.errors import InputError


class Glossary(msgspec.Struct, frozen=True):
    """Each group is a preferred term, then the terms that fold to it."""

    groups: tuple[tuple[str, ...], ...] = ()

    def preferred(self, term: str) -> str:
        """Return the preferred form of a whole term, or the term itself."""
        key = _key(term)
        return next((group[0] for group in self.groups if key in map(_key, group)), term)


def read_glossary(path: Path) -> Glossary:
    from caseloop.formats.yaml_document import read_yaml

    raw = read_yaml(path) or {}
    if not isinstance(raw, dict):
        raise InputError(f'{path}: a glossary has lines such as "preferred term: [other term, another]".')
    groups = []
    owners: dict[str, str] = {}
    for preferred, others in raw.items():
        if isinstance(others, str) and "," in others:
            raise InputError(f'{path}: under "{preferred}", put the terms in brackets: [{others}].')
        terms = [preferred, *(others if isinstance(others, list) else [] if others is None else [others])]
        for term in terms:
            _check_term(term, f'{path}: under "{preferred}"')
            if (owner := owners.setdefault(_key(str(term)), str(preferred))) != str(preferred):
                raise InputError(f'{path}: "{term}" is under both "{owner}" and "{preferred}". Keep one.')
        groups.append(tuple(str(term).strip() for term in terms))
    return Glossary(tuple(groups))


def _check_term(term: object, source: str) -> None:
    # YAML reads `no` as false and `1.10` as 1.1, so neither is still what was typed.
    if isinstance(term, bool) or not isinstance(term, str | int) or not str(term).strip():
        raise InputError(f"{source}, {term!r} is not a term. Put it in quotes.")
    if "，" in str(term) or "、" in str(term):
        raise InputError(f'{source}, "{term}" has a full-width comma. Separate terms with ",".')


def _key(term: str) -> str:
    return " ".join(term.casefold().split())
