import pytest

from caseloop.formats.case import Case
from caseloop.matching import cache
from caseloop.matching.observations import Observer
from caseloop.text.terms import Vocabulary
from learning import ask, learn, records

QUERY = "The shaft squeals."


@pytest.fixture
def kept(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr("caseloop.matching.cache._WORTH_KEEPING", 0)
    return lambda: sorted(tmp_path.glob("caseloop/*.npz"))


def test_a_kept_a_damaged_and_a_deleted_index_give_one_answer(kept):
    graph = learn(*(Case(**record) for record in records()))
    answer = ask(graph, QUERY)
    assert kept()
    assert ask(graph, QUERY) == answer
    for path in kept():
        path.write_bytes(path.read_bytes()[:100])
    assert ask(graph, QUERY) == answer
    for path in kept():
        path.unlink()
    assert ask(graph, QUERY) == answer


def test_an_edited_graph_is_indexed_again(kept):
    def answer(cause):
        return ask(learn(Case("a", f"{cause} Root cause: wear."), Case("b", "It hums. Cause: dust.")), QUERY)

    assert not answer(QUERY).abstained
    assert answer("The lamp flickers.").abstained


def test_after_an_edit_only_that_text_is_read_and_the_index_is_the_same(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_WORTH_KEEPING", 0)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "used"))
    texts = [((f"Valve {name} is stuck.", 1.0), ("The pump is not hot.", 0.5)) for name in ("one", "two")]
    cache.indexed(texts, Observer(Vocabulary()), 12)
    texts[1] = (("The fan rattles.", 1.0),)
    observer, read = Observer(Vocabulary()), []
    real = observer.statements
    monkeypatch.setattr(observer, "statements", lambda line: read.append(line) or real(line))
    again = cache.indexed(texts, observer, 12)
    assert read == ["The fan rattles."]
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "new"))
    fresh = cache.indexed(texts, Observer(Vocabulary()), 12)
    assert again.rows.toarray().tobytes() == fresh.rows.toarray().tobytes()
