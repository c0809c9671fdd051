import os

import pytest

from caseloop.services.environment import secret


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line", ["A_KEY=a${b}", "export A_KEY='a${b}'", 'A_KEY = "a${b}"  # mine'])
def test_the_file_is_read_as_people_save_it_and_is_not_exported(tmp_path, line, encoding):
    (tmp_path / ".env").write_bytes(f"{line}\r\nBLANK=\r\n".encode(encoding))
    assert secret("A_KEY", tmp_path) == "a${b}"
    assert secret("BLANK", tmp_path) is None
    assert "A_KEY" not in os.environ


def test_the_environment_beats_the_file(tmp_path, monkeypatch):
    assert secret("A_KEY", tmp_path) is None
    (tmp_path / ".env").write_text("A_KEY=file")
    monkeypatch.setenv("A_KEY", "environment")
    assert secret("A_KEY", tmp_path) == "environment"
