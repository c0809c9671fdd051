"""A base graph blames the same observations on a rival. Only feedback may weigh against a person's cause."""

from caseloop.formats.agent_report import render_report
from caseloop.formats.feedback import Thresholds
from caseloop.formats.glossary import Glossary
from caseloop.formats.graph import Entity, Graph, Relation
from caseloop.stages.feedback import make_feedback
from caseloop.stages.judge.offline import judge
from learning import OVEN, ask, claimed, labels, learn

RIVAL = Graph(
    (Entity("vent", "RootCause", "blocked vent"), Entity("hot", "Symptom", "chamber temperature")),
    (Relation("hot", "vent", "INDICATES", attributes={"weight": 60}),),
)


def iterate(*, with_feedback):
    graph, feedback, accuracies = RIVAL, None, []
    for number in (1, 2, 3):
        graph = learn(OVEN, base=graph, feedback=feedback if with_feedback else None)
        diagnosis = ask(graph, OVEN.query)
        verdict = judge(OVEN, render_report(diagnosis))
        accuracies.append(verdict.accuracy)
        feedback = make_feedback(
            {OVEN.id: verdict}, {OVEN.id: diagnosis},
            run_id="run", iteration=number, thresholds=Thresholds(), glossary=Glossary(),
        )  # fmt: skip
    return graph, accuracies


def test_a_case_fails_at_first_and_passes_because_of_feedback():
    graph, accuracies = iterate(with_feedback=True)
    assert accuracies[0] < 9 <= accuracies[1]
    assert labels(graph, "RootCause") == ["blocked vent", "stuck relay"]
    assert claimed(graph, "The chamber temperature drifts.") == ["blocked vent"]


def test_it_still_fails_when_the_feedback_is_withheld():
    assert max(iterate(with_feedback=False)[1]) < 9
