import pytest

pytest.importorskip("sklearn")

from benchmarks.traits import fit


def test_only_the_trait_that_tells_right_from_wrong_gets_a_weight():
    choices = [
        [({"telling": 1.0, "idle": number % 2}, 1.0), ({"idle": 1 - number % 2}, 0.0)] for number in range(60)
    ]
    weights = fit(choices)
    assert weights.keys() == {"telling"}
    assert weights["telling"] > 1
