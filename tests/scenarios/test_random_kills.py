import pytest

from benchmarks import kills


@pytest.mark.slow
def test_a_killed_run_resumes_to_the_same_artifacts(capsys):
    assert kills.main(["--kills", "15"]) == 0
    assert "15 of 15 resumed runs match" in capsys.readouterr().out


@pytest.mark.slow
def test_the_benchmark_notices_a_build_that_forgets(monkeypatch, capsys):
    run = kills.Project.run

    def forgetful(project, kill_after=None, delay=0):
        trace = run(project, kill_after and 5)
        if trace.status:
            for receipt in project._run.rglob(".receipts/*"):
                receipt.unlink()
            (project._run / "stray").touch()
        return trace

    monkeypatch.setattr(kills.Project, "run", forgetful)
    monkeypatch.setattr(kills.random.Random, "randrange", lambda *_: 5)
    assert kills.main(["--kills", "1"]) == 1
    shown = capsys.readouterr().out
    assert "stages repeated: ['pump.iter_0001.augment'" in shown
    assert "stray differs" in shown
