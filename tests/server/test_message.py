from caseloop.formats.diagnosis import Cause, Check, Diagnosis, Similar
from caseloop.server.message import diagnosed


def told(confidence):
    quote = "Nobody saw that the relay had stuck."
    first = Cause("stuck relay", confidence, claimed=True, quote=quote, confirmed=("Hot.",))
    causes, faint = (first, Cause("open door", 0.1)), (Similar("lobby", score=0.01),)
    return diagnosed(Diagnosis("Hot", False, causes, similar=faint, next_checks=(Check("It hums."),)), {})


def test_a_sure_answer_has_the_writers_words_and_no_faint_case():
    assert told(0.9).splitlines()[1:] == [
        "Likely cause: stuck relay (confidence 90%; a person confirmed it for a like alert)",
        "In the write-up's words: Nobody saw that the relay had stuck.",
    ]


def test_an_unsure_answer_names_its_rivals_and_a_check():
    lines = told(0.5).splitlines()
    assert lines[1].startswith("Possibly: stuck relay")
    assert lines[3:] == ["Or: open door (confidence 10%)", "Check next: It hums."]
