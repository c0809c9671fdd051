import pytest

from caseloop.errors import InputError
from caseloop.formats.glossary import read_glossary


def glossary(tmp_path, text):
    (tmp_path / "glossary.yaml").write_text(text, "utf-8")
    return read_glossary(tmp_path / "glossary.yaml")


def test_whole_terms_fold_whatever_their_case_and_spacing(tmp_path):
    terms = glossary(tmp_path, "磁碟: [hard disk, HDD]\nunavailable: 503\nalone:\n")
    assert terms.groups == (("磁碟", "hard disk", "HDD"), ("unavailable", "503"), ("alone",))
    assert [terms.preferred(term) for term in ("Hard  Disk", "hdd", "disk")] == ["磁碟", "磁碟", "disk"]


def test_a_glossary_of_comments_is_empty(tmp_path):
    assert glossary(tmp_path, "# nothing yet\n").groups == ()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("- disk", "a glossary has lines"),
        ("disabled: [off]", "Put it in quotes"),
        ("release: [1.10]", "Put it in quotes"),
        ("disk: hdd, ssd", "in brackets"),
        ("disk: [磁碟，硬碟]", "full-width comma"),
        ("disk: [drive]\nmotor: [Drive]", 'under both "disk" and "motor"'),
    ],
)
def test_what_would_be_misread_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        glossary(tmp_path, text)
