"""What the digest of a module's code covers."""

import pytest

from caseloop.build import code

FILES = {
    "__init__.py": "",
    "top.py": "from kit import (\n    middle,  # unused\n)\n\ndef f():\n    import kit.late as x\n",
    "middle.py": "from .words.terms import WORDS\n",
    "late.py": "",
    "unused.py": "",
    "words/__init__.py": "",
    "words/terms.py": 'WORDS = "tables"\n',
    "words/tables/en.toml": "",
    "words/samples/one.txt": "",
    "words/stop.txt": "",
}


@pytest.fixture
def digest_of(tmp_path, monkeypatch):
    """Installs the package in a folder of its own, with one file edited."""

    def forget():
        for each in vars(code).values():
            getattr(each, "cache_clear", bool)()

    def digest(folder, edited=None):
        for name, text in FILES.items():
            path = tmp_path / folder / "kit" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text + "\n" * (name == edited))
        monkeypatch.syspath_prepend(tmp_path / folder)
        forget()
        return code.digest_code("kit.top")

    yield digest
    forget()


@pytest.mark.parametrize(
    "edited", ["top.py", "late.py", "words/terms.py", "words/tables/en.toml", "words/stop.txt"]
)
def test_imports_and_their_data_count(digest_of, edited):
    assert digest_of("old") != digest_of("new", edited)


@pytest.mark.parametrize("edited", [None, "unused.py", "words/samples/one.txt"])
def test_other_files_and_the_place_do_not(digest_of, edited):
    assert digest_of("old") == digest_of("new", edited)


def test_a_misspelt_module_is_an_error():
    with pytest.raises(ModuleNotFoundError):
        code.digest_code("caseloop.reeder")
