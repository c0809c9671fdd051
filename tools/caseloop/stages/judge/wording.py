"""Phrases by which a diagnosis hedges, contrasts or denies. Chinese is Simplified here."""

from caseloop.text.lexicon import phrases, words

# "CUE something that is not being claimed"
CONTRASTS = phrases("""
    rather than | instead of | as opposed to | and not | but not | unlike | mistaken for | confused with
    | which looks like | that looks like | looked like | resembles | resembling | mimics | mimicking
    | masquerading as | ruling out | 而不是 | 而非 | 看似 | 误判为 | 误认为
""")
# These offer a choice.
HEDGES = phrases("or | either | one of | any of | versus | vs | 或 | 或者 | 还是 | 之一")
# These put one more candidate forward.
GUESSES = phrases("""
    may be | might be | could be | may also be | might also be | could also be | can also be | perhaps | maybe
    | possibly | alternatively | another possibility | other possibilities | also possible | another cause
    | other causes | other candidates | another candidate | equally likely
    | 也可能 | 还可能 | 也有可能 | 或许 | 也许 | 另一种可能 | 其他可能
""")
# These go on about the thing just named.
ELABORATIONS = phrases("affecting | impacting | contributing | with | which | that | where | so | since")
# A phrase that opens with one of these adds to the last one, and is no candidate of its own.
CONTINUATIONS = words("""
    it its this that these they which where when while as so since thus hence therefore then in on at to for
    from by with without after before during under over above below is was are were has have had does did
    cannot can't no not never given based per according specifically namely especially particularly i.e e.g
    evidence confidence reason reasoning rationale why explanation impact note we
    这 它 该 此 从而 进而 使 即 所以 因此 证据 依据 理由 说明
""")

# "CUE [FILLERS] cause"
DENIALS_BEFORE = phrases("""
    not | isn't | wasn't | don't | doesn't | didn't | can't | cannot | couldn't | never | neither | nor | no
    | rule out | rules out | ruled out | ruling out | exclude | excludes | excluded | reject | rejects
    | rejected | dismiss | dismissed | disproves | disproved | refutes | doubt | doubtful | unlikely
    | improbable | anything but | other than | rather than | instead of | unrelated to | nothing to do with
    | nothing | evidence against | argues against | mistaken for | wrong to blame
    | 不是 | 并非 | 并不是 | 绝非 | 而非 | 排除 | 不太可能 | 不可能 | 不像 | 不在于 | 不认为 | 没有证据
    | 未发现 | 没有发现 | 不存在 | 否定
""")
FILLERS = phrases("""
    the | a | an | any | be | been | is | was | it | this | that | to | of | by | due | caused | because
    | from | related | believe | think | seem | appear | really | actually | likely | case | root | cause
    | evidence | evidence for | sign | signs | indication | trace | support | supports | suggest | indicate
    | it's | what | point | points | explained | attributable | possibility | blame
    | 了 | 是 | 由 | 由于 | 因为 | 因 | 表明 | 显示 | 支持
""")
# "cause [LINKS] CUE"
DENIALS_AFTER = phrases("""
    ruled out | ruled it out | ruled this out | ruled that out | excluded | eliminated as | rejected
    | rejected it | dismissed | dismissed it | discounted | disproved | disproven | refuted | unlikely
    | less likely | not likely | improbable | implausible | impossible | doubtful | irrelevant | unrelated
    | innocent | red herring | false lead | false alarm | coincidence | coincidental | only a symptom
    | just a symptom | merely a symptom | not it | not to blame | not at fault | not involved
    | not responsible | not related | not supported | not observed | not present | not the case | no part
    | hypothesis is wrong | theory is wrong | hypothesis was wrong | theory was wrong
    | no role | no bearing | nothing to do with
    | 排除 | 不太可能 | 不可能 | 不成立 | 无关 | 没有关系 | 没关系 | 不相关 | 可能性不大 | 可能性很低
    | 可能性较低 | 可能性低 | 可能性很小 | 可能性较小 | 没有问题 | 不存在 | 并未发生 | 没有发生 | 只是表象
""")
# "cause … not … CUE"
BLAMES = phrases("""
    cause | caused | culprit | problem | issue | reason | factor | explain | explanation | account for
    | contribute | matter | happen | happened | occur | occurred | apply
    | 根因 | 原因 | 主因 | 问题 | 导致 | 造成 | 引起
""")
LINKS = phrases("""
    is | was | are | were | has | have | had | been | be | can | could | seems | appears | looks | to | a | an
    | as | turned out | proved | considered | played | plays | now | later | then | also | very | highly
    | most | probably | definitely | clearly | therefore | thus | itself | here | but | however | which | this
    | that | it | we | issue | problem | fault | hypothesis | theory
    | 的 | 已 | 已经 | 被 | 可以 | 可 | 也 | 并 | 但 | 问题 | 故障 | 与此 | 与本次故障 | 基本
""")
# After one of these, nothing is asserted.
CONDITIONS = phrases("if | unless | whether | until | once | ensure | verify | 如果 | 若 | 是否 | 确保")
