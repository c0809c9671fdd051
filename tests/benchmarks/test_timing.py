import sys

import pytest

from benchmarks.timing import BenchmarkError, Command, Target, interleave, run_once, target_table


def python(name, code, folder):
    return Command(name, (sys.executable, "-S", "-c", code), folder)


def test_commands_take_turns_and_the_first_round_is_not_counted(tmp_path):
    commands = [python(name, f"open('order', 'a').write('{name}')", tmp_path) for name in "ab"]
    timings = interleave(commands, 2)
    assert (tmp_path / "order").read_text() == "ababab"
    assert [len(timing.rounds) for timing in timings.values()] == [2, 2]


def test_memory_is_that_of_the_command_alone(tmp_path):
    small, large = (run_once(python("a", f"b'x' * {size}", tmp_path)) for size in (1, 50_000_000))
    assert small.megabytes < 30 < 50 < large.megabytes


def test_a_failed_command_is_never_a_timing(tmp_path):
    with pytest.raises(BenchmarkError, match="failed:\nno disk"):
        run_once(python("a", "raise SystemExit('no disk')", tmp_path))


def test_a_missed_target_is_marked():
    met, missed = target_table([Target("a", 2, 2), Target("b", 2.01, 2)]).splitlines()[2:]
    assert "met" in met
    assert "MISSED" in missed
