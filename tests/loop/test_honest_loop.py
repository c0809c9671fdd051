"""The query is the test: a loop can fail, feedback can mend it, and validation decides for a corpus."""

import json
from pathlib import Path

import pytest

from caseloop.build.receipts import Spend
from caseloop.config.settings import LoopSettings, Scores
from caseloop.formats.case import Case
from caseloop.formats.graph import read_graph
from caseloop.formats.record import records_in
from caseloop.loop.decision import stop_check
from caseloop.loop.learning import learn
from caseloop.loop.standing import Standing, Tally
from caseloop.reader.cases import read_case
from learning import ask, claimed

FREEZER = read_case(Path(__file__).parents[2] / "data" / "freezer.md")
STORIES = {
    "press": ("The ram stopped halfway.", "The ram crept back while the pump whined.", "air in the oil line"),
    "kiln": ("The burner went out twice.", "The burner relit with a yellow flame.", "a sooty flame sensor"),
    "lift": (
        "The doors reopened at each floor.",
        "The doors stayed open all night.",
        "a dusty light curtain",
    ),
}
BARE = [Case(name, f"{one} {two}\n\nRoot cause: {cause}.") for name, (one, two, cause) in STORIES.items()]


def test_a_query_in_other_words_misses_until_feedback_teaches_it(tmp_path):
    result = learn([FREEZER], tmp_path)
    first, last = read_graph(result.graphs[0]), read_graph(result.graph)
    assert [row.share for row in result.summary.scores] == [0, 1]
    assert "ice cream" not in str((first.entities, first.relations))
    assert claimed(last, "The ice cream is soft, and there is snow behind the fans.") == [
        "burnt-out defrost heater"
    ]


def test_an_unrelated_query_is_never_taught_and_escalates_with_its_reason(tmp_path):
    result = learn([Case("kiln", BARE[1].report, "Payroll exports fail on Fridays.")], tmp_path)
    assert (result.summary.decision, result.summary.reason, result.status) == ("ESCALATE", "unrelated", 4)
    assert "Payroll" not in str(read_graph(result.graph).entities)


def test_a_number_relates_a_query_to_a_terse_report(tmp_path):
    assert learn([Case("c", "Root cause: fault 3.", "Lamp 3 is lit.")], tmp_path).summary.decision == "ACCEPT"


def test_a_label_vouches_for_its_query(tmp_path):
    case = Case("kiln", BARE[1].report, "Payroll exports fail on Fridays.", ("sensor",))
    assert learn([case], tmp_path).summary.decision == "ACCEPT"


def test_write_ups_without_queries_are_tested_by_derived_ones_and_validated(tmp_path):
    result = learn(BARE, tmp_path)
    summary = result.summary
    assert (summary.decision, summary.derived, summary.scores[0].judged) == ("ACCEPT", True, 3)
    assert (summary.validation.top1, summary.validation.cases) == (1, 3)
    lines = next(tmp_path.rglob("agent_report_*.jsonl")).read_text().splitlines()
    assert json.loads(lines[0])["derived_query"] == "\n".join(STORIES["press"][:2])
    assert not any(record.taught for record in records_in(read_graph(result.graph).entities).values())


def test_validation_is_not_fooled_by_what_the_graph_has_memorised(tmp_path):
    cases = [Case(f"c{n}", f"Lamp q{n}z is lit.", f"Lamp q{n}z is lit.", (f"f{n % 3}",)) for n in range(12)]
    summary = learn(cases, tmp_path).summary
    assert summary.scores[summary.best_iter - 1].share == 1
    assert summary.validation.top1 < 0.6
    assert summary.decision == "ACCEPT_WITH_CAVEATS"
    assert "held out" in summary.caveats[0]


def test_a_cause_that_misled_on_held_out_cases_is_not_given_surely(tmp_path):
    seen = {"hum": "The motor hums and the shaft stands still.", "drip": "Oil drips from the gearbox cover."}
    kinds = [("hum", "open winding")] * 9 + [("hum", "seized brake")] * 3 + [("drip", "split gasket")] * 9
    cases = [Case(f"c{n}", seen[sign], seen[sign], (cause,)) for n, (sign, cause) in enumerate(kinds)]
    graph = read_graph(learn(cases, tmp_path).graph)
    mixed, clear = (ask(graph, query).causes[0] for query in seen.values())
    assert (mixed.label, clear.label) == ("open winding", "split gasket")
    assert mixed.confidence < 0.8 < clear.confidence


@pytest.mark.parametrize(
    ("iterations", "expected"),
    [
        ([(95, 70)], ("ACCEPT", 1, 1)),
        ([(95, 70, "untaught"), (96, 75), (96, 75)], ("ACCEPT", 3, 2)),  # it goes on while validation rises
        ([(95, 70, "untaught"), (99, 70)], ("ACCEPT", 2, 2)),  # the taught graph wins a tie
        ([(95, 70, "untaught"), (99, 69)], ("ACCEPT", 2, 1)),
        ([(99, 70, "untaught"), (95, 60)], ("ACCEPT", 2, 1)),
        ([(80, 70), (85, 65)], ("ACCEPT_WITH_CAVEATS", 2, 1)),  # a better training score is no gain
        ([(95, 40)], ("ACCEPT_WITH_CAVEATS", 1, 1)),
        ([(10, 10, "derived")], ("ACCEPT_WITH_CAVEATS", 1, 1)),
    ],
)
def test_validation_decides_when_to_stop_and_which_graph_to_keep(iterations, expected):
    decision = None
    for number, (passed, held_out, *flags) in enumerate(iterations, 1):
        assert decision is None or not decision.stops
        scores, tallies = Scores(passed / 10, passed / 10, None), (Tally(passed, 100), Tally(held_out, 100))
        latest = Standing(number, scores, (), *tallies, is_free=True, **dict.fromkeys(flags, True))
        decision = stop_check(decision, latest, Spend(), LoopSettings(patience=2))
    assert (decision.decision, decision.latest.iter, decision.best.iter) == expected


def test_many_cases_of_rare_causes_get_no_indicators_that_cannot_be_tested(tmp_path):
    seen = [f"The pump in hall h{n // 2}x hums. Lamp l{n}z is lit." for n in range(60)]
    cases = [
        Case(f"c{n}", f"Root cause: worn part p{n}y. The pump hums.", each) for n, each in enumerate(seen)
    ]
    graph = read_graph(learn(cases, tmp_path).graph)
    assert not [edge for edge in graph.relations if edge.attributes.get("weight") is not None]
    assert claimed(graph, seen[7])[:1] == ["worn part p7y"]
