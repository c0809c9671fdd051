# What the case loop must do. From the top of the checkout: ./doit verify spec=tests/requirements/spec.yaml
# `verify` runs the tests of a requirement, and `accept` watches the installed programs meet it.
task: The case loop meets its requirements
lane: normal
tasks:
  - id: T1
    covers: [AC-1, AC-2, AC-3, AC-4, AC-5, AC-6, AC-7]
    deliverable: [tools/caseloop, tools/orchastrator, data, loopconf.yaml]
criteria:
  - id: AC-1
    criterion: "R1: a case file is split at its query marker, and a run starts from scratch or from a base graph"
    verify: [pytest, -q, tests/orchastrator/test_case_loop.py, -k, t4 or one_start]
    accept: [python, tests/requirements/observe.py, inputs]
    deps: &fixtures [tests/conftest.py]
  - id: AC-2
    criterion: "R2: by default the loop stops at accuracy 9 with composite 8, or after 5 iterations"
    verify: [pytest, -q, tests/orchastrator/test_case_loop.py, -k, t2 or t3]
    accept: [python, tests/requirements/observe.py, stopping]
    deps: *fixtures
  - id: AC-3
    criterion: "R3: each iteration has its own artifacts, and an existing run is not overwritten"
    verify: [pytest, -q, tests/orchastrator/test_case_loop.py, -k, t1]
    accept: [python, tests/requirements/observe.py, artifacts]
    deps: *fixtures
  - id: AC-4
    criterion: "R4: an iteration starts from the previous graph and the previous feedback"
    verify: [pytest, -q, tests/orchastrator/test_feedback_adapter.py]
    accept: [python, tests/requirements/observe.py, feedback]
    deps: *fixtures
  - id: AC-5
    criterion: "R5: a dry run calls no engine, writes every artifact, and does the same each time"
    verify: [pytest, -q, tests/orchastrator/test_case_loop.py, -k, t3]
    accept: [python, tests/requirements/observe.py, dry_run]
    deps: *fixtures
  - id: AC-6
    criterion: "The iteration breaker stops a rising loop at max_iters, with caveats"
    verify: [pytest, -q, tests/loop/test_decision.py, -k, test_decisions]
    accept: [python, tests/requirements/observe.py, max_iters]
    deps: *fixtures
  - id: AC-7
    criterion: "The plateau breaker stops the loop after two small gains in a row"
    verify: [pytest, -q, tests/loop/test_decision.py, -k, first_rule]
    accept: [python, tests/requirements/observe.py, plateau]
    deps: *fixtures
