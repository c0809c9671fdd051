from pathlib import Path

from caseloop.config.loopconf import load_settings
from caseloop.formats.glossary import read_glossary
from caseloop.reader.cases import read_case


def test_a_new_project_has_all_that_its_settings_name(caseloop):
    printed = caseloop("init 'new/my project'").stdout
    settings = load_settings(Path("new/my project"))
    assert len([read_case(settings.folder / name) for name in settings.cases.values()]) == 6
    assert read_glossary(settings.folder / settings.glossary).preferred("frequency throttling") == "拉檔"
    assert "cd 'new/my project'" in printed and "doit case_loop case=case2" in printed


def test_nothing_is_overwritten_and_what_is_missing_is_added(caseloop):
    Path("dodo.py").write_text("mine")
    Path("loopconf.yaml").symlink_to("not-there-yet.yaml")
    printed = caseloop("init").stdout
    assert Path("dodo.py").read_text() == "mine" and Path("loopconf.yaml").is_symlink()
    assert "kept     dodo.py" in printed and "created  data/first" in printed
    assert "from caseloop.tasks import" in printed
    assert "created" not in caseloop("init").stdout


def test_a_doit_that_is_not_on_the_path_is_given_in_full(caseloop, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert Path(caseloop("init").stdout.splitlines()[-1].split(" case_loop")[0].strip(" '")).is_file()


def test_a_file_is_not_a_folder(caseloop):
    Path("notes").touch()
    assert "notes: this is a file" in caseloop("init notes", 2).stderr
