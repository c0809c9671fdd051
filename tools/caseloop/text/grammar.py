"""The words that show where an English phrase ends, and the words that say something is wrong."""

import re
from functools import cache

from caseloop.text.lexicon import words
from caseloop.text.terms import NEGATOR, Vocabulary, fold, term_of

AUXILIARIES = words("""
    is are was were am has have had do does did will would shall should can could may might must cannot
    isn't aren't wasn't weren't hasn't haven't hadn't doesn't don't didn't won't wouldn't can't couldn't
    remains remain remained seems seem seemed appears became becomes
""")
ARTICLES = words("a an the this these those its their his her our your my some any each every another")
PRONOUNS = words("i we you he she it they there")
PREPOSITIONS = words("""
    of in on at to for from by with without into onto about around over under between through during within
    across among against near after before per via behind inside outside
""")
ADVERBS = words("also then often still now just thus not never even sometimes always again later first")
# Verbs that are seldom nouns. One that opens a sentence makes it an instruction.
PLAIN_VERBS = words("""
    add apply ask assume avoid become bring check choose click confirm consider contact create define delete
    determine disable download enable ensure enter examine execute find follow get give go help identify
    include inspect install keep know let locate look make modify need occur perform please provide refer
    remove replace require review run see select suppose take tell try use verify wait
""")
# Nouns for a harm, a feeling or a gain, which "from" or "after" ties to its origin.
OUTCOMES = words("""
    damage harm injury wound bruise burn scar pain ache headache fever sickness illness disease infection
    inflammation irritation swelling bleeding nausea discomfort fatigue exhaustion weakness death distress
    stress strain anxiety fear panic grief sadness anger frustration shock trauma confusion chaos failure
    outage downtime crash breakdown collapse destruction devastation disruption disturbance interference
    delay slowdown congestion overload overflow loss shortage starvation degradation deterioration
    corruption corrosion erosion rust wear friction vibration noise heat overheating fire smoke explosion
    flood flooding leak leakage crack cracking fracture rupture deformation distortion shrinkage drift
    contamination pollution emission radiation poisoning toxicity fallout complication problem trouble
    danger hazard casualty depression worry tension excitement joy pleasure satisfaction disappointment
    benefit gain profit growth
""")
# Words that say what is wrong with a thing.
FAULTS = words("""
    fail wrong invalid missing lost broken corrupt damaged expired stale outdated obsolete deprecated
    exhausted insufficient full empty blocked locked stuck jammed hung frozen stalled loose leak crash
    timeout slow late high low exceed overflow overload mismatch conflict inconsistent incompatible
    unsupported unavailable unreachable unable inability unexpected improper abnormal faulty defective
    defect bug regression race deadlock misconfigured misconfiguration misaligned mistake mistakenly
    accidental accidentally incorrectly denied refused rejected disabled disconnected interrupted omitted
    skipped forgot forgotten dropped duplicate occupied dead wear cracked corroded contaminated seized
    overheated leftover malformed
""")
_NOT_STATES = words("business witness harness wilderness")
_FAULT_PHRASES = re.compile(
    r"\b(?:too|instead of|rather than|no longer|out of)\b"
    "|(?<!而)不(?![同仅论过少])|未|没|无法|无权|异常|故障|错|误|失败|失效|损|坏|断|满|缺|漏|超"
    "|过[高低大小多少长短期载热]|冲突|占用|卡|堵|松|老化|漂移|死锁|结垢|腐蚀|锈|裂|变形|脱落|污染|受潮|烧"
)


def is_verb(word: str) -> bool:
    return word in AUXILIARIES or word in PLAIN_VERBS or word.removesuffix("s") in PLAIN_VERBS


def is_adverb(word: str) -> bool:
    return word in ADVERBS or (word.endswith("ly") and not word.endswith(("ply", "bly", "aly", "ily")))


def is_outcome(word: str) -> bool:
    singulars = {word, word.removesuffix("s"), word.replace("ies", "y")}
    return not OUTCOMES.isdisjoint(singulars) or (word.endswith("ness") and word not in _NOT_STATES)


def tells_of_fault(text: str, vocabulary: Vocabulary) -> bool:
    return bool(_FAULT_PHRASES.search(fold(text))) or any(
        token.kind == NEGATOR or token.term in fault_terms() for token in vocabulary.tokens(text)
    )


@cache
def fault_terms() -> frozenset[str]:
    return frozenset(map(term_of, FAULTS))
