from msgspec.structs import replace

from caseloop.documents.versions import identity_of, paired
from caseloop.formats.case import Case

TEXT = "# Postmortem\n\nOn May 3 the lift stopped between two floors, as a trolley had bent the rail."


def test_a_case_of_an_earlier_release_is_known_when_its_title_and_date_are_read_anew():
    old = Case("a", TEXT, title="Postmortem", date="2021-05-06", source="2021-05-06-lift-stuck.md")
    new = replace(old, title="Postmortem: lift stuck", date="2021-05-03")
    other = replace(new, report="# Postmortem\n\nOn May 3 a door jammed, as its track was full of grit.")
    stored = {"a": replace(identity_of(old, samples={}), digest="")}
    assert paired(stored, {"a": identity_of(new, samples={})}, {"a"}) == {"a": "a"}
    assert paired(stored, {"a": identity_of(other, samples={})}, {"a"}) == {}
