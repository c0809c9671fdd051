"""In each sentence, [these words] are denied and {these} are not."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from caseloop.text.negation import denials, is_denied

SENTENCES = """
The {mixer} isn't [humming] or [smoking].
No sign of [rust] or [pitting], but the {shaft is bent}.
[Scale] and [sludge] were ruled out.
[Scale], [sludge], and [air locks] have been ruled out by the lab.
We ruled out [the boiler losing water] and [foaming].
We have ruled out [frost].
The {lab test} ruled out [frost].
The tank is free of [dents] and [rust].
The tank has no [dents], but is {weeping}.
There is no [smoke], [smell] or [soot].
There is no [smoke], the {fan is loud}.
There is no [smoke] and the {fan is loud}.
No sign of [smoke] and the {fan is loud}.
Neither [frost] nor [a flat battery] caused the {stall}.
[Frost] is not the cause.
[Frost] wasn't the root cause of the {stall}.
[Frost] did not cause the {stall}.
The {stall} was not caused by [frost].
The {stall} had nothing to do with [frost].
It was not [frost] but {a flat battery}.
[Frost] turned out to be a red herring.
[Frost] played no role in the {stall}.
[Frost] was excluded as a cause.
We suspected [frost], but it was ruled out.
We suspected [frost], but that was not the case.
[Frost] (ruled out)
[Frost]: no
[Frost]: ruled out
[Frost]? No.
{Frost}: yes
[Sparks] were not observed.
[Sparks] were never seen during the test.
There is no evidence that [the belt was slipping].
We don't think [the belt] was slipping.
We did not see any [sparks] or [smoke].
None of the [fuses] had blown.
The [oil level] is fine, and the {fan is loud}.
[Oil] and [coolant] are normal.
The {pump vibrates} and the [bearings] are fine.
The {pump tripped} and the [valves] were fine.
The {oil level} is below normal.
The {oil level} is not normal.
The {tank} is [rust]-free.
The {tank} is 5% free.
[Rust] and [soot] were excluded.
{The folder} was excluded from the backup.
{Rust} has not been excluded.
We looked for [rust] and found none.
[Rust]: negative
[Oil stains] and [soot] are absent.
It is {humming} rather than [smoking].
The {delay} is 3x normal.
The {liner} of No. 3 is {scored}.
Not only {the fan} but also {the pump} stopped.
There is no doubt that {frost} did it.
{Frost} cannot be ruled out.
{Frost} has not yet been ruled out.
We could not rule out {frost}.
If {frost} is not the cause, look at the battery.
{The backup did not run}.
The {uploads} were rejected.
The {office} did not issue a permit.
An unrelated {job} filled the disk.
[轴承磨损]已被排除。
排除了[轴承磨损]，{皮带松动}。
[轴承磨损]不是根本原因。
不是[轴承磨损]，而是{皮带松动}。
未发现[漏油]和[异响]，但{温度过高}。
没有[漏油]、[异响]。
[油压]正常，{温度过高}。
不仅{漏油}，而且{异响}。
不能排除{轴承磨损}。
{轴承磨损}尚未排除。
与[轴承磨损]无关。
"""


@pytest.mark.parametrize("marked", SENTENCES.strip().split("\n"))
def test_scope(marked):
    text = re.sub(r"[][{}]", "", marked)
    for count, match in enumerate(re.finditer(r"[\[{](.*?)[]}]", marked)):
        start = match.start() - 2 * count
        assert is_denied(text, start, start + len(match[1])) == match[0].startswith("["), match[0]


def test_a_plain_negation_dismisses_nothing():
    assert [each.dismissal for each in denials("The pump did not start, and frost was ruled out.")] == [
        False,
        True,
    ]


WORDS = "no not ruled out , and or but the cause is fine pump neither nor : ( sign of only 排除 不是"


@given(st.lists(st.sampled_from(WORDS.split()), max_size=12).map(" ".join))
def test_a_denial_lies_in_the_text_beside_its_cue(text):
    for each in denials(text):
        assert 0 <= each.start < each.end <= len(text)
        assert each.end <= each.cue_start or each.cue_end <= each.start
