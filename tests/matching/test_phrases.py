"""A name that a query shares with a case is told from an error that it quotes."""

import numpy as np
import pytest

from caseloop.matching.features import phrase_features


@pytest.mark.parametrize(
    ("held", "quotation"), [("", 0), ("1100110", 0), ("0111", 1), ("1110111", 1), ("111111111", 3)]
)
def test_only_a_long_unbroken_run_is_a_quotation(held, quotation):
    assert phrase_features(np.array([mark == "1" for mark in held], bool))["quotation"] == quotation
