import json

import pytest

from caseloop.errors import StageError
from caseloop.formats.actions import CaseAction, actions_of, record_entities
from caseloop.formats.case import Case, Query
from caseloop.formats.graph import Graph, dump_graph
from caseloop.formats.record import record_of
from caseloop.stages.judge.findings import from_graph
from caseloop.stages.judge.offline import judge
from learning import ask
from scripted_model import Fails, Says, marks

REPORT = """\
Flow fell to 61 L/min; it should be at least 90 L/min. We looked at the **bearing**, and it was
fine. The pump starved because scale filled the strainer. Rinsing the basket brought it back."""
CASE = Case("pump", REPORT, "Flow is 61 L/min.\nThe bearing is cool.")
CAUSE = "scale filled the strainer"
QUOTE = f"The pump starved because {CAUSE}."
FILLER = "".join(f"Shift {number} had nothing to add.\n\n" for number in range(60))
OVERFLOW = Fails(400, "the request exceeds the available context size")
OVER_THE_RATE = Fails(429, "Request too large for m on tokens per min (TPM): Limit 300, Requested 900.")


def causes(graph):
    return [entity.label for entity in graph.entities if entity.type == "RootCause"]


def claim(label=CAUSE, **more):
    return {"label": label, "evidence": ["flow is 61 l/min"], "confidence": 0.8} | more


def test_only_facts_that_quote_the_report_are_learnt(model, engines):
    invented = [
        {"name": "sabotage", "quote": "It was sabotage."},
        {"name": "sunspots", "quote": QUOTE},
        {"name": "scale filled strainer 7", "quote": QUOTE},
        {"name": "pump", "quote": ""},
    ]
    model.script = [
        {
            "root_causes": [{"name": CAUSE, "quote": QUOTE.upper()}, *invented],
            "links": [{"cause": CAUSE, "effect": "pump starved", "quote": "starved because scale filled"}],
            "ruled_out": [{"name": "bearing", "quote": "We looked at the bearing, and it was fine."}],
            "fixes": [{"quote": "Rinsing the basket"}],
        }
    ]
    learnt = engines().augment([CASE], Graph())
    assert causes(learnt.graph) == [CAUSE]
    labels = {entity.label: entity.type for entity in learnt.graph.entities}
    assert (labels["bearing"], labels["Flow < 90 L/min"]) == ("Hypothesis", "Symptom")
    assert QUOTE in [edge.evidence for edge in learnt.graph.relations if edge.type == "CAUSES"]
    assert learnt.fixes[0].fix_description == "Rinsing the basket brought it back."
    assert b"sabotage" not in dump_graph(learnt.graph)
    assert "dropped 4 of the model's 8 facts" in learnt.notes[0]
    assert engines(model="another").augment([CASE], learnt.graph).graph == learnt.graph
    assert len(model.requests) == 1  # a case that is in the bank is not read again


def test_cached_replies_are_private(engines, tmp_path):
    engines().augment([CASE], Graph())
    (reply,) = tmp_path.rglob(".caseloop_cache/replies/*/*.json")
    assert not (reply.stat().st_mode | reply.parents[2].stat().st_mode) & 0o077


def test_chinese_is_quoted_across_line_breaks_and_scripts(model, engines):
    model.script = [{"root_causes": [{"name": "風扇卡住", "quote": "风扇卡住,导致机柜过热"}]}]
    learnt = engines().augment([Case("fan", "查了半天。風扇卡\n住，導致機櫃過熱。")], Graph())
    assert (causes(learnt.graph), learnt.notes) == (["風扇卡住"], ())


@pytest.mark.parametrize("roots", [[], [{"name": "sabotage", "quote": "It was sabotage."}]])
def test_learning_nothing_is_a_failure_and_is_not_reused(model, engines, roots):
    model.script = [{"root_causes": roots}]
    with pytest.raises(StageError, match="no fact that quotes a report"):
        engines().augment([CASE], Graph())
    assert causes(engines().augment([CASE], Graph()).graph) == [CAUSE]


def test_one_report_that_the_model_cannot_read_is_read_offline_with_a_note(engines):
    learnt = engines().augment([CASE, Case("disk", "Root cause: unrotated logs.")], Graph())
    assert causes(learnt.graph) == ["unrotated logs", CAUSE]
    assert learnt.notes == (
        'disk: the model passed over its "Root cause:" line, so the report was read offline.',
    )


def test_a_report_whose_cause_the_model_invented_is_read_offline_with_a_note(model, engines):
    invented = [{"name": "sabotage", "quote": "It was sabotage."}]
    model.script = [{"root_causes": invented, "fixes": [{"quote": "Rinsing the basket"}]}]
    assert "the model gave no grounded root cause" in engines().augment([CASE], Graph()).notes[1]


KILN = Case(
    "kiln",
    """\
The kiln stayed cold on 03/05/2024. The igniter clicked because the timer ran. The flame window showed soot.
A missed service left the flame sensor sooty. The sensor saw no flame, so the gas shut off.
We restarted the panel, in vain. We should buy a spare. Wiping the sensor brought the heat back.
Sam will book the service by 1 June 2024, see https://example.org/7.""",
    "The kiln is cold.",
)
SOOT = "A missed service left the flame sensor sooty."
COLD = {"quote": "The kiln stayed cold", "name": "kiln cold"}


def read_kiln(model, engines, **facts):
    model.script = [
        {"root_causes": [{"name": "sooty flame sensor", "quote": SOOT}], "symptoms": [COLD]} | facts
    ]
    return engines().augment([KILN], Graph()).graph


def step(cause, effect, quote=SOOT):
    return {"cause": cause, "effect": effect, "quote": quote}


@pytest.mark.parametrize("roots", [[], [{"name": "unknown", "quote": "The kiln stayed cold"}]])
def test_no_cause_stays_no_cause_in_the_graph_and_in_the_answer(model, engines, roots):
    graph = read_kiln(model, engines, root_causes=roots, title=[COLD])
    assert causes(graph) == ["kiln cold"]
    (cause,) = engines().agent(graph)(Query("q", KILN.query)).diagnosis.claimed
    assert model.requests[-1].material["causes"][0]["status"] == "no cause is known"
    assert (cause.confidence, cause.doubtful, cause.quote) == (0, True, "")
    assert "No cause is known" in cause.description


def test_a_suspected_cause_is_doubtful_and_keeps_its_writers_words(model, engines):
    quote = f"{SOOT} The sensor saw no flame, so the gas shut off."
    graph = read_kiln(
        model, engines, root_causes=[{"name": "sooty sensor", "quote": quote, "established": False}]
    )
    (cause,) = engines().agent(graph)(Query("q", KILN.query)).diagnosis.claimed
    assert (cause.quote, cause.doubtful, cause.confidence < 0.5) == (quote, True, True)


def test_what_led_to_the_cause_opens_the_chain_of_either_agent(model, engines):
    chain = ("missed service", "sooty flame sensor", "gas shut off")
    graph = read_kiln(model, engines, links=[step(*chain[:2]), step(*chain[1:])])
    assert ask(graph, KILN.query).claimed[0].chain[:3] == chain
    model.script = [{"causes": [claim(chain[1], evidence=[KILN.query], chain=chain)]}]
    assert engines().agent(graph)(Query("q", KILN.query)).diagnosis.claimed[0].chain == chain


def test_a_runbook_is_not_sent_to_be_read_and_the_agent_still_gives_its_steps(model, engines):
    book = Case("FlameOut", "# FlameOut\n\n## Diagnosis\n\nCheck the pilot light.", title="FlameOut")
    graph = engines().augment([book], Graph()).graph
    diagnosis = engines().agent(graph)(Query("q", "FlameOut")).diagnosis
    assert [each.steps for each in diagnosis.runbooks] == ["## Diagnosis\n\nCheck the pilot light."]
    assert not model.requests


def test_a_name_with_one_word_less_is_another_thing(model, engines):
    graph = read_kiln(model, engines, links=[step("flame sensor", "gas shut off")])
    (edge,) = (
        each for each in graph.relations if each.type == "CAUSES" and not each.attributes.get("inferred")
    )
    assert next(each.label for each in graph.entities if each.id == edge.source) == "flame sensor"


def test_fixes_that_worked_come_first_and_one_that_failed_is_left_out(model, engines):
    kinds = {
        "We restarted the panel": "failed",
        "We should buy a spare": "advised",
        "Wiping the sensor": "resolved",
    }
    graph = read_kiln(model, engines, fixes=[{"quote": quote, "kind": kind} for quote, kind in kinds.items()])
    assert ask(graph, KILN.query).claimed[0].fixes == (
        "Wiping the sensor brought the heat back.",
        "We should buy a spare.",
    )


@pytest.mark.parametrize(("day", "kept"), [("2024-05-03", True), ("2024-05-04", False)])
def test_the_title_the_date_and_the_actions_are_held_to_the_write_up(model, engines, day, kept):
    item = {"quote": "Sam will book the service", "status": "open", "due": "1 June 2024"}
    graph = read_kiln(
        model,
        engines,
        title=[COLD],
        date=[{"quote": "on 03/05/2024", "day": day}],
        action_items=[item | {"owner": "Somebody", "link": "https://example.org/7"}],
    )
    entity = record_entities(graph.entities)["kiln"]
    assert (record_of(entity).title, record_of(entity).date == day) == ("kiln cold", kept)
    assert actions_of(entity) == [
        CaseAction("kiln", item["quote"], False, "", "2024-06-01", "https://example.org/7")
    ]


def test_a_distinguishing_check_is_shown_to_the_agent_which_may_ask_for_it(model, engines):
    check = "The flame window showed soot."
    graph = read_kiln(model, engines, checks=[{"quote": check}])
    answer = {"causes": [claim("sooty flame sensor", evidence=[KILN.query])]}
    model.script = [answer | {"check_next": [check, "Smell the gas."]}]
    diagnosis = engines().agent(graph)(Query("q", KILN.query)).diagnosis
    assert [(each.text, each.cases) for each in diagnosis.next_checks] == [(check, ("kiln",))]
    assert diagnosis.ungrounded == ("check: Smell the gas.",)
    assert "notes" not in model.requests[-1].material["causes"][0]


@pytest.mark.parametrize("is_together", [True, False])
@pytest.mark.parametrize(("same_as", "count"), [(CAUSE, 1), ("", 2), ("a label that was not offered", 2)])
def test_a_cause_takes_an_earlier_label_if_the_model_finds_it_the_same(
    model, engines, is_together, same_as, count
):
    again = Case("spare", "The spare starved because lime blocked the pump strainer.")
    model.rule = lambda request: {"same_as": same_as} if request.kind == "naming" else None
    base = Graph() if is_together else engines().augment([CASE], Graph()).graph
    assert len(causes(engines().augment([CASE, again], base).graph)) == count
    (asked,) = (request.material for request in model.requests if request.kind == "naming")
    assert [each["label"] for each in asked["earlier_causes"]] == [CAUSE]


def test_the_offline_judge_passes_what_the_model_read(model, engines):
    graph = read_kiln(model, engines)
    answer = engines().agent(graph)(Query("kiln", KILN.query))
    learnt = from_graph(graph, ["kiln"])["kiln"]
    assert judge(KILN, answer.report, learnt=learnt, diagnosis=answer.diagnosis).accuracy == 10


def test_a_long_report_is_split_and_none_of_it_is_lost(model, engines):
    report = f"{QUOTE}\n\n{FILLER}{CAUSE.capitalize()} because the softener ran dry."
    learnt = engines(max_input_chars=500, concurrency=1).augment([Case("long", report)], Graph())
    parts = [request.material["report"] for request in model.requests]
    assert "".join(parts) == report
    assert max(map(len, parts)) <= 500
    assert causes(learnt.graph) == ["the softener ran dry"]  # the first part's root is only a step


@pytest.mark.parametrize("failure", [OVERFLOW, OVER_THE_RATE, Says('{"root_causes": [', "cut")])
def test_a_report_that_overflows_is_split_further(model, engines, failure):
    model.rule = lambda request: failure if len(request.material["report"]) > 900 else None
    assert causes(engines().augment([Case("long", FILLER + QUOTE)], Graph()).graph) == [CAUSE]


def test_a_prompt_that_the_server_cut_without_a_word_is_split_and_the_user_is_told(model, engines, caplog):
    cut = Says('{"root_causes": []}', usage={"prompt_tokens": 2048, "completion_tokens": 5})
    model.rule = lambda request: cut if len(request.material["report"]) > 10_000 else None
    assert causes(engines().augment([Case("long", QUOTE + FILLER * 8)], Graph()).graph) == [CAUSE]
    (note,) = caplog.messages
    assert "read only 2,048 tokens" in note
    assert "OLLAMA_CONTEXT_LENGTH" in note


@pytest.fixture
def graph(model, engines):
    others = [
        Case(f"c{n}", f"Unit u{n} died because part p{n} broke.", f"Unit u{n} is dead.") for n in range(20)
    ]
    graph = engines().augment([*others, CASE], Graph()).graph
    model.requests.clear()
    return graph


def diagnose(engines, graph):
    return engines().agent(graph)(Query(CASE.id, CASE.query))


def test_the_agent_is_shown_the_relevant_causes_and_fewer_if_they_overflow(model, engines, graph):
    model.script = [OVERFLOW]
    answer = diagnose(engines, graph)
    assert [len(request.material["causes"]) for request in model.requests] == [12, 6]
    (cause,) = answer.diagnosis.claimed
    assert (cause.label, cause.confidence, cause.cases) == (CAUSE, 0.9, ("pump",))
    assert answer.diagnosis.ungrounded == ()
    assert answer.report.startswith(f"## Root Cause\n1. {CAUSE}")


def test_what_is_in_neither_the_graph_nor_the_query_is_dropped_and_listed(model, engines, graph):
    embellished = claim(
        evidence=["flow is 61 l/min", "Flow is 6.1 L/min."],
        chain=["the pump starved", "the moon rose"],
        explanation="Flow is 77 L/min.",
    )
    ruled_out = [{"label": "ghosts", "evidence": ["The bearing is cool."]}]
    model.script = [{"causes": [claim("gremlins"), embellished], "ruled_out": ruled_out}]
    diagnosis = diagnose(engines, graph).diagnosis
    (cause,) = diagnosis.causes
    assert (cause.evidence, cause.chain) == (("Flow is 61 L/min.",), (CAUSE, "The pump starved"))
    assert diagnosis.unexplained == ("The bearing is cool.",)
    assert diagnosis.ungrounded == (
        *("cause: gremlins", "evidence: Flow is 6.1 L/min.", "step: the moon rose"),
        *("number: Flow is 77 L/min.", "exclusion: ghosts"),
    )


@pytest.mark.parametrize(
    ("claims", "reason"),
    [([claim(evidence=["It smelt."])], "grounded answer"), ([claim(claimed=False)], "More readings.")],
)
def test_without_a_grounded_claim_the_agent_abstains(model, engines, graph, claims, reason):
    model.script = [{"causes": claims, "missing": "More readings."}]
    answer = diagnose(engines, graph)
    assert answer.diagnosis.abstained
    assert reason in answer.report


def test_similar_cases_are_those_of_the_models_own_causes(model, engines, graph):
    query = Query("q", f"{CASE.query}\nUnit u3 is dead.")
    model.script = [{"causes": [claim("part p3 broke", evidence=["Unit u3 is dead."])]}, {"causes": []}]
    assert [each.id for each in engines().agent(graph)(query).diagnosis.similar] == ["c3"]
    assert diagnose(engines, graph).diagnosis.similar == ()


def test_a_chain_cannot_join_two_effects_of_one_cause(model, engines):
    case = Case("fork", f"{QUOTE} The motor overheated because {CAUSE}.", CASE.query)
    graph = engines().augment([case], Graph()).graph
    model.script = [{"causes": [claim(chain=[CAUSE, "The pump starved", "The motor overheated"])]}]
    diagnosis = diagnose(engines, graph).diagnosis
    assert diagnosis.causes[0].chain == (CAUSE, "The pump starved")
    assert diagnosis.ungrounded == ("step: The motor overheated",)


def test_an_empty_graph_costs_nothing(model, engines):
    assert diagnose(engines, Graph()).diagnosis.abstained
    assert not model.requests


def test_the_judge_takes_the_median_and_reports_the_spread(model, engines):
    wrong = ["Worn Bearing", "something it never said"]
    model.script = [marks(2), marks(9, 8, 7, 6, 5, wrong_causes=wrong), marks(10)]
    judged = engines(samples=3).judge(CASE, "## Root Cause\n1. worn bearing (confidence 0.50)")
    verdict = json.loads(judged.dump("pump", "", ""))
    assert [each["score"] for each in verdict["dimensions"]] == [9, 8, 7, 6, 5]
    assert (verdict["composite_score"], verdict["samples"], verdict["spread"]) == (8, [2, 8, 10], 8)
    assert verdict["wrong_causes"] == ["worn bearing"]
    assert "spread 8" in verdict["summary"]
    assert "temperature" not in model.requests[0].body


@pytest.mark.parametrize(("longest", "script"), [(500, []), (9999, [OVERFLOW])])
def test_a_long_report_is_judged_by_excerpts_from_all_of_it(model, engines, longest, script):
    model.script = list(script)
    verdict = engines(max_input_chars=longest).judge(Case("long", FILLER + QUOTE), "A cause.").verdict
    assert model.requests[-1].material["expert_report"] == QUOTE.rstrip(".")
    assert "judged by excerpts" in verdict.summary


def test_without_excerpts_there_is_no_score(engines):
    with pytest.raises(StageError, match="quoted nothing"):
        engines(max_input_chars=500).judge(Case("long", FILLER), "A cause.")
