import threading

import pytest

from caseloop.parallel.executors import InPlace, Threads


def test_threads_overlap_up_to_their_number_and_each_starts_once():
    together, starts, results = threading.Barrier(3, timeout=30), [], []

    def start():
        starts.append(threading.get_ident())
        return lambda item: (together.wait(), item)[1]

    def items():
        for number in range(9):
            assert number - len(results) < 3  # drawn only when a thread is free
            yield number

    for result in Threads(3).map(start, items()):
        results.append(result)
    assert sorted(results) == list(range(9))
    assert len(starts) == len(set(starts)) == 3


@pytest.mark.parametrize("executor", [InPlace(), Threads(2)])
def test_an_error_reaches_the_caller_and_no_items_start_nothing(executor):
    with pytest.raises(ZeroDivisionError):
        list(executor.map(lambda: lambda item: 1 / item, [1, 0, 1]))
    assert list(executor.map(lambda: 1 / 0, [])) == []
