"""Each stage's engine as one call, outside any run."""

from caseloop.engines.base import Material
from caseloop.engines.chosen import Engines
from caseloop.loop.dispatch.jobs import agent_job, judge_job, plain_calls
from caseloop.services.call import Call
from caseloop.stages.judge.submission import Submission


class Stages(Engines):
    def augment(self, cases, base, call=None, **rest):
        call = call or Call()
        return self["augment"].augment(
            Material(cases, base, **rest), call, plain_calls(self, "augment", call)
        )

    def agent(self, graph, fixes=(), call=None):
        return agent_job(self, graph, fixes).start(call or Call())

    def judge(self, case, report, call=None):
        return judge_job(self).start(call or Call())(Submission(case, report))
