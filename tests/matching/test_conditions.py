import pytest

from caseloop.formats.graph import Entity
from caseloop.matching.conditions import Checklist, Condition
from caseloop.matching.observations import Observer
from caseloop.text.terms import Vocabulary


def holds(query, **attributes):
    observer = Observer(Vocabulary())
    condition = Condition(Entity("sign", "Indicator", "sign", attributes=attributes), observer)
    seen = observer.observe(query)
    touched = list(Checklist([(condition, None)]).touched_by(seen))
    return condition.check(seen, ()).holds if touched else None


@pytest.mark.parametrize(
    ("metric", "threshold", "unit", "query", "expected"),
    [
        ("vibration", 4.5, "mm/s", "Vibration is 0,5 mm/s.", False),
        ("vibration", 4.5, "mm/s", "Vibration is 7,1 mm/s.", True),
        ("vibration", 4.5, "mm/s", "Vibration is 9 kg.", None),
        ("oven temperature", 60, "°C", "Oven temperature is 100 °F.", False),
        ("oven temperature", 60, "°C", "Oven temperature rose by 70 °C.", None),
        ("backlog", 90000, "", "Backlog is 0.3M.", True),
        ("heap", 400, "MB", "Heap is 100M.", False),
        ("heap", 400, "M", "Heap is 100M.", False),
        ("heap", 400, "M", "Heap is 1 GB.", True),
        ("backlog", 90000, "", "Backlog is 1.2m.", None),
        ("wait", 2, "h", "Wait is 45m.", False),
        ("CPU", 500, "m", "CPU is 450m.", False),
        ("CPU", 500, "m", "CPU is 700m.", True),
        ("height feet", 100, "", "Height is 150 feet.", True),
        ("height feet", 100, "", "Height is 40 m.", True),
        ("height feet", 100, "", "Height is 150 inches.", False),
    ],
)
def test_a_threshold_is_compared_in_its_own_unit(metric, threshold, unit, query, expected):
    assert holds(query, metric=metric, threshold=threshold, unit=unit) is expected


@pytest.mark.parametrize(
    ("phrase", "query", "expected"),
    [
        ("smoke", "Smoke and soot were ruled out.", None),
        ("soot", "The flue is free of smoke and soot.", None),
        ("soot", "No smoke, but soot is everywhere.", True),
        ("soot", "Not only soot is falling.", True),
        ("soot", "Soot covers the No. 3 burner.", True),
        ("over pressure", "The boiler tripped on under pressure.", None),
        ("stalls load", "It stalls under load.", True),
        ("feet short", "It stopped 30 feet short.", True),
    ],
)
def test_a_phrase_holds_where_it_is_asserted(phrase, query, expected):
    assert holds(query, phrase=phrase) is expected
