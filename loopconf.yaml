# Run a case with `doit case_loop case=case2`. Paths are relative to this file.

# A case file holds an expert's report, an "E2E Test Query" line, and then the bare observations.
# A folder of them, or a .jsonl file, is a corpus: many cases that share one graph.
cases:
  case1: {data: data/first}           # chip power, in Traditional Chinese
  case2: {data: data/second}          # chip power, in Simplified Chinese
  case3: {data: data/third}           # chip power, two faults at once
  checkout: {data: data/checkout.md}  # a slow web shop
  pump: {data: data/pump.md}          # a shaking water pump
  freezer: {data: data/freezer.md}    # told in a cook's words, so it needs feedback

# Scores run from 0 to 10. Each key is also a variable: `doit case_loop case=case2 max_iters=3`.
loop:
  max_iters: 5
  stop_accuracy: 9      # accept once root cause accuracy reaches this,
  stop_overall: 8       # and the composite score reaches this
  stop_pass_rate: 0.9   # for a corpus, in this share of its cases
  patience: 2           # give up after this many iterations in a row
  min_improvement: 1.0  # that each gain less than this in composite

# Terms that mean the same.
glossary: data/glossary.yaml

# For a corpus: ways in which people ask about its cases. The loop is tested on them, and then learns them.
# questions: questions.jsonl

# Check each finished run and keep the evidence, as `verify=on` does.
# verification_harness: on

# Publish each accepted graph to the Neo4j server at NEO4J_URI, under this name.
# neo4j: {graph: "{case_id}"}

# Run the stages on a Dask cluster, and not on this machine's cores.
# executor: {dask: "tcp://HOST:8786"}

# Every stage uses the offline engine, which needs no key or network, unless it is given another here.
# stages:
#   agent:
#     engine: openai       # or anthropic; the key is OPENAI_API_KEY, in the environment or in .env
#     model: NAME
#     base_url: "http://127.0.0.1:8080/v1"  # leave it out for the hosted API
#   examiner: {engine: openai}  # optional: it writes practice questions
#   judge:
#     command: [python, my_judge.py, "{human_report}", "{agent_report}", "{judge_result}"]
#     deps: [my_judge.py]  # a change to these files makes the stage run again
#     timeout: 600         # seconds
