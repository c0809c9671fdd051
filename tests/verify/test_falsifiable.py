import shlex
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from caseloop.verify.falsifiable.commands import can_fail
from caseloop.verify.falsifiable.wording import why_vague

IDLE = """
true
/bin/true
:
exit 0
echo ok
printf ok
env A=1 timeout 5 true
sleep 1
ls -l
cat /dev/null
test 1 = 1
[ 1 ]
test -d .
cmp out.txt out.txt
find . -name out.txt
python -m ruff check --exit-zero
python -c pass
python3 -c "import sys; print('ok'); sys.exit(0)"
python -c "assert 1 == 1"
python -c "print(open('out.txt').read() == 'hello')"
node -e "console.log('ok'); process.exit(0)"
sh -c :
sh -c "exit 0"
sh -c "pytest || true"
sh -c "pytest || exit 0"
sh -c "pytest 2>&1 || :"
sh -c "pytest; echo done"
sh -c "pytest; exit 0"
sh -c "pytest && echo yes || echo no"
sh -c "pytest | tee log"
sh -c "pytest &"
sh -c "! false"
sh -c "(pytest || true) >/dev/null"
sh -c "echo $(pytest)"
sh -c "if grep -q a out.txt; then echo yes; else echo no; fi"
bash -euo pipefail -c "pytest || echo failed"
bash -lc "sh -c true"
"""
HONEST = """
pytest -q
false
./true
ls out.txt
test -s out.txt
grep -q true out.txt
cmp a b
mytool --version
command -v mytool
env python check.py
sh -n build.sh
python -m mytool
python -c "import mytool"
python -c "assert open('out.txt').read()"
python -c "import sys; sys.exit(len(sys.argv) - 1)"
node -e "require('./app')"
sh -c "echo checking; pytest"
sh -c "pytest && echo ok"
sh -c "rm -f log || true; pytest"
sh -c "pytest || { echo failed; exit 1; }"
sh -c "pytest || exit 1; echo ok"
sh -c "pytest; status=$?; echo done; exit $status"
sh -c "set -e; pytest; echo ok"
sh -ec "pytest; echo ok"
bash -o pipefail -c "pytest | tee log"
sh -c "echo hello | cmp - out.txt"
sh -c "! grep TODO out.txt"
sh -c "grep 'a || true' out.txt"
sh -c '[ "$(wc -l < out.txt)" != 0 ]'
sh -c "if grep -q a out.txt; then exit 1; fi"
sh -c "for each in a b; do test -e $each || exit; done; echo ok"
sh -c ': ${TOKEN:?}'
sh -c "wc -l < out.txt"
"""


def fails(command):
    return can_fail(command, lambda _: False)


@pytest.mark.parametrize(("lines", "expected"), [(IDLE, False), (HONEST, True)], ids=["idle", "honest"])
def test_a_command_is_refused_only_if_it_cannot_fail(lines, expected):
    assert [line for line in lines.strip().splitlines() if fails(shlex.split(line)) != expected] == []


SCRIPTS = st.recursive(
    st.sampled_from(["true", "test -e absent", "echo a", "exit 0", "exit 1", "set -e", "cat", "a=1"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            ["{} && {}", "{} || {}", "{}; {}", "{}\n{}\n:", "{} | {}", "( {} )", "! {}", "if {}; then {}; fi"]
        ),
        inner,
        inner,
    ).filter(lambda script: "! !" not in script and "| !" not in script),
)


@given(SCRIPTS)
def test_the_shell_agrees_that_a_refused_script_succeeds(script):
    if not fails(["sh", "-c", script]):
        done = subprocess.run(["sh", "-c", script], stdin=subprocess.DEVNULL, capture_output=True)
        assert done.returncode in (0, 141)  # or it wrote to a pipe that had closed


@given(st.lists(st.sampled_from(["sh", "-c", "python", "env", "[", "", "find"]) | st.text(), min_size=1))
def test_any_command_gets_an_answer(command):
    assert fails(command) in (True, False)


VAGUE = """
it works|It works!|Everything should work as expected|The code is correct|No bugs|TBD|...|Done|true
The exporter works|CSV export works correctly|The page looks good|The API is fast and reliable
The interface should be user-friendly|The file may or may not have a header|Rows are sorted if possible
一切正常|功能可以正常工作|导出功能运行正常|尽量减少延迟
"""
OBSERVABLE = """
out.csv starts with a header row|It is empty|The tests pass|The copy is the same|The working tree is clean
Login works with an expired token|Export works offline|The total is correct|It parses dates correctly
The page loads in under 2 s|`make install` works|The report lists the open work|The status is 200 OK
It prints "ok"|The README says "it works"|The graph is valid|导出文件的第一行是表头|断网时导出正常
"""


@pytest.mark.parametrize(("texts", "expected"), [(VAGUE, True), (OBSERVABLE, False)], ids=["vague", "not"])
def test_wording_is_refused_only_if_nothing_could_contradict_it(texts, expected):
    statements = texts.strip().replace("\n", "|").split("|")
    assert [each for each in statements if bool(why_vague(each)) != expected] == []


@pytest.mark.parametrize("lane", ["normal", "tiny"])
def test_it_works_verified_by_true_is_refused_with_the_way_to_mend_it(job, lane):
    job.spec["lane"] = lane
    job.spec["criteria"][0] |= {"criterion": "it works", "verify": "true"}
    shown = job.verify(2)
    assert 'AC-1 cannot be false: "it works"' in shown and "Say what would be seen" in shown
    assert "AC-1 cannot fail: `true`" in shown and "exits with 1" in shown
    assert job.checkpoints("FAIL") == ["CP-3" if lane == "tiny" else "CP-1"]
    assert job.calls() == []


@pytest.mark.parametrize("key", ["accept", "integration", "claims"])
def test_every_kind_of_verifier_must_be_able_to_fail(job, key):
    (job.spec["criteria"][0] if key == "accept" else job.spec)[key] = "echo ok"
    assert "cannot fail: `echo ok`" in job.verify(2)


@pytest.mark.parametrize(
    ("command", "text"),
    [
        ("sh idle", "grep hello out.txt\necho checked\n"),
        ("./idle", "#!/usr/bin/env bash\nset -euo pipefail\nexit 0\ngrep hello out.txt\n"),
        ("python idle", "# to do\n"),
    ],
)
def test_a_verifiers_script_is_read(job, command, text):
    Path("idle").write_text(text)
    job.spec["criteria"][0]["verify"] = command
    assert f"cannot fail: `{command}`" in job.verify(2)


def test_a_stub_that_the_worker_replaces_is_not_held_against_the_spec(job):
    Path("out.txt").write_text("")
    job.scripts(build="echo ls calls > out.txt")
    job.spec["criteria"][0]["verify"] = "sh out.txt"
    job.verify()
